"""Progress, agreement and each annotator's figures, recounted from the votes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tinyrel.campaign.agreement import (
    Agreement,
    Numbers,
    agreement,
    disagreeing_pairs,
    peers_and_allies,
)
from tinyrel.campaign.people import everyone
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import IMPORTED
from tinyrel.schema import REJECT

_GOLD = "SELECT id FROM items WHERE state = 'gold'"

AgreementBasis = Literal["all", "share", "incomplete"]
"""The items on which agreement is measured.

- all: every voted item, since all have equally many votes.
- share: the random share that is asked about whatever its votes say.
- incomplete: that share, but some of it was voted on elsewhere and may have been stopped early.
  Only these figures can be biased.
"""


@dataclass(frozen=True)
class AnnotatorStatus:
    name: str
    simulated: bool
    votes: int
    agreement: float | None
    """The share of other people's votes on the same items that agree with theirs."""
    median_seconds: float | None
    gold_seen: int
    gold_right: int


@dataclass(frozen=True)
class Confusion:
    group: str
    first: str
    second: str
    pairs: int


@dataclass(frozen=True)
class Progress:
    """Counts leave out gold checks and the votes on them."""

    accepted: int
    rejected: int
    unresolved: int
    open: int
    adjudicated: int
    votes: int
    gold: int
    target: int
    classes: dict[str, dict[str, int]]
    """Accepted items by label, in each group that has candidates."""
    open_by_group: dict[str, int]
    picked_by_model: int
    """Accepted items that a model picked."""
    picked_at_random: int
    """Accepted items that were drawn at random, screened or not."""


@dataclass(frozen=True)
class Status(Progress):
    agreement: Agreement
    agreement_basis: AgreementBasis
    agreement_by_group: dict[str, Agreement]
    annotators: list[AnnotatorStatus]
    confusions: list[Confusion]


class _Votes(NamedTuple):
    """One entry a vote. `answer` numbers the distinct answers, and `label` indexes `labels`."""

    item: Numbers
    person: Numbers
    answer: Numbers
    label: Numbers
    seconds: NDArray[np.float64]
    labels: list[str]


def campaign_progress(campaign: Campaign) -> Progress:
    """The counts alone, which are much quicker to get than the whole status."""
    with campaign.reading():
        tallies = campaign.rows(
            "SELECT state, grp, label, count(*), sum(chosen = 'model'), "
            "sum(chosen IN ('random', 'screened')) FROM items GROUP BY 1, 2, 3"
        )
        votes = campaign.value(
            "SELECT (SELECT count(*) FROM responses) "
            "- (SELECT count(*) FROM responses WHERE label IS NULL) "
            f"- (SELECT count(*) FROM votes WHERE item IN ({_GOLD}))"
        )
    used = {row[1] for row in tallies}
    groups = [group for group in campaign.schema.groups if group.name in used]
    classes = {group.name: {label.name: 0 for label in group.labels} for group in groups}
    still_open = dict.fromkeys(classes, 0)
    states: Counter[str] = Counter()
    by_model = at_random = 0
    for state, group, label, count, picked, drawn in tallies:
        states[state] += count
        if state == "accepted":
            classes[group][label] = count
            by_model += picked
            at_random += drawn
        elif state == "open":
            still_open[group] = count
    return Progress(
        accepted=states["accepted"],
        rejected=states["rejected"],
        unresolved=states["unresolved"],
        open=states["open"],
        adjudicated=states["adjudicated"],
        votes=votes,
        gold=states["gold"],
        target=campaign.settings.target,
        classes=classes,
        open_by_group=still_open,
        picked_by_model=by_model,
        picked_at_random=at_random,
    )


