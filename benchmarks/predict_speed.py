"""`predict` beside a plain transformers loop, and its memory as the queries grow.

python -m benchmarks.predict_speed SOURCE [--queries N] [--memory]

The loop reads the bare sentences in batches of 32, in file order, through all layers, and takes
their mean states. It classifies nothing.
"""

import argparse
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks.process import run_python
from tinyrel.episodes import members_by_label
from tinyrel.io.writing import write_json_lines
from tinyrel.models.classifier import Classifier
from tinyrel.models.common.devices import fast_precision
from tinyrel.models.encoders.hub import load_pretrained
from tinyrel.sources import load_source


@torch.no_grad()
def plain_loop(tokenizer, model, texts):
    for first in range(0, len(texts), 32):
        batch = tokenizer(
            texts[first : first + 32], padding=True, truncation=True, return_tensors="pt"
        )
        (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).mean(1)


def throughput(support, queries):
    classifier = Classifier(support)
    tokenizer, model = load_pretrained(classifier.config.encoder.name)
    runs = {
        "tinyrel": lambda: list(classifier.predict(queries)),
        "plain loop": lambda: plain_loop(tokenizer, model, [query.text for query in queries]),
    }
    print(f"{torch.get_num_threads()} thread(s), {fast_precision(torch.device('cpu'))}")
    for name, run in runs.items():
        started, processor_started = time.perf_counter(), time.process_time()
        run()
        seconds, processor = time.perf_counter() - started, time.process_time() - processor_started
        print(f"{name}: {len(queries) / seconds:.1f} a second, {processor:.0f} s of processor")


def memory(support, instances):
    """With n-grams: BERT would take hours, and reads the same chunks of queries."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_json_lines(folder / "support.jsonl", (example.to_dict() for example in support))
        for count in (10_000, 100_000):
            queries = enumerate(islice(cycle(instances), count))
            rows = (replace(query, id=str(number)).to_dict() for number, query in queries)
            write_json_lines(folder / "queries.jsonl", rows)
            command = "queries.jsonl --support support.jsonl --encoder ngrams --out out.jsonl"
            seconds, megabytes, _ = run_python(folder, "-m", "tinyrel", "predict", *command.split())
            print(f"{count:,} queries: {seconds:.0f} s, {megabytes:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--queries", type=int, default=320)
    parser.add_argument("--memory", action="store_true")
    arguments = parser.parse_args()
    instances = load_source(arguments.source).instances
    support = [instances[row] for rows in members_by_label(instances).values() for row in rows[:2]]
    if arguments.memory:
        memory(support, instances)
    else:
        rows = np.sort(np.random.default_rng(0).permutation(len(instances))[: arguments.queries])
        throughput(support, [instances[row] for row in rows])


if __name__ == "__main__":
    main()
