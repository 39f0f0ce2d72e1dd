"""`evaluate`: read both sides, decide which pairs can be judged, and score them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from itertools import groupby
from pathlib import Path

from tinyrel.errors import TinyrelError, input_error
from tinyrel.evaluation.labelled import as_schema, load_labelled, own_gold
from tinyrel.evaluation.matching import Labels, Pair, confidence_of, match
from tinyrel.evaluation.mistakes import Mistake, worst_first
from tinyrel.evaluation.scores import Score, Tally, score_of, share
from tinyrel.instance import Instance
from tinyrel.runtime.collector import collector_paused
from tinyrel.runtime.progress import warn
from tinyrel.schema import Schema, default_schema
from tinyrel.selection import chosen_by, selection_warning
from tinyrel.sources import Data, Source, as_instances


@dataclass(frozen=True)
class CurvePoint:
    """The scores if only facts with a confidence of at least `threshold` are kept."""

    threshold: float
    precision: float
    recall: float
    f1: float
    predicted: int


@dataclass(frozen=True, repr=False)
class Evaluation(Score):
    """Micro scores over directed facts, with NA and `reject` left out."""

    labels: dict[str, Score]
    curve: list[CurvePoint]
    """One point for each confidence, from the highest down. Empty if some fact has none."""
    mistakes: list[Mistake]
    """Wrong facts and then missed ones, each from the most confident down."""
    unjudged: int
    """Predicted facts that were left out, because the gold labels say nothing about them."""
    unanswered: int
    """Gold facts whose pair is not among the predictions. They count as missed."""

    def __repr__(self) -> str:
        scores = f"precision={self.precision:.3f}, recall={self.recall:.3f}, f1={self.f1:.3f}"
        return f"Evaluation({scores})"

    def to_dict(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "labels": {name: asdict(score) for name, score in self.labels.items()},
            "curve": [asdict(point) for point in self.curve],
            "mistakes": [mistake.to_dict() for mistake in self.mistakes],
        }


@collector_paused()
def evaluate(
    predicted: Data,
    gold: Data | None = None,
    schema: Schema | str | Path | None = None,
    *,
    partial_gold: bool = False,
) -> Evaluation:
    """Score predictions against gold labels. Rows are matched by their text and mentions.

    The schema says which labels are symmetric or NA. Sentences that the gold lacks are left out.
    In the others, a fact about a pair that it lacks is wrong, unless `partial_gold` is set or the
    gold comes from a campaign, which labels only some of a sentence's pairs. Without `gold`, the
    predictions' own `gold` fields serve.
    """
    predictions = as_instances(predicted)
    if gold is None:
        gold = [row for row in map(own_gold, predictions) if row]
        if not gold:
            raise TinyrelError("no prediction has a `gold` field; give the true labels as --gold")
        partial_gold = True
    truth = load_labelled(gold)
    if predictions and not any(row.label or "scores" in row.extra for row in predictions):
        raise TinyrelError("no prediction has a `label`; give the file that `predict` wrote")
    if warning := selection_warning(truth.instances):
        warn(warning)
    pairs = match(predictions, truth.instances, _labels(truth, schema, predictions))
    if predictions and not any(pair.predicted.rows and pair.gold.rows for pair in pairs):
        raise TinyrelError(
            f"no prediction has the text and mentions of an instance of {truth.name}; "
            "predict on the gold's own sentences"
        )
    judged = _judged(pairs, partial_gold or all(map(chosen_by, truth.instances)))
    overall, by_label = _scores(judged)
    unanswered = sum(len(pair.gold.facts) for pair in judged if not pair.predicted.rows)
    if unanswered:
        warn(f"Gold facts whose pair has no prediction, counted as missed: {unanswered:,}")
    unjudged = sum(len(pair.predicted.facts) for pair in pairs) - overall.predicted
    if unjudged:
        warn(f"Predicted facts left out, since the gold says nothing about them: {unjudged:,}")
    return Evaluation(
        **vars(overall),
        labels=by_label,
        curve=list(_curve(judged, overall.gold)),
        mistakes=worst_first(judged),
        unjudged=unjudged,
        unanswered=unanswered,
    )


def _labels(
    gold: Source, schema: Schema | str | Path | None, predictions: list[Instance]
) -> Labels:
    """By the schema given, which the gold must fit; else by its own, or TinyRel-CM's if it fits."""

    def first_unknown(labels: Labels) -> Instance | None:
        for row in gold.instances:
            name = row.label or ""
            if labels.states_a_fact(row.group, name) and not labels.find(row.group, name):
                return row
        return None

    if schema is None:
        labels = Labels(gold.schema or default_schema(), predictions)
        return Labels(None, predictions) if first_unknown(labels) else labels
    labels = Labels(as_schema(schema))
    if row := first_unknown(labels):
        path = gold.files[0] if gold.files else gold.name
        cause = f"the label {row.label!r} is not in the schema"
        raise input_error(path, gold.places.get(row.id), cause)
    return labels


def _judged(pairs: list[Pair], partial_gold: bool) -> list[Pair]:
    if partial_gold:
        return [pair for pair in pairs if pair.gold.rows]
    sentences = {pair.sentence for pair in pairs if pair.gold.rows}
    judged = [pair for pair in pairs if pair.sentence in sentences]
    if unlisted := sum(len(pair.predicted.facts) for pair in judged if not pair.gold.rows):
        warn(
            f"Predicted facts whose pair the gold lacks, counted as wrong: {unlisted:,}. "
            "If it labels only some pairs of each sentence, give --partial-gold."
        )
    return judged


def _scores(pairs: list[Pair]) -> tuple[Score, dict[str, Score]]:
    """The score over all labels, and each label's, from the commonest in the gold down."""
    overall: dict[str, Tally] = defaultdict(Tally)
    by_label: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for pair in pairs:
        predicted, gold = pair.predicted.facts, pair.gold.facts
        for fact in predicted | gold:
            label, _ = fact
            for tally in (overall[pair.sentence], by_label[label][pair.sentence]):
                if fact in predicted:
                    tally.predicted += 1
                if fact in gold:
                    tally.gold += 1
                if fact in predicted and fact in gold:
                    tally.correct += 1
    scores = {label: score_of(list(tallies.values())) for label, tallies in by_label.items()}
    order = sorted(scores, key=lambda label: (-scores[label].gold, label))
    return score_of(list(overall.values())), {label: scores[label] for label in order}


def _curve(pairs: list[Pair], gold: int) -> Iterator[CurvePoint]:
    ranked = []
    for pair in pairs:
        for fact, row in pair.predicted.facts.items():
            if (confidence := confidence_of(row)) is None:
                return
            ranked.append((confidence, fact in pair.gold.facts))
    correct = kept = 0
    # No threshold can part facts of equal confidence, so they make one point.
    for threshold, tied in groupby(sorted(ranked, reverse=True), key=lambda item: item[0]):
        outcomes = [is_correct for _, is_correct in tied]
        correct += outcomes.count(True)
        kept += len(outcomes)
        f1 = share(2 * correct, kept + gold)
        yield CurvePoint(threshold, share(correct, kept), share(correct, gold), f1, kept)
