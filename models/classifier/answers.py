"""From a window's scores to its predictions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from torch import Tensor

from tinyrel.evaluation.thresholds import PrecisionTable
from tinyrel.models.classifier.grouping import Placed
from tinyrel.models.classifier.menu import Menu, Option
from tinyrel.models.classifier.prediction import NO_ANSWER, UNDER_THE_THRESHOLD, Prediction
from tinyrel.schema import REJECT


class Scored(NamedTuple):
    groups: Tensor
    scores: Tensor
    """[queries, options]"""
    precision: PrecisionTable | None


def answers(
    menu: Menu, placed: Sequence[Placed], scored: Scored, threshold: float
) -> Iterator[Prediction]:
    ranked, order = scored.scores.double().sort(descending=True, stable=True)
    columns = scored.groups, order, ranked.round(decimals=6), (ranked > 0).sum(1)
    rows = zip(placed, *(column.tolist() for column in columns), strict=True)
    for one, group, places, values, possible in rows:
        options = [menu.options[group][place] for place in places[:possible]]
        yield _prediction(one, options, values, threshold, scored.precision)


def _prediction(
    placed: Placed,
    options: list[Option],
    values: list[float],
    threshold: float,
    table: PrecisionTable | None,
) -> Prediction:
    """`options` are the possible ones, likeliest first, and `values` begin with their scores."""
    query, backwards = placed
    if not options:
        return Prediction(query, None, {}, unlabelled=NO_ANSWER)
    scores = {option.label: value for option, value in zip(options, values, strict=False)}
    best, confidence = options[0], values[0]
    turned = best.is_turned != backwards
    if confidence < threshold:
        return Prediction(query, None, scores, turned, unlabelled=UNDER_THE_THRESHOLD)
    precision = table.precision_at(confidence) if table and best.is_fact else None
    is_na = not best.is_fact and best.label != REJECT
    return Prediction(
        query,
        best.label,
        scores,
        turned,
        is_na,
        best.is_symmetric,
        precision and round(precision, 4),
    )
