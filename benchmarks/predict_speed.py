"""`predict` from file to file with a tiny encoder, so that only its own work counts.

python -m benchmarks.predict_speed CANDIDATES [--support SOURCE] [--tokens]

The encoder has random weights, two layers and a width of 64. Candidates that the aligner found
broken are read too, though `predict` would dismiss them. Beside it runs a plain transformers loop
over each candidate's sentence, sorted by length in batches of 64, which classifies nothing.

`--tokens` also counts what the real encoder would read, by sentence and by marked candidate.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from testkit.made_up import save_bert
from tinyrel.formats import write_instances
from tinyrel.models.common.traits import traits_of
from tinyrel.models.encoders.frozen.sentence_reader import shared_reader
from tinyrel.models.encoders.hub import load_pretrained, sentence_encoders
from tinyrel.models.encoders.marking import Marker
from tinyrel.models.predict import predict_file
from tinyrel.sources import load_source

LOOPED = 5000
MARKED_TOKENS = 96


@torch.no_grad()
def plain_loop(tokenizer, model, texts):
    for first in range(0, len(texts), 64):
        some = texts[first : first + 64]
        batch = tokenizer(some, padding=True, truncation=True, max_length=512, return_tensors="pt")
        (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).mean(1)


def rate(count, work):
    started = time.process_time()
    work()
    return count / (time.process_time() - started)


def throughput(queries, support):
    texts = [query.text for query in queries]
    with TemporaryDirectory() as scratch:
        bert = save_bert(Path(scratch, "bert"), set(texts))
        file, out = Path(scratch, "queries.jsonl"), Path(scratch, "predicted.jsonl")
        whole = (
            replace(q, extra={k: v for k, v in q.extra.items() if k != "broken"}) for q in queries
        )
        write_instances(whole, file)
        # The encoder's passes are timed by themselves, since even a tiny one takes its share.
        model, clock = shared_reader(bert).model, []
        model.register_forward_pre_hook(lambda *_: clock.append(-time.process_time()))
        model.register_forward_hook(lambda *_: clock.append(time.process_time()))
        ours = rate(len(queries), lambda: predict_file(file, support, out, encoder=bert))
        tokenizer, model = load_pretrained(bert)
        sample = sorted(texts[:: len(texts) // LOOPED + 1], key=len)
        loop = rate(len(sample), lambda: plain_loop(tokenizer, model, sample))
    print(f"{len(queries):,} candidates in {len(set(texts)):,} sentences, by CPU time")
    own = len(queries) / (len(queries) / ours - sum(clock))
    print(f"predict: {ours:,.0f} a second, {own:,.0f} without the encoder; plain loop: {loop:,.0f}")


def tokens(candidates, support):
    data = traits_of([candidates])
    tokenizer, _ = load_pretrained(sentence_encoders(data, "fast")[0])
    rows = candidates.instances + load_source(support).instances
    texts = list({row.text for row in rows if not row.extra.get("broken")})
    by_sentence = sum(map(len, tokenizer(texts)["input_ids"]))
    marker = Marker(tokenizer, data, MARKED_TOKENS, fold_characters=True)
    by_candidate = sum(len(marker.mark(row).ids) for row in rows)
    print(f"Tokens, with the support set: {by_sentence:,} by sentence, {by_candidate:,} marked")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("candidates")
    parser.add_argument("--support", default="tinyrel_cm")
    parser.add_argument("--tokens", action="store_true")
    options = parser.parse_args()
    torch.set_num_threads(1)
    candidates = load_source(options.candidates)
    throughput(candidates.instances, options.support)
    if options.tokens:
        tokens(candidates, options.support)


if __name__ == "__main__":
    main()
