"""The pairs that the predictions get wrong, for a person to read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from tinyrel.evaluation.matching import Fact, Pair, confidence_of
from tinyrel.instance import Instance

Kind = Literal["wrong direction", "wrong label", "no such fact", "missed"]


@dataclass(frozen=True)
class Mistake:
    """A predicted fact that is wrong, or a gold fact for which nothing was predicted."""

    kind: Kind
    predicted: Instance | None
    """None if the predictions do not have the pair."""
    gold: Instance | None
    """None if the gold labels do not have the pair."""
    confidence: float | None
    """The score of what was predicted. For a missed fact that is the score of NA or `reject`."""

    def to_dict(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "confidence": self.confidence,
            "predicted": self.predicted and self.predicted.to_dict(),
            "gold": self.gold and self.gold.to_dict(),
        }


def worst_first(pairs: Iterable[Pair]) -> list[Mistake]:
    """Wrong facts and then missed ones, each from the most confident down."""
    mistakes = [mistake for pair in pairs for mistake in _mistakes(pair)]
    return sorted(mistakes, key=lambda m: (m.kind == "missed", -(m.confidence or 0)))


def _mistakes(pair: Pair) -> Iterator[Mistake]:
    predicted, gold = pair.predicted, pair.gold
    unfound: dict[Fact, Instance] = {
        fact: row for fact, row in gold.facts.items() if fact not in predicted.facts
    }
    for fact, row in predicted.facts.items():
        if fact in gold.facts:
            continue
        label, offsets = fact
        if (turned := (label, offsets[::-1])) in unfound:
            yield Mistake("wrong direction", row, unfound.pop(turned), confidence_of(row))
        elif unfound:
            yield Mistake("wrong label", row, unfound.pop(next(iter(unfound))), confidence_of(row))
        else:
            yield Mistake("no such fact", row, next(iter(gold.rows), None), confidence_of(row))
    answer = next(iter(predicted.rows), None)
    for row in unfound.values():
        yield Mistake("missed", answer, row, confidence_of(answer) if answer else None)
