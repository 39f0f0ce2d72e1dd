"""What steering saves, and what it costs: python -m benchmarks.steering POOL

POOL is a SOURCE of labelled relations. Five simulated annotators, each right nine times in ten,
vote through a real campaign until every class with twice the target in the pool is full.
"""

import argparse
import random
from collections import Counter, defaultdict
from dataclasses import replace
from statistics import mean

import numpy as np

from benchmarks.simulated_team import Result, simulate
from tinyrel.campaign.consensus import REJECT
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.episodes import sample_episodes
from tinyrel.instance import Instance
from tinyrel.models.benchmark import predict_episodes
from tinyrel.sources import load_source

BASELINE, STEERED = "random order, five votes each", "steered"
WAYS_TO_WORK = {
    BASELINE: {"steer": False, "full_share": 1},
    "random order, stopping early": {"steer": False},
    STEERED: {},
}


def unrelated_pairs(instances: list[Instance]) -> list[Instance]:
    """Candidates to reject: a head and a tail from one sentence that no label joins."""
    by_text = defaultdict(list)
    for instance in instances:
        by_text[instance.text].append(instance)
    pairs = []
    for related in by_text.values():
        joined = {frozenset((i.head, i.tail)) for i in related}
        crossed = dict.fromkeys((a.head, b.tail) for a in related for b in related)
        pairs += [
            replace(related[0], id="", head=head, tail=tail, label=REJECT)
            for head, tail in crossed
            if head != tail and frozenset((head, tail)) not in joined
        ]
    # A mention can be marked twice, with two types.
    related_ids = {instance.id for instance in instances}
    return list({pair.id: pair for pair in pairs if pair.id not in related_ids}.values())


def balanced(result: Result, target: int) -> list[Instance]:
    """The target's worth of each full class, drawn at random from its accepted instances."""
    rng, members = random.Random(0), defaultdict(list)
    for instance in result.accepted:
        members[instance.label].append(instance)
    return [i for own in members.values() if len(own) >= target for i in rng.sample(own, target)]


def few_shot_accuracy(instances: list[Instance], encoder: str | None) -> float:
    """Of ridge with no training, in 5-shot episodes of all the classes."""
    episodes = sample_episodes(instances, shots=5, count=500)
    settings = {"encoder": encoder} if encoder else {}
    predicted = predict_episodes(instances, instances[0].group, episodes, **settings)
    return float(np.mean(predicted == np.arange(predicted.shape[1])[:, None]))


def report_votes(results: dict[str, list[Result]]) -> None:
    baseline = mean(result.votes for result in results[BASELINE])
    for name, runs in results.items():
        votes = [result.votes for result in runs]
        accepted = [instance for result in runs for instance in result.accepted]
        wrong = len(accepted) - sum(result.right for result in runs)
        chosen = Counter(instance.extra["chosen_by"] for instance in accepted)
        print(
            f"{name}: {mean(votes):,.0f} votes ({mean(votes) / baseline:.0%}), by seed {votes}; "
            f"{wrong} of {len(accepted):,} labels wrong; "
            f"{mean(result.rejected for result in runs):.0f} rejected; chosen by {dict(chosen)}",
            flush=True,
        )


def report_ease(results: dict[str, list[Result]], target: int, pretrained_seeds: int) -> None:
    for name in (BASELINE, STEERED):
        sets = [balanced(result, target) for result in results[name]]
        pairs = mean(len({(i.head.text, i.tail.text) for i in one}) / len(one) for one in sets)
        print(f"{name}: {pairs:.1%} distinct pairs of names")
        for encoder, some in (("ngrams", sets), (None, sets[:pretrained_seeds])):
            if scores := [few_shot_accuracy(one, encoder) for one in some]:
                by_seed = ", ".join(f"{score:.1%}" for score in scores)
                print(f"  5 shots, {encoder or 'pretrained'}: {mean(scores):.1%} ({by_seed})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool")
    parser.add_argument("--target", type=int, default=50)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--pretrained-seeds", type=int, default=1, help="how many BERT scores")
    parser.add_argument("--rejects", action="store_true", help="add unrelated pairs to the pool")
    options = parser.parse_args()
    pool = load_source(options.pool).instances
    if options.rejects:
        pool += unrelated_pairs(pool)
    print(f"{len(pool):,} candidates: {dict(Counter(i.label for i in pool).most_common())}")
    results = {
        name: [
            simulate(pool, CampaignSettings(target=options.target, **changes), seed)
            for seed in range(options.seeds)
        ]
        for name, changes in WAYS_TO_WORK.items()
    }
    report_votes(results)
    report_ease(results, options.target, options.pretrained_seeds)


if __name__ == "__main__":
    main()
