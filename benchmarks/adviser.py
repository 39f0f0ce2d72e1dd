"""The adviser's model: python -m benchmarks.adviser POOL

POOL is a SOURCE of labelled relations. This compares models as finders of each class, counts the
planted mistakes that the doubts find, and times rounds and votes on a large campaign.
"""

import argparse
import multiprocessing
import random
import resource
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import numpy as np

from benchmarks.campaign import TEAM, spread
from benchmarks.simulated_team import one_group
from tinyrel.annotate_app.assistant import Assistant
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.desk import Envelope, sync
from tinyrel.campaign.people import find_person
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.steering import follow
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import cast_vote
from tinyrel.cli.served_models import served_models
from tinyrel.instance import Instance
from tinyrel.models.adviser import Adviser
from tinyrel.models.adviser.sparse_ridge import SparseRidge, sparse_features
from tinyrel.schema import Schema
from tinyrel.sources import load_source

Scorer = Callable[[list[Instance]], np.ndarray]


def sparse_ridge(support: list[Instance], labels: list[str]) -> Scorer:
    targets = np.array([[i.label == label for label in labels] for i in support], np.float32)
    model = SparseRidge.fit(sparse_features(support), targets)
    return lambda queries: model.probabilities(sparse_features(queries))


def classifier(encoder: str | None, support: list[Instance], labels: list[str]) -> Scorer:
    from tinyrel.models.classifier import Classifier

    model = Classifier(support, encoder=encoder)
    return lambda queries: np.array(
        [[found.scores[label] for label in labels] for found in model.predict(queries)]
    )


def average_precision(scores: np.ndarray, relevant: np.ndarray) -> float:
    hits = relevant[np.argsort(-scores)]
    return float((hits.cumsum() / np.arange(1, len(hits) + 1))[hits].mean())


def compare_models(pool: list[Instance], pretrained: bool) -> None:
    support, queries = pool[:300], pool[300:1100]
    labels, truths = sorted({i.label for i in support}), np.array([i.label for i in queries])
    models = {"sparse ridge": sparse_ridge, "Classifier, ngrams": partial(classifier, "ngrams")}
    if pretrained:
        models["Classifier, BERT"] = partial(classifier, None)
    for name, fit in models.items():
        score, started = fit(support, labels), time.process_time()
        scores, seconds = score(queries), time.process_time() - started
        precisions = [
            average_precision(scores[:, at], truths == label)
            for at, label in enumerate(labels)
            if label in truths
        ]
        print(
            f"{name}: mean average precision {np.mean(precisions):.1%}, "
            f"{len(queries) / seconds:,.0f} sentences a second",
            flush=True,
        )


def start(folder: Path, pool: list[Instance], schema: Schema, accepted: list[Instance]) -> None:
    create_campaign(folder, pool, TEAM, schema=schema, settings=CampaignSettings(steer=True))
    with Campaign(folder) as campaign, campaign.writing():
        for person in [find_person(campaign, name) for name in TEAM[: schema.quorum.agree]]:
            for instance in accepted:
                cast_vote(campaign, person, campaign.number_of(instance.id), instance.label)


def planted_mistakes(scratch: Path, pool: list[Instance], schema: Schema, seeds: int = 5) -> None:
    """The whole team gives one item in twenty another label, drawn at random."""
    labels, found, first_ten, listed = [x.name for x in schema.groups[0].labels], 0, 0, 0
    for seed in range(seeds):
        rng = random.Random(seed)
        items = rng.sample(pool, 1000)
        items[:50] = [
            replace(i, label=rng.choice([x for x in labels if x != i.label])) for i in items[:50]
        ]
        start(folder := scratch / f"mistakes{seed}", items, schema, items)
        with Campaign(folder) as campaign:
            hits = [doubt.item <= 50 for doubt in Adviser().advise(campaign).doubts]
        found, first_ten, listed = found + sum(hits), first_ten + sum(hits[:10]), listed + len(hits)
    print(
        f"50 mistakes in 1,000 items: {listed / seeds:.0f} doubts hold {found / seeds:.1f}, "
        f"and the first ten {first_ten / seeds:.1f}"
    )


def time_rounds(folder: Path) -> None:
    adviser = Adviser()
    with Campaign(folder) as campaign:
        for name in ("first round", "later round"):
            started = time.process_time()
            advice = adviser.advise(campaign)
            print(f"  {name}: {time.process_time() - started:.1f} s")
            started = time.perf_counter()
            follow(campaign, advice)
            print(f"    then the lock is held for {1000 * (time.perf_counter() - started):.0f} ms")
            for number, _ in advice.picks:
                cast_vote(campaign, find_person(campaign, TEAM[0]), number, "reject")
    print(f"  peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def large_campaigns(scratch: Path, pool: list[Instance], schema: Schema, count: int) -> None:
    many = [replace(i, id=str(n)) for n, i in enumerate(islice(cycle(pool), count))]
    for accepted in (count // 100, count // 2):
        print(f"{count:,} candidates, {accepted:,} accepted", flush=True)
        start(folder := scratch / f"large{accepted}", many, schema, many[:accepted])
        # A child of the fork server inherits none of this process's memory.
        process = multiprocessing.get_context("forkserver").Process(
            target=time_rounds, args=[folder]
        )
        process.start()
        process.join()
    votes_beside_the_adviser(scratch / f"large{count // 100}", {i.id: i.label for i in many})


def votes_beside_the_adviser(folder: Path, truths: dict[str, str], spell: float = 20) -> None:
    """Twenty votes a second, in spells with and without it. Each time it starts from nothing."""
    times: dict[bool, list[float]] = {False: [], True: []}
    with Campaign(folder) as campaign:
        people = [find_person(campaign, name) for name in TEAM]
        hands = {person: sync(campaign, person, [])["hand"] for person in people}
        team = cycle(people)
        for advised in (False, True, False, True):
            with Assistant(served_models(), [folder] if advised else []) as assistant:
                until = time.monotonic() + spell
                while time.monotonic() < until:
                    person = next(team)
                    number = hands[person][0]["item"]
                    label = truths[campaign.item(number).candidate.id]
                    vote = Envelope(id=uuid4().hex, kind="vote", item=number, label=label)
                    started = time.perf_counter()
                    hands[person] = sync(campaign, person, [vote])["hand"]
                    times[advised].append(1000 * (time.perf_counter() - started))
                    time.sleep(0.05)
                # Waits for the round under way, which would otherwise run into the next spell.
                assistant.advise()
    for advised, milliseconds in times.items():
        print(f"saving a vote {'with' if advised else 'without'} it: {spread(milliseconds)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool")
    parser.add_argument("--candidates", type=int, default=100_000)
    parser.add_argument("--no-pretrained", action="store_true", help="leave BERT out")
    options = parser.parse_args()
    pool, schema = one_group(load_source(options.pool).instances)
    random.Random(0).shuffle(pool)
    with TemporaryDirectory() as scratch:
        planted_mistakes(Path(scratch), pool, schema)
        large_campaigns(Path(scratch), pool, schema, options.candidates)
    compare_models(pool, not options.no_pretrained)


if __name__ == "__main__":
    main()
