"""Facts as a directed graph in GraphML, which networkx, Gephi and Cytoscape read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

from tinyrel.facts.fact import Fact
from tinyrel.io.writing import atomic_write

_KEYS = {
    "node": {"label": "string", "type": "string", "aliases": "string"},
    "edge": {
        "relation": "string",
        "confidence": "double",
        "count": "int",
        "symmetric": "boolean",
        "evidence": "string",
        "address": "string",
        "conflicts": "string",
    },
}
# XML cannot hold these at all, even escaped.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_graphml(facts: Sequence[Fact], out: Path) -> None:
    """A node for each entity and an edge for each fact. An event leads from trigger to label."""
    with atomic_write(out) as file:
        file.writelines(f"{line}\n".encode() for line in _lines(facts))


def _lines(facts: Sequence[Fact]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, keys in _KEYS.items():
        for name, kind in keys.items():
            yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
    yield '<graph edgedefault="directed">'
    # An event's label is a node of its own, even where a trigger is spelt the same.
    numbers: dict[tuple[str, bool], int] = {}
    for fact in facts:
        is_event = fact.tail is None
        source, target = (fact.head, False), (fact.tail or fact.relation, is_event)
        for node, node_type, aliases in (
            (source, fact.head_type, fact.head_aliases),
            (target, "event" if is_event else fact.tail_type, fact.tail_aliases),
        ):
            if node not in numbers:
                numbers[node] = len(numbers)
                data = _data({"label": node[0], "type": node_type, "aliases": " | ".join(aliases)})
                yield f'<node id="n{numbers[node]}">{data}</node>'
        ends = f'source="n{numbers[source]}" target="n{numbers[target]}"'
        yield f'<edge id="{fact.id}" {ends}>{_edge_data(fact)}</edge>'
    yield "</graph>"
    yield "</graphml>"


def _edge_data(fact: Fact) -> str:
    return _data(
        {
            "relation": fact.relation,
            "confidence": fact.confidence,
            "count": fact.count,
            "symmetric": "true" if fact.symmetric else "false",
            "evidence": fact.evidence[0].instance.text,
            "address": fact.evidence[0].address,
            "conflicts": " | ".join(map(str, fact.conflicts)),
        }
    )


def _data(values: Mapping[str, object]) -> str:
    return "".join(
        f'<data key="{key}">{escape(_NOT_IN_XML.sub(" ", str(value)))}</data>'
        for key, value in values.items()
        if value not in (None, "")
    )
