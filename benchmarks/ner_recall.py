"""How many of CoNLL04's related pairs `align --ner` finds in its sentences, with no dictionary."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator

from testkit.prose import data_parser
from tinyrel.crawlers.align import align
from tinyrel.crawlers.align.sentences import split_sentences
from tinyrel.formats import read_instances
from tinyrel.instance import Instance, Span
from tinyrel.schema import Schema, is_na
from tinyrel.selection import LAST_BELOW


def schema_of(gold: list[Instance]) -> Schema:
    groups = {
        row.group: {"head": row.head.type, "tail": row.tail.type, "labels": [{"name": row.label}]}
        for row in gold
    }
    types = {span.type: span.type for row in gold for span in row.spans.values()}
    return Schema(types=types, groups=[{"name": name} | group for name, group in groups.items()])


def measures_met(candidate: Instance, gold: Instance) -> Iterator[str]:
    shift = gold.text.find(candidate.text)

    def overlaps(found: Span, true: Span) -> bool:
        return found.start + shift < true.end and true.start < found.end + shift

    def equals(found: Span, true: Span) -> bool:
        return (found.start + shift, found.end + shift) == (true.start, true.end)

    for head, tail in ((candidate.head, candidate.tail), (candidate.tail, candidate.head)):
        if overlaps(head, gold.head) and overlaps(tail, gold.tail):
            yield "both mentions overlap"
            if (head.type, tail.type) != (gold.head.type, gold.tail.type):
                continue
            yield "both overlap, and have the right types"
            if equals(head, gold.head) and equals(tail, gold.tail):
                yield "both have the right types and offsets"
            if candidate.extra["score"] >= LAST_BELOW:
                yield "both overlap and have the right types, and it is not ranked last"


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--ner", default="dslim/bert-base-NER")
    options = parser.parse_args()
    rows = list(read_instances(options.data / "extraction" / "conll04_pool.jsonl"))
    gold = [row for row in rows if not is_na(row.label)]
    texts = list(dict.fromkeys(row.text for row in rows))

    started = time.process_time()
    by_sentence = defaultdict(list)
    for candidate in align(texts, ner=options.ner, schema=schema_of(gold)):
        by_sentence[candidate.text].append(candidate)
    seconds, found = time.process_time() - started, sum(map(len, by_sentence.values()))
    print(f"{len(texts):,} sentences to {found:,} candidates in {seconds:.0f} s of CPU")

    counts: Counter[str] = Counter()
    for row in gold:
        candidates = [c for sentence in split_sentences(row.text) for c in by_sentence[sentence]]
        counts.update({measure for c in candidates for measure in measures_met(c, row)})
    print(f"Of {len(gold):,} related pairs, those with a candidate in which:")
    for measure, count in counts.most_common():
        print(f"  {count / len(gold):.1%} {measure}")


if __name__ == "__main__":
    main()
