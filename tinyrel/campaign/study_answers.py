"""What a lead does with a study's answers: leave a person out, remove a model, export them."""

from functools import cache
from pathlib import Path
from typing import Literal

from tinyrel.campaign.people import Person, everyone, find_person
from tinyrel.campaign.study import UNGROUPED, Study
from tinyrel.errors import TinyrelError
from tinyrel.io.tables import write_table

Participation = Literal["counted", "unfinished", "left out"]
"""Only those who have answered every question, and are not left out, are counted among People."""


def participation(study: Study) -> dict[Person, Participation]:
    """Every participant, and whether their answers count."""
    with study.reading():
        left_out, (_, questions) = _left_out(study), study.size()

        def of(person: Person) -> Participation:
            if person.id in left_out:
                return "left out"
            return "counted" if study.answer_count(person) == questions else "unfinished"

        return {person: of(person) for person in everyone(study) if not person.lead}


def leave_out(study: Study, name: str) -> None:
    """Keep a participant out of the figures for People. Their answers and their own row stay."""
    with study.writing():
        person = _participant(study, name)
        study.set_meta("left out", sorted(_left_out(study) | {person.id}))
        study.log("leave out", person.id)


def count_again(study: Study, name: str) -> None:
    """Undo `leave_out`."""
    with study.writing():
        person = _participant(study, name)
        study.set_meta("left out", sorted(_left_out(study) - {person.id}))
        study.log("count again", person.id)


def remove_model(study: Study, name: str) -> str:
    """Delete a model's answers, and return its name. A part of the name will do, if unique."""
    with study.writing():
        models = [model for (model,) in study.rows("SELECT DISTINCT model FROM predictions")]
        matches = [name] if name in models else [m for m in models if name.strip() and name in m]
        if len(matches) != 1:
            raise TinyrelError(
                f"{name!r} names {len(matches)} models, not one; the study has "
                f"{'; '.join(models) or 'none'}"
            )
        study.rows("DELETE FROM predictions WHERE model = ?", matches[0])
        study.log("remove model", detail=matches[0])
    return str(matches[0])


def export_answers(study: Study, path: Path | str) -> int:
    """Write every participant's answers as a table, and count them.

    `label` is the question's true class, and `answer` the class whose examples the person chose.
    """

    @cache
    def labels(episode: int) -> list[str | None]:
        return [examples[0].label for examples in study.support(episode)]

    rows: list[tuple[object, ...]] = []
    with study.reading():
        _, count = study.size()
        for person, status in participation(study).items():
            seconds = dict(
                study.rows("SELECT question, seconds FROM answers WHERE person = ?", person.id)
            )
            for question in reversed(study.questions(person, answered=True, count=count)):
                instance, answer = question.instance, labels(question.episode)[question.choice or 0]
                marked = " | ".join(span.text for span in instance.spans.values())
                rows.append(
                    (
                        *(person.name, status, instance.group or UNGROUPED),
                        *(question.episode, question.number, instance.id, instance.text, marked),
                        *(instance.label, answer, int(answer == instance.label)),
                        seconds[question.number],
                    )
                )
    columns = ("participant", "status", "group", "episode", "question", "id", "text", "mentions")
    write_table(Path(path), (*columns, "label", "answer", "right", "seconds"), rows)
    return len(rows)


def _left_out(study: Study) -> set[int]:
    return set(study.meta("left out") or ())


def _participant(study: Study, name: str) -> Person:
    person = find_person(study, name)
    if person.lead:
        raise TinyrelError(f"{person.name} is the lead, and not a participant")
    return person