def campaign_status(campaign: Campaign) -> Status:
    with campaign.reading():
        progress, votes = campaign_progress(campaign), _load_votes(campaign)
        peers, allies = peers_and_allies(votes.item, votes.answer)
        annotators = _annotators(campaign, votes, peers, allies)
        groups = list(progress.classes)
        size = 1 + (campaign.value("SELECT max(id) FROM items") or 0)
        group_of, is_sampled = np.zeros(size, dtype=int), np.zeros(size, dtype=bool)
        for group, sampled, numbers in campaign.rows(
            "SELECT grp, sampled, group_concat(id) FROM items GROUP BY state, grp, label, sampled"
        ):
            numbers = _parsed(numbers)
            group_of[numbers], is_sampled[numbers] = groups.index(group), sampled
        basis = _agreement_basis(campaign, peers)

    measured = np.full(len(peers), True) if basis == "all" else is_sampled[votes.item]
    group_of_vote = group_of[votes.item]
    in_group = {name: group_of_vote == index for index, name in enumerate(groups)}

    def agreement_among(chosen: NDArray[np.bool_]) -> Agreement:
        return agreement(votes.answer[chosen], peers[chosen], allies[chosen])

    confusions = [
        Confusion(name, votes.labels[first], votes.labels[second], pairs)
        for name, chosen in in_group.items()
        for first, second, pairs in disagreeing_pairs(votes.item[chosen], votes.label[chosen])
    ]
    return Status(
        **vars(progress),
        agreement=agreement_among(measured),
        agreement_basis=basis,
        agreement_by_group={
            name: agreement_among(measured & chosen) for name, chosen in in_group.items()
        },
        annotators=annotators,
        confusions=sorted(confusions, key=lambda confusion: -confusion.pairs),
    )


def _agreement_basis(campaign: Campaign, peers: Numbers) -> AgreementBasis:
    # Stopping early gives easy items fewer votes. If all have equally many, none was cut short.
    if (peers == peers[:1]).all():
        return "all"
    # The queue asks about its share whatever the votes say, but another tool need not have.
    cut_short = campaign.value(
        "SELECT 1 FROM history WHERE action = ? AND item IN "
        "(SELECT id FROM items INDEXED BY items_to_ask WHERE needed > 0 AND sampled) LIMIT 1",
        IMPORTED,
    )
    return "incomplete" if cut_short else "share"


def _load_votes(campaign: Campaign) -> _Votes:
    # Lists of numbers, read in the order of an index, cross from SQLite to NumPy many times
    # faster than rows do.
    rows = campaign.rows(
        "SELECT person, label, spans, count(*), group_concat(item), "
        "group_concat(coalesce(CAST(seconds * 1000 AS INTEGER), -1)) "
        f"FROM votes WHERE +item NOT IN ({_GOLD}) GROUP BY person, label, spans"
    )
    names = [label.name for group in campaign.schema.groups for label in group.labels]
    labels = _numbered([*names, REJECT])
    answers = _numbered(row[1:3] for row in rows)

    def repeated(values: Iterable[int]) -> Numbers:
        return np.fromiter(values, np.int64).repeat([row[3] for row in rows])

    return _Votes(
        item=_parsed(",".join(row[4] for row in rows)),
        person=repeated(row[0] for row in rows),
        answer=repeated(answers[row[1:3]] for row in rows),
        label=repeated(labels[row[1]] for row in rows),
        seconds=_parsed(",".join(row[5] for row in rows)) / 1000,
        labels=list(labels),
    )


def _numbered(values: Iterable[Any]) -> dict[Any, int]:
    return {value: number for number, value in enumerate(dict.fromkeys(values))}


def _parsed(numbers: str) -> Numbers:
    return np.fromstring(numbers, dtype=np.int64, sep=",")


def _annotators(
    campaign: Campaign, votes: _Votes, peers: Numbers, allies: Numbers
) -> list[AnnotatorStatus]:
    gold = {
        person: score
        for person, *score in campaign.rows(
            "SELECT person, count(*), sum(votes.label = items.label AND votes.spans = items.spans) "
            "FROM items CROSS JOIN votes ON item = items.id WHERE state = 'gold' GROUP BY person"
        )
    }
    found = []
    for person in everyone(campaign):
        if person.lead:
            continue
        own = votes.person == person.id
        pairs, timed = peers[own].sum(), votes.seconds[own & (votes.seconds >= 0)]
        found.append(
            AnnotatorStatus(
                person.name,
                person.simulated,
                int(own.sum()),
                float(allies[own].sum() / pairs) if pairs else None,
                float(np.median(timed)) if len(timed) else None,
                *gold.get(person.id, (0, 0)),
            )
        )
    return found
