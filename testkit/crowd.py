"""Many processes voting on one campaign at once, and a recount that shares no code with it."""

import multiprocessing
import random
from collections import Counter

from tinyrel.campaign.people import everyone
from tinyrel.campaign.queue import deal
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import cast_vote


def vote_at_once(folder, votes_each):
    """One process for each annotator. Returns every (item, person, label) that they cast."""
    with Campaign(folder) as campaign:
        team = [person for person in everyone(campaign) if not person.lead]
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(len(team)) as pool:
        gate = manager.Barrier(len(team))
        jobs = [(folder, person, votes_each, gate) for person in team]
        return [vote for votes in pool.starmap(_work, jobs, chunksize=1) for vote in votes]


def _work(folder, person, count, gate):
    rng, cast = random.Random(person.id), []
    with Campaign(folder) as campaign:
        gate.wait()
        while len(cast) < count and (hand := deal(campaign, person)):
            labels = [label.name for label in hand[0].group.labels]
            label = rng.choice([labels[0], labels[0], *labels[:3], "reject", "reject"])
            cast_vote(campaign, person, hand[0].number, label)
            cast.append((hand[0].number, person.id, label))
    return cast


def faults(folder, cast):
    """How many votes are lost, doubled or altered, and how many items have the wrong outcome."""
    with Campaign(folder) as campaign:
        stored = campaign.rows("SELECT item, person, label FROM votes ORDER BY id")
        outcomes = {row[0]: row[1:] for row in campaign.rows("SELECT id, state, label FROM items")}
    ballots = {item: [] for item in outcomes}
    for item, _, label in stored:
        ballots[item].append(label)
    astray = (Counter(cast) - Counter(stored)) + (Counter(stored) - Counter(cast))
    return astray.total(), sum(outcomes[item] != _recount(ballots[item]) for item in outcomes)


def _recount(labels):
    labels = labels[:5]
    for label in labels:
        if labels.count(label) >= 3:
            return "rejected" if label == "reject" else "accepted", label
    best = max(map(labels.count, labels), default=0)
    return "open" if best + 5 - len(labels) >= 3 else "unresolved", None
