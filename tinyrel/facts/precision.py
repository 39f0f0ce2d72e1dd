"""Keeping the predictions that are confident enough for a wanted precision."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tinyrel.errors import TinyrelError
from tinyrel.evaluation.labelled import load_labelled, own_gold
from tinyrel.evaluation.matching import Labels, match
from tinyrel.evaluation.thresholds import Outcome, PrecisionTable
from tinyrel.facts.fact import Evidence
from tinyrel.facts.merging import by_fact
from tinyrel.instance import Instance
from tinyrel.runtime.progress import warn
from tinyrel.selection import chosen_by, selection_warning
from tinyrel.sources import Data

USUAL_PRECISION = 0.8

# Labels are too few unless, at the wanted precision, they would hold this many mistakes.
_MISTAKES_TO_EXPECT = 2


class Cut(NamedTuple):
    """The predictions that a precision allows."""

    kept: Sequence[Evidence]
    threshold: float | None
    basis: str | None
    """The labels that it rests on, in words."""


def usual_cut(stated: Sequence[Evidence]) -> Cut:
    """For `USUAL_PRECISION`, where the rows' estimates reach it. A row without one is kept."""
    estimated = [evidence for evidence in stated if _estimate(evidence) is not None]
    if any((_estimate(evidence) or 0) >= USUAL_PRECISION for evidence in estimated):
        cut = _cut_by_estimates(USUAL_PRECISION, estimated)
        return cut._replace(kept=[*cut.kept, *(e for e in stated if _estimate(e) is None)])
    if estimated:
        warn(
            f"The labels are too few to promise a precision of {USUAL_PRECISION:g}, so no "
            "threshold is set. Many of the less confident facts will be wrong."
        )
    return Cut(stated, None, None)


def cut_for(precision: float, stated: Sequence[Evidence], gold: Data | None, labels: Labels) -> Cut:
    """By `gold` if it is given, else by the rows' `precision`, else by their own `gold` fields."""
    if gold is not None:
        source = load_labelled(gold)
        truth = source.instances
        outcomes = _outcomes(stated, truth, labels, is_partial=_is_partial(truth, labels))
        return _cut_by_outcomes(precision, stated, outcomes, source.name)
    if any(_estimate(evidence) is not None for evidence in stated):
        return _cut_by_estimates(precision, stated)
    if truth := [row for evidence in stated if (row := own_gold(evidence.instance))]:
        outcomes = _outcomes(stated, truth, labels, is_partial=True)
        return _cut_by_outcomes(precision, stated, outcomes, "the predictions' `gold` fields")
    raise TinyrelError(
        f"the labels are too few to pick a threshold for a precision of {precision:g}: no "
        f"prediction has a `precision` or a `gold` field. Label at least {_fewest(precision):,} "
        "predicted facts and give them as --gold, or choose a --threshold"
    )


def _fewest(precision: float) -> int:
    return math.ceil(round(_MISTAKES_TO_EXPECT / (1 - precision), 6))


def _estimate(evidence: Evidence) -> float | None:
    """The row's `precision`: that of all the facts that are at least as confident."""
    try:
        estimate = float(str(evidence.instance.extra["precision"]).replace(",", "."))
    except (KeyError, ValueError):
        return None
    return estimate if 0 <= estimate <= 1 else None


def _cut_by_estimates(precision: float, stated: Sequence[Evidence]) -> Cut:
    basis = "cross-validation on the support set"
    estimates = [_estimate(evidence) or 0 for evidence in stated]
    kept = [e for e, estimate in zip(stated, estimates, strict=True) if estimate >= precision]
    if not kept:
        raise _out_of_reach(precision, max(estimates), basis)
    confidences = (evidence.confidence for evidence in kept if evidence.confidence is not None)
    return Cut(kept, min(confidences, default=None), basis)


def _is_partial(truth: Sequence[Instance], labels: Labels) -> bool:
    """Whether a pair that the gold lacks is unknown, rather than known to state nothing.

    Gold that lists only facts can show a mistake in no other way than by lacking its pair.
    """
    lists_only_facts = all(labels.states_a_fact(row.group, row.label or "") for row in truth)
    return not lists_only_facts or all(map(chosen_by, truth))


def _outcomes(
    stated: Sequence[Evidence], truth: Sequence[Instance], labels: Labels, *, is_partial: bool
) -> list[Outcome]:
    """One for each merged fact that the labels can judge, by its best labelled evidence.

    True facts repeat more than mistakes do, so counting rows would promise too much.
    """
    if warning := selection_warning(truth):
        warn(warning)
    sentences = {row.sentence for row in truth}
    nearby = {id(e.instance): e for e in stated if e.instance.sentence in sentences}
    is_correct = {
        id(row): fact in pair.gold.facts
        for pair in match((evidence.instance for evidence in nearby.values()), truth, labels)
        if pair.gold.rows or not is_partial
        for fact, row in pair.predicted.facts.items()
    }
    best = (group[0] for group in by_fact(map(nearby.__getitem__, is_correct), labels).values())
    return [
        Outcome(evidence.confidence, is_correct[id(evidence.instance)])
        for evidence in best
        if evidence.confidence is not None
    ]


def _cut_by_outcomes(
    precision: float, stated: Sequence[Evidence], outcomes: list[Outcome], origin: str
) -> Cut:
    if len(outcomes) < _fewest(precision):
        raise TinyrelError(
            f"the labels are too few to pick a threshold for a precision of {precision:g}: it "
            f"takes {_fewest(precision):,} labelled facts, and {len(outcomes):,} of those "
            f"predicted are labelled in {origin}. Label more, or choose a --threshold"
        )
    basis = f"{len(outcomes):,} facts labelled in {origin}"
    table = PrecisionTable.of(outcomes)
    if (threshold := table.threshold_for(precision)) is None:
        raise _out_of_reach(precision, table.precisions[-1], basis)
    return Cut(at_least(threshold, stated), threshold, basis)


def at_least(threshold: float, stated: Sequence[Evidence]) -> list[Evidence]:
    return [e for e in stated if e.confidence is not None and e.confidence >= threshold]


def _out_of_reach(precision: float, highest: float, basis: str) -> TinyrelError:
    return TinyrelError(
        f"no threshold is known to give a precision of {precision:g}: by {basis}, the most that "
        f"can be promised is {math.floor(100 * highest) / 100:g}. The labels are too few, or the "
        "predictions too often wrong; label more, or ask for less"
    )
