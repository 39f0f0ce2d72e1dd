"""Made-up candidates, and short ways to drive a campaign."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tinyrel.campaign.people import find_person
from tinyrel.campaign.queue import deal
from tinyrel.campaign.votes import cast_vote
from tinyrel.instance import Instance, Span
from tinyrel.schema import Schema

FORMAT_1 = Path(__file__).parent / "format_1"
NAMES = list("abcde")
POS, NEG, FORBID, PREVENT, NA = (
    f"DISEASE-{name}-FOOD" for name in ("POS", "NEG", "NO", "PREVENT", "NA")
)
CAUSE, IS, NA_DD = (f"DISEASE-{name}-DISEASE" for name in ("CAUSE", "IS", "NA"))
HAS, NA_DS = "DISEASE-HAS-SYMPTOM", "DISEASE-NA-SYMPTOM"


def candidate(number, group="D-F", label=None):
    """Its head is at 0-2 and its tail at 8-10."""
    return Instance(
        id=f"c{number}",
        text=f"贫血的人可以多吃菠菜，第{number}句。",
        head=Span(0, 2, "贫血"),
        tail=Span(8, 10, "菠菜"),
        group=group,
        label=label,
    )


def candidates(count, group="D-F", label=None, start=0):
    return [candidate(number, group, label) for number in range(start, start + count)]


def hand(campaign, name, **options):
    return [item.candidate.id for item in deal(campaign, find_person(campaign, name), **options)]


def vote(campaign, name, key, label, **details):
    cast_vote(campaign, find_person(campaign, name), campaign.number_of(key), label, **details)


def vote_in_turn(campaign, key, *labels):
    for name, label in zip(NAMES, labels, strict=False):
        vote(campaign, name, key, label)


PHRASES = {POS: "可以多吃", NEG: "应当少吃", FORBID: "绝对禁食", "reject": "点击广告"}


def telling(**counts):
    """Labelled instances whose words give the label away: `telling(POS=9)` gives nine of POS."""
    labels = {"POS": POS, "NEG": NEG, "FORBID": FORBID, "REJECT": "reject"}
    wanted = [labels[name] for name, count in counts.items() for _ in range(count)]
    return [
        Instance(
            id=f"c{number}",
            text=f"{(head := chr(0x4E00 + number) + '病')}的人{PHRASES[label]}菠菜，第{number}句。",
            head=Span(0, 2, head),
            tail=Span(8, 10, "菠菜"),
            group="D-F",
            label=label,
        )
        for number, label in enumerate(wanted)
    ]


def decide(campaign, instances):
    """Three annotators give each instance its own label."""
    with campaign.writing():
        for instance in instances:
            vote_in_turn(campaign, instance.id, *[instance.label] * 3)


def write_format_1(kind, folder):
    """A campaign or study as the first release stored it."""
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(kind.file_in(folder))) as sql:
        sql.executescript((FORMAT_1 / f"{kind.KIND}.sql").read_text("utf-8"))
    return folder


INCIDENTS = Schema.model_validate(
    {"events": [{"name": "Attack", "title": "attack"}, {"name": "Arrest"}]}
)


def event(number, label=None):
    """Its trigger is `opened` at 7-13, which should be `opened fire` at 7-18, or `held` at 7-11."""
    word, rest = ("held", "a suspect") if label == "Arrest" else ("opened", "fire")
    trigger = Span(7, 7 + len(word), word)
    text = f"Police {word} {rest} on day {number}."
    return Instance(id=f"e{number}", text=text, trigger=trigger, label=label)
