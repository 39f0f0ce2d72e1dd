"""Made-up candidates, and short ways to drive a campaign."""

from tinyrel.campaign.people import find_person
from tinyrel.campaign.votes import cast_vote
from tinyrel.instance import Instance, Span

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


def vote(campaign, name, key, label, **details):
    cast_vote(campaign, find_person(campaign, name), campaign.number_of(key), label, **details)


def vote_in_turn(campaign, key, *labels):
    for name, label in zip(NAMES, labels, strict=False):
        vote(campaign, name, key, label)
