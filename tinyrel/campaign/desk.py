"""The whole exchange with a browser: it delivers events, and is told what to show next.

Nothing else about a campaign or a study reaches an annotator or a participant: no ids, no one
else's votes, no outcomes and no answers.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from tinyrel.campaign import queue, votes
from tinyrel.campaign.consensus import Answer, Offsets
from tinyrel.campaign.people import Person, mark_briefed
from tinyrel.campaign.store import Campaign, Item
from tinyrel.campaign.study import Question, Study
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.schema import validation_causes

RECENT = 10

Json = dict[str, Any]


class Envelope(BaseModel, extra="allow"):
    """An event before its content is checked. The browser makes up `id`, once."""

    id: str = Field(min_length=1, max_length=64)


class Event(BaseModel):
    kind: Literal["vote", "skip", "undo", "revisit", "briefed"]
    item: Annotated[int, Field(ge=0, lt=2**53)] = 0
    label: str = ""
    """A study's classes are labelled "1" to "N"."""
    offsets: Offsets | None = None
    note: str = ""
    seconds: Annotated[float, Field(ge=0, lt=1e9)] | None = None


def sync(store: Campaign | Study, person: Person, events: Sequence[Envelope]) -> Json:
    """Apply events in order, each at most once, and return the person's work as it then stands.

    Once this returns, every event is either on disk or listed in `refused` with the reason.
    """
    refused = []
    with store.writing():
        for envelope in events:
            if store.sql.execute(
                "INSERT OR IGNORE INTO receipts VALUES (?, ?)", (person.id, envelope.id)
            ).rowcount:
                try:
                    _apply(store, person, Event.model_validate(envelope.model_dump()))
                except ValidationError as error:
                    refused.append(validation_causes(error))
                except TinyrelError as error:
                    refused.append(str(error))
        work = _study_work(store, person) if isinstance(store, Study) else _work(store, person)
    return work | {"refused": refused}


def briefing(store: Campaign | Study, person: Person) -> Json:
    """What a page needs once: who this is, and for a campaign its labels and guide."""
    common = {
        "name": person.name,
        "title": store.meta("name"),
        "briefed": person.briefed,
        # Names the browser's outbox. It outlives a link, so a new link delivers what is left.
        "outbox": f"{store.meta('uid')}-{person.id}",
    }
    if isinstance(store, Study):
        return common
    schema, guide = store.schema, store.guide
    return common | {
        "types": {name: wording.model_dump() for name, wording in schema.types.items()},
        "groups": {group.name: group.model_dump() for group in schema.groups},
        "guidelines": guide.guidelines.model_dump(),
        "practice": [
            _sentence(exercise.candidate)
            | exercise.model_dump(include={"group", "label", "swap", "why"})
            for exercise in guide.practice
        ],
        "noteLength": votes.MAX_NOTE_LENGTH,
    }


def _apply(store: Campaign | Study, person: Person, event: Event) -> None:
    if event.kind == "briefed":
        mark_briefed(store, person)
    elif isinstance(store, Study):
        if event.kind == "undo":
            store.retract(person, event.item)
        elif event.kind == "vote" and event.label.isdecimal() and len(event.label) < 3:
            store.answer(person, event.item, int(event.label) - 1, event.seconds)
        else:
            raise TinyrelError("a study takes only the number of a class")
    elif event.kind == "undo":
        votes.retract(store, person, event.item)
    elif event.kind == "revisit":
        for number in votes.skipped(store, person):
            votes.retract(store, person, number)
    else:
        votes.cast_vote(
            store,
            person,
            event.item,
            event.label if event.kind == "vote" else None,
            offsets=event.offsets,
            note=event.note,
            seconds=event.seconds,
        )


def _work(campaign: Campaign, person: Person) -> Json:
    recent = campaign.rows(
        "SELECT item, label, spans, note FROM responses WHERE person = ? "
        "ORDER BY at DESC, id DESC LIMIT ?",
        *(person.id, RECENT),
    )
    hand = queue.deal(campaign, person)
    return {
        "hand": [_card(item) for item in hand],
        "recent": [
            {
                "card": _card(campaign.item(number)),
                "label": label,
                "offsets": Answer(label, spans).offsets or None,
                "note": note,
            }
            for number, label, spans, note in recent
        ],
        "done": campaign.value(
            "SELECT (SELECT count(*) FROM responses WHERE person = ?) "
            "- (SELECT count(*) FROM responses WHERE person = ? AND label IS NULL)",
            *(person.id, person.id),
        ),
        "skipped": 0 if hand else len(votes.skipped(campaign, person)),
    }


def _study_work(study: Study, person: Person) -> Json:
    hand = study.questions(person, answered=False, count=queue.HAND)
    recent = study.questions(person, answered=True, count=RECENT)
    episodes, questions = study.size()
    return {
        "hand": [_question(question) for question in hand],
        "recent": [
            {"card": _question(question), "label": str((question.choice or 0) + 1)}
            for question in recent
        ],
        "done": study.answer_count(person),
        "total": questions,
        "episodes": episodes,
        "support": {
            str(episode): [list(map(_sentence, shots)) for shots in study.support(episode)]
            for episode in {question.episode for question in hand + recent}
        },
    }


def _card(item: Item) -> Json:
    return _sentence(item.candidate) | {"item": item.number, "group": item.group.name}


def _question(question: Question) -> Json:
    return _sentence(question.instance) | {"item": question.number, "episode": question.episode}


def _sentence(instance: Instance) -> Json:
    offsets = [offset for span in instance.spans.values() for offset in (span.start, span.end)]
    return {"text": instance.text, "offsets": offsets}
