"""Whether the aligner's best candidates are easier: python -m benchmarks.starting_order POOL

POOL is a SOURCE of labelled relations. Its sentences are aligned with its own names, to give each
relation a score. Then a model is tested on the first few of each class, in three orders.
"""

import argparse
import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.simulated_team import one_group
from benchmarks.steering import few_shot_accuracy
from tinyrel.crawlers.align import align
from tinyrel.instance import Instance
from tinyrel.io.reading import read_json_lines
from tinyrel.io.writing import write_json_lines, write_text
from tinyrel.selection import is_surplus
from tinyrel.sources import load_source

EACH = 30
ORDERS = {
    "random": lambda instance: 0,
    "random, surplus last": is_surplus,
    "best first": lambda instance: -instance.extra["score"],
}


def scored(pool: list[Instance], folder: Path) -> list[Instance]:
    """The relations that the aligner finds, each with its score."""
    corpus, names, out = folder / "corpus.jsonl", folder / "names.txt", folder / "candidates.jsonl"
    write_json_lines(corpus, ({"text": text} for text in dict.fromkeys(i.text for i in pool)))
    write_text(names, "\n".join(sorted({n for i in pool for n in _names(i) if n.isalpha()})))
    # Any type will do, as long as the default schema pairs it with itself.
    align([corpus], [f"disease={names}"], out)
    by_names = defaultdict(list)
    for _, record in read_json_lines(out):
        candidate = Instance.from_dict(record)
        by_names[_names(candidate)].append(candidate)
    found = []
    for instance in pool:
        scores = [c.extra["score"] for c in by_names[_names(instance)] if c.text in instance.text]
        if scores:
            found.append(replace(instance, extra={"score": max(scores)}))
    return found


def _names(instance: Instance) -> frozenset[str]:
    return frozenset(span.text for span in instance.spans.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool")
    pool, _ = one_group(load_source(parser.parse_args().pool).instances)
    members = defaultdict(list)
    with TemporaryDirectory() as scratch:
        for instance in scored(pool, Path(scratch)):
            members[instance.label].append(instance)
    classes = [own for own in members.values() if len(own) >= 100]
    for name, key in ORDERS.items():
        accuracies = []
        for rng in map(random.Random, range(5)):
            queues = [sorted(rng.sample(own, len(own)), key=key) for own in classes]
            first = [instance for queue in queues for instance in queue[:EACH]]
            accuracies.append(few_shot_accuracy(first, "ngrams"))
        print(f"{name}: {mean(accuracies):.1%}", flush=True)


if __name__ == "__main__":
    main()
