"""Facts as one HTML file that needs no network, where one searches and reads the evidence."""

import base64
import hashlib
from collections.abc import Hashable, Sequence
from pathlib import Path
from string import Template
from typing import Any

import orjson

from tinyrel.facts.fact import Fact, Facts
from tinyrel.io.writing import write_text

_MOST_EVIDENCE = 10


def write_page(facts: Sequence[Fact], out: Path) -> None:
    html, style, script = (
        Path(__file__).with_suffix(suffix).read_text(encoding="utf-8")
        for suffix in (".html", ".css", ".js")
    )
    page = Template(html).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        # With no "<" in the data, no sentence can end its element or open a comment.
        data=orjson.dumps(_data(facts)).decode().replace("<", "\\u003c"),
    )
    write_text(out, page)


def _hash(source: str) -> str:
    """By this hash the page's Content-Security-Policy allows its own code, and no other."""
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


class _Numbering(dict[Hashable, int]):
    """Gives each value a number, so that the page holds a repeated name or sentence once."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = len(self)
        return self[value]


def _data(facts: Sequence[Fact]) -> dict[str, Any]:
    """Lists in place of objects keep the file small. `readFact` in page.js names their items."""
    entities, relations, sentences = _Numbering(), _Numbering(), _Numbering()
    positions = {fact.id: position for position, fact in enumerate(facts)}
    rows = [
        [
            entities[fact.head, fact.head_type, fact.head_aliases],
            relations[fact.relation],
            entities[fact.tail, fact.tail_type, fact.tail_aliases] if fact.tail else None,
            fact.count,
            fact.symmetric,
            fact.statement,
            [
                (rival.kind, positions[rival.id])
                for rival in fact.conflicts
                if rival.id in positions
            ],
            [
                [
                    sentences[evidence.instance.text, evidence.address],
                    None if evidence.confidence is None else round(evidence.confidence, 4),
                    *((span.start, span.end) for span in evidence.instance.spans.values()),
                ]
                for evidence in fact.evidence[:_MOST_EVIDENCE]
            ],
        ]
        for fact in facts
    ]
    return {
        "entities": list(entities),
        "relations": list(relations),
        "sentences": list(sentences),
        "facts": rows,
        "threshold": facts.threshold if isinstance(facts, Facts) else None,
    }
