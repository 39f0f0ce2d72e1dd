"""Progress, agreement and each annotator's figures, recounted from the votes."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from tinyrel.campaign.agreement import (
    Agreement,
    Numbers,
    agreement,
    disagreeing_pairs,
    peers_and_allies,
    sharing,
)
from tinyrel.campaign.consensus import REJECT
from tinyrel.campaign.people import everyone
from tinyrel.campaign.store import Campaign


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
class Status:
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
    agreement: Agreement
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


def campaign_status(campaign: Campaign) -> Status:
    with campaign.reading():
        tallies = campaign.rows(
            "SELECT state, grp, label, sampled, count(*), json_group_array(id) FROM items "
            "GROUP BY 1, 2, 3, 4"
        )
        used = {row[1] for row in tallies}
        classes = {
            g.name: {label.name: 0 for label in g.labels}
            for g in campaign.schema.groups
            if g.name in used
        }
        groups = list(classes)
        size = 1 + sum(row[4] for row in tallies)
        # By item number. Gold checks keep the group -1.
        group_of, is_sampled = np.full(size, -1), np.zeros(size, dtype=bool)
        states: Counter[str] = Counter()
        still_open = dict.fromkeys(groups, 0)
        for state, group, label, sampled, count, numbers in tallies:
            states[state] += count
            if state != "gold":
                numbers = orjson.loads(numbers)
                group_of[numbers], is_sampled[numbers] = groups.index(group), sampled
            if state == "accepted":
                classes[group][label] += count
            elif state == "open":
                still_open[group] += count
        votes = _load_votes(campaign)
        annotators = _annotators(campaign, votes)
        target = campaign.settings.target

    # Stopping early gives easy items fewer votes. If all have equally many, none was cut short.
    unbiased = is_sampled[votes.item] | (len(np.unique(sharing(votes.item))) == 1)
    in_group = {name: group_of[votes.item] == index for index, name in enumerate(groups)}
    confusions = [
        Confusion(name, votes.labels[first], votes.labels[second], pairs)
        for name, chosen in in_group.items()
        for first, second, pairs in disagreeing_pairs(votes.item[chosen], votes.label[chosen])
    ]
    return Status(
        accepted=states["accepted"],
        rejected=states["rejected"],
        unresolved=states["unresolved"],
        open=states["open"],
        adjudicated=states["adjudicated"],
        votes=len(votes.item),
        gold=states["gold"],
        target=target,
        classes=classes,
        open_by_group=still_open,
        agreement=agreement(votes.item[unbiased], votes.answer[unbiased]),
        agreement_by_group={
            name: agreement(votes.item[unbiased & chosen], votes.answer[unbiased & chosen])
            for name, chosen in in_group.items()
        },
        annotators=annotators,
        confusions=sorted(confusions, key=lambda confusion: -confusion.pairs),
    )


def _load_votes(campaign: Campaign) -> _Votes:
    # Whole columns as JSON cross from SQLite to Python several times faster than rows do.
    [columns] = campaign.rows(
        "SELECT json_group_array(item), json_group_array(person), "
        "json_group_array(spans || '|' || label), "
        "json_group_array(coalesce(CAST(seconds * 1000 AS INTEGER), -1)) "
        "FROM votes WHERE item NOT IN (SELECT id FROM items WHERE state = 'gold')"
    )
    items, people, answers, milliseconds = map(orjson.loads, columns)
    codes = {answer: code for code, answer in enumerate(dict.fromkeys(answers))}
    names = [label.name for group in campaign.schema.groups for label in group.labels]
    labels = {name: code for code, name in enumerate(dict.fromkeys([*names, REJECT]))}
    label_of = _numbers([labels[answer.partition("|")[2]] for answer in codes])
    coded = _numbers(list(map(codes.__getitem__, answers)))
    seconds = _numbers(milliseconds) / 1000
    return _Votes(_numbers(items), _numbers(people), coded, label_of[coded], seconds, list(labels))


def _numbers(values: list[Any]) -> Numbers:
    return np.array(values, dtype=np.int64)


def _annotators(campaign: Campaign, votes: _Votes) -> list[AnnotatorStatus]:
    peers, allies = peers_and_allies(votes.item, votes.answer)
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
