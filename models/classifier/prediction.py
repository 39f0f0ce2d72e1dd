"""The classifier's answer to one query, and the row that it is written as."""

from dataclasses import dataclass, replace
from typing import Any

from tinyrel.instance import PREDICTED_FIELDS, Instance

UNDER_THE_THRESHOLD = "under the threshold"
NO_EXAMPLES = "no examples for this group"
NO_ANSWER = "the language model named no label"

_SIGNS_OF_A_PREDICTION = ("scores", "confidence", "unlabelled")
_OTHER_ROLE = {"head": "tail", "tail": "head"}


@dataclass(frozen=True, slots=True)
class Prediction:
    query: Instance
    """As it was given, with its group if that could be told."""
    label: str | None
    """The label with the highest score. None if there is none, and `unlabelled` says why."""
    scores: dict[str, float]
    """Probabilities, highest first. Each is for the likelier direction of its label."""
    turned: bool = False
    """The best label holds with the query's head and tail exchanged."""
    is_na: bool = False
    is_symmetric: bool = False
    precision: float | None = None
    """For a fact: a cautious estimate of the precision of all that are at least as confident."""
    unlabelled: str | None = None

    @property
    def instance(self) -> Instance:
        """The query in the predicted direction, with the predicted label and the further fields."""
        query = self.query.turned() if self.turned else self.query
        return replace(query, label=self.label, extra=self._fields())

    def to_dict(self) -> dict[str, Any]:
        query = self.query
        row: dict[str, Any] = {"id": query.id, "text": query.text}
        if query.group is not None:
            row["group"] = query.group
        row["label"] = self.label
        for role, span in query.spans.items():
            row[role] = span.to_dict()
        if self.turned:
            row["head"], row["tail"] = row["tail"], row["head"]
        return row | self._fields()

    def _fields(self) -> dict[str, Any]:
        fields, gold = dict(self.query.extra), self.query.label
        was_turned = False
        if not fields.keys().isdisjoint(_SIGNS_OF_A_PREDICTION):
            if _is_a_prediction(self.query):
                # Its `gold`, if it has one, may be for the other direction.
                gold, was_turned = None, self.query.is_flagged("turned")
            fields = {name: value for name, value in fields.items() if name not in PREDICTED_FIELDS}
        if self.turned:
            fields = {_exchanged(name): value for name, value in fields.items()}
        if gold is not None:
            fields["gold"] = gold
        fields["scores"] = self.scores
        flags = {
            "turned": self.turned != was_turned,
            "na": self.is_na,
            "symmetric": self.is_symmetric,
            "precision": self.precision,
            "unlabelled": self.unlabelled,
        }
        return fields | {name: value for name, value in flags.items() if value}


def _is_a_prediction(query: Instance) -> bool:
    """Whether its label is a model's. One that somebody has corrected since is not."""
    scores = query.extra.get("scores")
    if isinstance(scores, dict):
        return query.label in (None, next(iter(scores), None))
    return "confidence" in query.extra or "unlabelled" in query.extra  # As in a table.


def _exchanged(name: str) -> str:
    """A field such as `head_name` follows its mention."""
    role, separator, rest = name.partition("_")
    return _OTHER_ROLE.get(role, role) + separator + rest if separator else name
