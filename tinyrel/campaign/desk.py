"""The whole exchange with a browser: it delivers events, and is told what to show next.

Nothing else about a campaign or a study reaches an annotator or a participant: no ids, no one
else's votes, no outcomes and no answers.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from tinyrel.campaign import adjudication, queue, votes
from tinyrel.campaign.consensus import Answer, Offsets
from tinyrel.campaign.people import Person, mark_briefed
from tinyrel.campaign.store import Campaign, Item
from tinyrel.campaign.study import Question, Study
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.settings import validation_causes

RECENT = 10
_DISPUTES_AT_ONCE = 100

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
        if isinstance(store, Study):
            work = _study_work(store, person)
        else:
            work = _lead_work(store) if person.lead else _annotator_work(store, person)
    return work | {"refused": refused}


def briefing(store: Campaign | Study, person: Person) -> Json:
    """What a page needs once: who this is, and for a campaign its labels and guide."""
    common = {
        "kind": store.KIND,
        "lead": person.lead,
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
        "groups": {
            group.name: group.model_dump()
            | {"directed": [label.name for label in group.labels if label.directed]}
            for group in schema.groups
        },
        "guidelines": guide.guidelines.model_dump(),
        "practice": [
            _sentence(exercise.candidate)
            | exercise.model_dump(include={"group", "label", "swap", "why"})
            for exercise in guide.practice
        ],
        "noteLength": votes.MAX_NOTE_LENGTH,
    }


def _apply(store: Campaign | Study, person: Person, event: Event) -> None:
    match store, event.kind:
        case _, "briefed":
            mark_briefed(store, person)
        case Study() as study, "undo":
            study.retract(person, event.item)
        case Study() as study, "vote" if event.label.isdecimal() and len(event.label) < 3:
            study.answer(person, event.item, int(event.label) - 1, event.seconds)
        case Campaign() as campaign, "undo" if person.lead:
            adjudication.unsettle(campaign, person, event.item)
        case Campaign() as campaign, "vote" if person.lead:
            adjudication.settle(campaign, person, event.item, event.label, event.offsets)
        case Campaign() as campaign, "undo":
            votes.retract(campaign, person, event.item)
        case Campaign() as campaign, "revisit":
            for number in votes.skipped(campaign, person):
                votes.retract(campaign, person, number)
        case Campaign() as campaign, "vote" | "skip":
            votes.cast_vote(
                campaign,
                person,
                event.item,
                event.label if event.kind == "vote" else None,
                offsets=event.offsets,
                note=event.note,
                seconds=event.seconds,
            )
        case _:
            raise TinyrelError("a study takes only the number of a class")


def _annotator_work(campaign: Campaign, person: Person) -> Json:
    hand = queue.deal(campaign, person)
    return {
        "hand": [_card(item) for item in hand],
        "recent": [
            {"card": _card(campaign.item(number)), "note": note} | _answer(answer)
            for number, answer, note in votes.latest(campaign, person, RECENT)
        ],
        "done": votes.vote_count(campaign, person),
        "skipped": 0 if hand else len(votes.skipped(campaign, person)),
    }


def _lead_work(campaign: Campaign) -> Json:
    def with_votes(number: int) -> Json:
        responses = [
            {"name": response.annotator, "note": response.note} | _answer(response.answer)
            for response in adjudication.responses_to(campaign, number)
        ]
        return _card(campaign.item(number)) | {"responses": responses}

    disputes, rulings = adjudication.disputes(campaign), adjudication.rulings(campaign)
    return {
        "hand": [with_votes(number) for number in disputes[:_DISPUTES_AT_ONCE]],
        "recent": [
            {"card": with_votes(number)} | _answer(answer) for number, answer in rulings[:RECENT]
        ],
        "done": len(rulings),
        "total": len(rulings) + len(disputes),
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


def _answer(answer: Answer | None) -> Json:
    return {"label": answer and answer.label, "offsets": (answer and answer.offsets) or None}


def _question(question: Question) -> Json:
    return _sentence(question.instance) | {"item": question.number, "episode": question.episode}


def _sentence(instance: Instance) -> Json:
    offsets = [offset for span in instance.spans.values() for offset in (span.start, span.end)]
    return {"text": instance.text, "offsets": offsets}
