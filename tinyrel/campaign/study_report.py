"""A study's results: accuracy by group for people and models, with 95% intervals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import fmean

from tinyrel.campaign.people import everyone
from tinyrel.campaign.study import UNGROUPED, Study

_Z = 1.959964


@dataclass(frozen=True)
class Score:
    accuracy: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.accuracy * 100:.1f} ({self.low * 100:.0f}–{self.high * 100:.0f})"


@dataclass(frozen=True)
class Row:
    name: str
    answers: int
    groups: dict[str, Score]
    """Only the groups that have answers."""
    mean: Score | None
    """The mean of the groups, once each has an answer."""


@dataclass(frozen=True)
class StudyReport:
    shots: int
    protocol: str
    questions: int
    ways: dict[str, int]
    people: Row
    """In each group, the mean of the participants' accuracies."""
    participants: list[Row]
    models: list[Row]


def wilson(accuracy: float, count: int) -> Score:
    spread = _Z**2 / count
    centre = (accuracy + spread / 2) / (1 + spread)
    half = sqrt(spread * (accuracy * (1 - accuracy) + spread / 4)) / (1 + spread)
    return Score(accuracy, max(0.0, centre - half), min(1.0, centre + half))


def study_report(study: Study) -> StudyReport:
    ways = {group.name or UNGROUPED: group.episodes.classes.shape[1] for group in study.groups}
    with study.reading():
        by_person, by_model = (
            study.rows(
                f"SELECT {who}, coalesce(grp, ?), question, choice = truth FROM {table} "
                "JOIN questions ON questions.id = question JOIN episodes ON episodes.id = episode",
                UNGROUPED,
            )
            for who, table in (("person", "answers"), ("model", "predictions"))
        )
        participants = [
            _own_row(person.name, [row[1:] for row in by_person if row[0] == person.id], ways)
            for person in everyone(study)
            if not person.lead
        ]
    models = [
        _own_row(model, [row[1:] for row in by_model if row[0] == model], ways)
        for model in sorted({row[0] for row in by_model})
    ]
    # People tend to miss the same questions, so a question counts once however many answer it.
    asked = Counter(group for group, _ in {row[1:3] for row in by_person})
    pooled = {
        group: wilson(
            fmean(row.groups[group].accuracy for row in participants if group in row.groups),
            asked[group],
        )
        for group in ways
        if asked[group]
    }
    return StudyReport(
        shots=study.groups[0].episodes.support.shape[2],
        protocol=study.meta("protocol"),
        questions=study.size()[1],
        ways=ways,
        people=_row("People", len(by_person), pooled, ways),
        participants=participants,
        models=models,
    )


def _own_row(name: str, answers: Sequence[tuple[str, int, int]], ways: dict[str, int]) -> Row:
    marks = {group: [right for of, _, right in answers if of == group] for group in ways}
    groups = {group: wilson(fmean(found), len(found)) for group, found in marks.items() if found}
    return _row(name, len(answers), groups, ways)


def _row(name: str, answers: int, groups: dict[str, Score], ways: dict[str, int]) -> Row:
    if len(groups) < len(ways):
        return Row(name, answers, groups, None)
    # Groups are independent, so their distances to each bound add in squares.
    mean = fmean(score.accuracy for score in groups.values())
    below = hypot(*(score.accuracy - score.low for score in groups.values())) / len(groups)
    above = hypot(*(score.high - score.accuracy for score in groups.values())) / len(groups)
    return Row(name, answers, groups, Score(mean, mean - below, mean + above))
