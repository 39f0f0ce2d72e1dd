"""`find_facts`: read predictions, leave out what cannot be trusted, and merge the rest."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tinyrel.errors import TinyrelError
from tinyrel.evaluation.labelled import as_schema
from tinyrel.evaluation.matching import Labels, confidence_of
from tinyrel.facts.fact import Evidence, Facts
from tinyrel.facts.mentions import MentionCheck
from tinyrel.facts.merging import best_first, by_fact, mark_conflicts, merge
from tinyrel.facts.names import entities_of
from tinyrel.facts.precision import Cut, at_least, cut_for, usual_cut
from tinyrel.instance import Instance
from tinyrel.runtime.collector import collector_paused
from tinyrel.schema import REJECT, Schema, default_schema
from tinyrel.sources import Data, as_instances


@collector_paused()
def find_facts(
    predicted: Data,
    *,
    schema: Schema | str | Path | None = None,
    precision: float | None = None,
    gold: Data | None = None,
    threshold: float | None = None,
    min_count: int = 1,
    check_mentions: bool = True,
) -> Facts:
    """Merge predictions into one Fact for each head, relation and tail, the most confident first.

    `threshold` leaves out less confident predictions. `precision` picks the threshold instead:
    from `gold`, which labels some of the predictions, or else from the rows' `precision` or `gold`
    fields. It raises TinyrelError if the labels cannot promise so much. With neither, the rows'
    `precision` picks it for `USUAL_PRECISION`, if it can. `min_count` is the fewest independent
    sentences that a fact needs. The schema says which labels are symmetric or NA. With
    `check_mentions=False`, broken and nested mentions stay.
    """
    _refuse_bad_options(precision, gold, threshold, min_count)
    rows = as_instances(predicted)
    if rows and not any(
        row.label or "scores" in row.extra or "unlabelled" in row.extra for row in rows
    ):
        raise TinyrelError("no prediction has a `label`; give the file that `predict` wrote")
    labels = Labels(as_schema(schema) or default_schema(), rows)
    left_out: Counter[str] = Counter()
    stated = _stated(rows, labels, check_mentions, left_out)
    cut = _cut(stated, labels, precision, gold, threshold)
    unscored = _count_unscored(stated) - _count_unscored(cut.kept)
    left_out["no confidence"] = unscored
    left_out["under the threshold"] = len(stated) - len(cut.kept) - unscored

    entities = entities_of(evidence.instance for evidence in stated)
    facts = []
    for key, evidence in by_fact(cut.kept, labels).items():
        fact = merge(key, evidence, entities, labels)
        if fact.count >= min_count:
            facts.append(fact)
        else:
            left_out[f"in fewer than {min_count} independent sentences"] += len(evidence)
    facts = best_first(facts)
    mark_conflicts(facts)
    return Facts(
        facts,
        predictions=len(rows),
        left_out=+left_out,
        threshold=cut.threshold,
        basis=cut.basis,
    )


def _refuse_bad_options(
    precision: float | None, gold: Data | None, threshold: float | None, min_count: int
) -> None:
    if precision is not None and not 0 < precision < 1:
        raise TinyrelError(
            f"the precision must be above 0 and below 1, such as 0.9, not {precision:g}"
        )
    if precision is not None and threshold is not None:
        raise TinyrelError("a precision picks the threshold, so give only one of the two")
    if gold is not None and precision is None:
        raise TinyrelError(
            "gold labels serve to pick a threshold; also give a precision, such as 0.9"
        )
    if threshold is not None and not math.isfinite(threshold):
        raise TinyrelError(f"the threshold must be a number, not {threshold}")
    if min_count < 1:
        raise TinyrelError(f"the least count must be 1 or more, not {min_count}")


def _stated(
    rows: Sequence[Instance], labels: Labels, check_mentions: bool, left_out: Counter[str]
) -> list[Evidence]:
    """The rows that state a fact about sound mentions. The others are counted in `left_out`."""
    mentions = MentionCheck(rows) if check_mentions else None
    stated = []
    for row in rows:
        if row.label is None:
            left_out["no label"] += 1
        elif not labels.states_a_fact(row.group, row.label):
            left_out["rejected" if row.label.lower() == REJECT else "no relation"] += 1
        elif mentions and (fault := mentions.fault(row)):
            left_out[fault] += 1
        else:
            stated.append(Evidence(row, confidence_of(row)))
    return stated


def _count_unscored(stated: Sequence[Evidence]) -> int:
    return sum(1 for evidence in stated if evidence.confidence is None)


def _cut(
    stated: Sequence[Evidence],
    labels: Labels,
    precision: float | None,
    gold: Data | None,
    threshold: float | None,
) -> Cut:
    if precision is None and threshold is None:
        return usual_cut(stated)
    if not stated or (precision is None and not threshold):
        return Cut(stated, threshold, None)
    if _count_unscored(stated) == len(stated):
        raise TinyrelError("no prediction has `scores` or a `confidence`, which a threshold needs")
    if precision is not None:
        return cut_for(precision, stated, gold, labels)
    assert threshold is not None
    return Cut(at_least(threshold, stated), threshold, None)
