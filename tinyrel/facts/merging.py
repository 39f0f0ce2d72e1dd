"""One fact from all the predictions that state it, and the conflicts between facts."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tinyrel.evaluation.matching import Labels
from tinyrel.facts.copies import independent
from tinyrel.facts.fact import Conflict, Evidence, Fact
from tinyrel.facts.names import Entity, entity_keys
from tinyrel.instance import Instance
from tinyrel.schema import Label, filled
from tinyrel.text import is_unspaced


class FactKey(NamedTuple):
    """Equal for all the rows that state one fact."""

    relation: str
    entities: tuple[str, ...]
    """The keys of head and tail, in alphabetical order if the relation is symmetric."""


def fact_key(row: Instance, labels: Labels) -> FactKey:
    assert row.label
    entities = entity_keys(row)
    if labels.is_symmetric(row.group, row.label):
        entities.sort()
    return FactKey(row.label, tuple(entities))


def by_fact(stated: Iterable[Evidence], labels: Labels) -> dict[FactKey, list[Evidence]]:
    """Each fact's evidence, the best first. Among equals a short sentence is quicker to check."""
    groups = defaultdict(list)
    for evidence in stated:
        groups[fact_key(evidence.instance, labels)].append(evidence)
    for group in groups.values():
        group.sort(key=lambda e: (_doubt(e.confidence), len(e.instance.text), e.instance.id))
    return groups


def merge(
    key: FactKey, evidence: Sequence[Evidence], entities: dict[str, Entity], labels: Labels
) -> Fact:
    """The fact that this evidence states, with head and tail in the order of the best."""
    best = evidence[0].instance
    head, *others = (entities[entity] for entity in entity_keys(best))
    tail = others[0] if others else None
    first_mention = best.head or best.trigger
    assert first_mention
    return Fact(
        id=hashlib.blake2b(
            "\n".join([key.relation, *key.entities]).encode(), digest_size=6
        ).hexdigest(),
        head=head.name,
        relation=key.relation,
        tail=tail.name if tail else None,
        head_type=first_mention.type,
        tail_type=best.tail.type if best.tail else None,
        head_aliases=head.aliases,
        tail_aliases=tail.aliases if tail else (),
        symmetric=labels.is_symmetric(best.group, key.relation),
        statement=_statement(best, labels.find(best.group, key.relation)),
        evidence=independent(evidence),
    )


def _statement(row: Instance, label: Label | None) -> str | None:
    if label is None:
        return None
    written = label.statement.in_language("zh" if is_unspaced(row.text) else "en")
    return filled(written, row) or None


def best_first(facts: Iterable[Fact]) -> list[Fact]:
    return sorted(facts, key=lambda f: (_doubt(f.confidence), -f.count, f.head, f.relation, f.id))


def _doubt(confidence: float | None) -> float:
    """Sorts the most confident first, and those with no confidence last."""
    return math.inf if confidence is None else -confidence


def mark_conflicts(facts: Iterable[Fact]) -> None:
    """A pair has one label and one direction, so any two facts about it conflict.

    Events do not: one trigger word may well mean different things in different sentences.
    """
    by_pair = defaultdict(list)
    for fact in facts:
        if fact.tail is not None:
            by_pair[frozenset((fact.head, fact.tail))].append(fact)
    for rivals in by_pair.values():
        if len(rivals) > 1:
            for fact in rivals:
                fact.conflicts = tuple(_conflict(fact, r) for r in rivals if r is not fact)


def _conflict(fact: Fact, rival: Fact) -> Conflict:
    assert rival.tail is not None
    return Conflict(
        "opposite direction" if rival.relation == fact.relation else "other relation",
        rival.id,
        rival.head,
        rival.relation,
        rival.tail,
    )
