"""FewRel's JSON: an object from label to a list of `{tokens, h, t}`."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from tinyrel.files import read_json
from tinyrel.instance import Instance, Span


def read(path: Path, notes: Counter[str]) -> Iterator[tuple[str, Instance]]:
    for label, rows in read_json(path).items():
        for number, row in enumerate(rows, start=1):
            text = " ".join(row["tokens"])
            starts = [0, *accumulate(len(token) + 1 for token in row["tokens"])]
            ranges = [(starts[row[k][2][0][0]], starts[row[k][2][0][-1] + 1] - 1) for k in "ht"]
            head, tail = (Span(start, end, text[start:end]) for start, end in ranges)
            yield f"{label}, item {number}", Instance(text=text, head=head, tail=tail, label=label)
