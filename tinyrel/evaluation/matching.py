"""Lining up predictions and gold labels by their mentions, whatever their ids and their order."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tinyrel.instance import Instance
from tinyrel.schema import REJECT, Label, Schema, is_na
from tinyrel.spacing import Offsets, offsets_without_spaces

Fact = tuple[str, Offsets]
"""A label, and the offsets of its head and tail. Those of a symmetric label are in text order."""


@dataclass(slots=True)
class Side:
    """What the predictions, or the gold labels, say about one pair."""

    rows: list[Instance] = field(default_factory=list)
    facts: dict[Fact, Instance] = field(default_factory=dict)
    """Each fact once, with the most confident of the rows that state it."""


@dataclass(slots=True)
class Pair:
    """Two mentions in one sentence, in either order. For an event, its trigger."""

    sentence: str
    predicted: Side = field(default_factory=Side)
    gold: Side = field(default_factory=Side)


class Labels:
    """What each label means: by the schema where there is one, and otherwise by its name.

    It also knows the labels that `predict` marked `na` or `symmetric` in the `predictions`.
    """

    def __init__(self, schema: Schema | None, predictions: Iterable[Instance] = ()) -> None:
        rows: Counter[tuple[str | None, str | None]] = Counter()
        flags: Counter[tuple[str, str | None, str | None]] = Counter()
        for row in predictions:
            rows[row.group, row.label] += 1
            for flag in ("na", "symmetric"):
                if flag in row.extra and row.is_flagged(flag) and not _is_corrected(row):
                    flags[flag, row.group, row.label] += 1
        self._marked: set[tuple[str, str | None, str | None]] = set()
        for (flag, group_name, name), count in flags.items():
            # A few flags may be left over on rows whose label somebody has corrected.
            if count > rows[group_name, name] / 2:
                # A row that names no group, such as a gold one, goes by the label alone.
                self._marked.update([(flag, group_name, name), (flag, None, name)])
        self._known: dict[tuple[str | None, str], Label] = {}
        for group in schema.groups if schema else ():
            for label in group.labels:
                self._known[group.name, label.name] = label
                self._known.setdefault((None, label.name), label)

    def find(self, group: str | None, name: str) -> Label | None:
        return self._known.get((group, name)) or self._known.get((None, name))

    def states_a_fact(self, group: str | None, name: str) -> bool:
        if name.lower() == REJECT or ("na", group, name) in self._marked:
            return False
        return not is_na(name, self.find(group, name))

    def is_symmetric(self, group: str | None, name: str) -> bool:
        label = self.find(group, name)
        return (label is not None and label.symmetric) or ("symmetric", group, name) in self._marked


def _is_corrected(prediction: Instance) -> bool:
    scores = prediction.extra.get("scores")
    return isinstance(scores, Mapping) and prediction.label != next(iter(scores), prediction.label)


def match(predicted: Iterable[Instance], gold: Iterable[Instance], labels: Labels) -> list[Pair]:
    """Every pair that either side has, the gold's first."""
    pairs: dict[tuple[str, Offsets], Pair] = {}
    for is_gold, rows in ((True, gold), (False, predicted)):
        for row in rows:
            sentence, offsets = row.sentence, offsets_without_spaces(row)
            in_text_order = tuple(sorted(offsets))
            if (pair := pairs.get((sentence, in_text_order))) is None:
                pair = pairs[sentence, in_text_order] = Pair(sentence)
            side = pair.gold if is_gold else pair.predicted
            side.rows.append(row)
            # A prediction need not name its group.
            group = row.group or next((other.group for other in pair.gold.rows), None)
            if row.label and labels.states_a_fact(group, row.label):
                is_symmetric = labels.is_symmetric(group, row.label)
                fact = (row.label, in_text_order if is_symmetric else offsets)
                rival = side.facts.get(fact)
                if rival is None or (confidence_of(row) or 0) > (confidence_of(rival) or 0):
                    side.facts[fact] = row
    return list(pairs.values())


def confidence_of(prediction: Instance) -> float | None:
    """The score of the predicted label: from `scores`, or else from a table's `confidence`."""
    scores = prediction.extra.get("scores")
    if isinstance(scores, Mapping) and prediction.label in scores:
        value = scores[prediction.label]
    else:
        value = prediction.extra.get("confidence")
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None
