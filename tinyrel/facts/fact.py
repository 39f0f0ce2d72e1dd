"""A merged fact, with its evidence and its conflicts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tinyrel.instance import Instance


class Evidence(NamedTuple):
    """A prediction that states a fact."""

    instance: Instance
    """The predicted row, with its id, text, spans and further fields."""
    confidence: float | None

    @property
    def address(self) -> str | None:
        """Where the sentence is from: its `url`, or else its `document`."""
        for name in ("url", "document"):
            if (value := self.instance.extra.get(name)) not in (None, ""):
                return str(value)
        return None

    def to_dict(self) -> dict[str, Any]:
        row = self.instance
        record: dict[str, Any] = {"id": row.id, "text": row.text}
        for role, span in row.spans.items():
            record[role] = span.to_dict()
        record["confidence"] = self.confidence
        record["address"] = self.address
        return record


@dataclass(frozen=True, slots=True)
class Conflict:
    """Another fact about the same two entities."""

    kind: Literal["opposite direction", "other relation"]
    id: str
    head: str
    relation: str
    tail: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.relation}({self.head}, {self.tail}) #{self.id}"


@dataclass(slots=True, kw_only=True)
class Fact:
    """A head, a relation and a tail. For an event, `head` is the trigger and `tail` is None."""

    id: str
    """The same in every run that finds this fact."""
    head: str
    relation: str
    tail: str | None
    head_type: str | None
    tail_type: str | None
    head_aliases: tuple[str, ...]
    """The other ways in which the predictions write the head, the commonest first."""
    tail_aliases: tuple[str, ...]
    symmetric: bool
    statement: str | None = None
    """What the best evidence is taken to say, if the schema gives the label a statement."""
    evidence: tuple[Evidence, ...]
    """One for each independent sentence, the most confident first."""
    conflicts: tuple[Conflict, ...] = ()

    @property
    def confidence(self) -> float | None:
        """That of the best evidence. None if the predictions have no confidence.

        Repetition adds nothing, because a model that misreads a pair once does so everywhere.
        """
        return self.evidence[0].confidence

    @property
    def count(self) -> int:
        """How many independent sentences state it. Copies and near-copies count once."""
        return len(self.evidence)

    def to_dict(self) -> dict[str, Any]:
        return {
            "head": self.head,
            "relation": self.relation,
            "tail": self.tail,
            "confidence": self.confidence,
            "count": self.count,
            "head_type": self.head_type,
            "tail_type": self.tail_type,
            "head_aliases": list(self.head_aliases),
            "tail_aliases": list(self.tail_aliases),
            "symmetric": self.symmetric,
            "statement": self.statement,
            "conflicts": [{"kind": other.kind, "id": other.id} for other in self.conflicts],
            "evidence": [evidence.to_dict() for evidence in self.evidence],
            "id": self.id,
        }


class Facts(list[Fact]):
    """Facts from the most confident down, with an account of the predictions behind them."""

    def __init__(
        self,
        facts: Iterable[Fact],
        *,
        predictions: int,
        left_out: Counter[str],
        threshold: float | None,
        basis: str | None,
    ) -> None:
        super().__init__(facts)
        self.predictions = predictions
        """How many rows were read."""
        self.left_out = left_out
        """How many of them are behind no fact, by reason."""
        self.threshold = threshold
        """The lowest confidence allowed, as given or as picked for a precision."""
        self.basis = basis
        """Where a precision was asked for, the labels that picked the threshold, in words."""
