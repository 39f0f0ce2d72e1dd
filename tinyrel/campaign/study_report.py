"""A study's results: accuracy by group for people and models, with 95% intervals."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import fmean
from typing import NamedTuple

from tinyrel.campaign.study import UNGROUPED, Study
from tinyrel.campaign.study_answers import Participation, participation

# The normal distribution's quantile for a 95% interval.
_Z = 1.959964


@dataclass(frozen=True)
class Score:
    accuracy: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.accuracy * 100:.1f} ({self.low * 100:.0f}–{self.high * 100:.0f})"


@dataclass(frozen=True)
class Performance:
    """How one participant, one model or all counted participants did."""

    name: str
    answers: int
    groups: dict[str, Score]
    """Only the groups that have answers."""
    mean: Score | None
    """The mean of the groups, once each has an answer."""


@dataclass(frozen=True)
class ParticipantPerformance(Performance):
    status: Participation


@dataclass(frozen=True)
class StudyReport:
    shots: int
    protocol: str
    questions: int
    ways: dict[str, int]
    people: Performance
    """In each group, the mean accuracy of the participants who are counted."""
    counted: int
    """How many participants have finished, and are not left out."""
    participants: list[ParticipantPerformance]
    models: list[Performance]


class _Mark(NamedTuple):
    """One answer, marked."""

    who: int | str
    """A participant's id or a model's name."""
    group: str
    question: int
    right: bool


def wilson(accuracy: float, count: int) -> Score:
    spread = _Z**2 / count
    centre = (accuracy + spread / 2) / (1 + spread)
    half = sqrt(spread * (accuracy * (1 - accuracy) + spread / 4)) / (1 + spread)
    return Score(accuracy, max(0.0, centre - half), min(1.0, centre + half))


def study_report(study: Study) -> StudyReport:
    ways = {group.name or UNGROUPED: group.episodes.classes.shape[1] for group in study.groups}
    with study.reading():
        of_people = _marks(study, "person", "answers")
        of_models = _marks(study, "model", "predictions")
        statuses = participation(study)

    def performance(name: str, marks: list[_Mark], whose: Collection[int | str]) -> Performance:
        return _performance(name, [mark for mark in marks if mark.who in whose], ways)

    counted = {person.id for person, status in statuses.items() if status == "counted"}
    return StudyReport(
        shots=study.groups[0].episodes.support.shape[2],
        protocol=study.meta("protocol"),
        questions=study.size()[1],
        ways=ways,
        people=performance("People", of_people, counted),
        counted=len(counted),
        participants=[
            ParticipantPerformance(
                **vars(performance(person.name, of_people, [person.id])), status=status
            )
            for person, status in statuses.items()
        ],
        models=[
            performance(model, of_models, [model])
            for model in sorted({str(mark.who) for mark in of_models})
        ],
    )


def _marks(study: Study, who: str, table: str) -> list[_Mark]:
    rows = study.rows(
        f"SELECT {who}, coalesce(grp, ?), question, choice = truth FROM {table} "
        "JOIN questions ON questions.id = question JOIN episodes ON episodes.id = episode",
        UNGROUPED,
    )
    return [_Mark(*row) for row in rows]


def _performance(name: str, marks: Sequence[_Mark], groups: Collection[str]) -> Performance:
    scores = {}
    for group in groups:
        if own := [mark for mark in marks if mark.group == group]:
            # People tend to miss the same questions, so each counts once however many answer it.
            questions = len({mark.question for mark in own})
            scores[group] = wilson(fmean(mark.right for mark in own), questions)
    mean = _mean(scores.values()) if len(scores) == len(groups) else None
    return Performance(name, len(marks), scores, mean)


def _mean(scores: Collection[Score]) -> Score:
    # Groups are independent, so their distances to each bound add in squares.
    mean = fmean(score.accuracy for score in scores)
    below = hypot(*(score.accuracy - score.low for score in scores)) / len(scores)
    above = hypot(*(score.high - score.accuracy for score in scores)) / len(scores)
    return Score(mean, mean - below, mean + above)
