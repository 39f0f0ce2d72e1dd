"""What each selection saves, and what it costs: python -m benchmarks.steering POOL

POOL is a SOURCE of labelled relations. Five simulated annotators vote through a real campaign until
every class with twice the target in the pool is full. Then a model is tested on what they accepted.
"""

import argparse
import random
from collections import Counter, defaultdict
from dataclasses import replace
from statistics import mean, stdev

import numpy as np

from benchmarks.simulated_team import (
    Result,
    even_annotator,
    one_group,
    simulate,
    struggling_annotator,
)
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.episodes import sample_episodes
from tinyrel.instance import Instance
from tinyrel.models.benchmark.evaluator import predict_cells
from tinyrel.models.common.devices import choose_device
from tinyrel.models.common.traits import traits_of
from tinyrel.models.presets import resolve
from tinyrel.models.training.fitting import build_model
from tinyrel.schema import REJECT
from tinyrel.sources import load_source

EVERY_VOTE, RANDOM = "every-vote", "random"
CAMPAIGNS = {
    EVERY_VOTE: {"selection": "random", "full_share": 1},
    RANDOM: {"selection": "random"},
    "screened": {"selection": "screened"},
    "greedy": {"selection": "greedy"},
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


def balanced(result: Result, target: int, seed: int) -> list[Instance]:
    """The target's worth of each full class, drawn at random from its accepted instances.

    Each instance has the same lot in all campaigns of one seed, so that the draws differ only as
    far as the campaigns do.
    """
    members = defaultdict(list)
    for instance in sorted(result.accepted, key=lambda i: random.Random(f"{seed} {i.id}").random()):
        members[instance.label].append(instance)
    return [instance for label in result.classes for instance in members[label][:target]]


def few_shot_accuracy(instances: list[Instance], encoder: str | None) -> float:
    """Of ridge with no training, in 5-shot episodes of all the classes."""
    episodes = sample_episodes(instances, shots=5, count=500)
    config = resolve("fast", {"encoder": encoder}, traits_of([load_source(instances)]))
    [predicted] = predict_cells(build_model(config, choose_device(None)), instances, [episodes])
    return float(np.mean(predicted == episodes.targets))


def report_votes(name: str, results: dict[str, list[Result]]) -> None:
    runs = results[name]
    votes = [result.votes for result in runs]
    share = mean(votes) / mean(result.votes for result in results[EVERY_VOTE])
    accepted = [instance for result in runs for instance in result.accepted]
    wrong = len(accepted) - sum(result.right for result in runs)
    chosen = Counter(instance.extra["chosen_by"] for instance in accepted)
    print(
        f"{name}: {mean(votes):,.0f} votes ({share:.0%}), by seed {votes}; "
        f"{wrong} of {len(accepted):,} labels wrong; "
        f"{mean(result.rejected for result in runs):.0f} rejected; chosen by {dict(chosen)}",
        flush=True,
    )


def report_ease(sets: dict[str, list[list[Instance]]], encoder: str | None) -> None:
    """Each campaign's accuracy, and its distance from the random campaign of the same seed."""
    accuracies = {}
    for name, by_seed in sets.items():
        accuracies[name] = [100 * few_shot_accuracy(one, encoder) for one in by_seed]
        line = f"{name}, 5 shots, {encoder or 'pretrained'}: {mean(accuracies[name]):.1f}%"
        line += f" ({', '.join(f'{accuracy:.1f}' for accuracy in accuracies[name])})"
        if name != RANDOM and len(by_seed) > 1:
            gaps = np.subtract(accuracies[name], accuracies[RANDOM]).tolist()
            error = stdev(gaps) / len(gaps) ** 0.5
            line += f"; {mean(gaps):+.1f} points from random, standard error {error:.1f}"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool")
    parser.add_argument("--target", type=int, default=50)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--pretrained-seeds", type=int, default=5, help="how many BERT scores")
    parser.add_argument("--rejects", action="store_true", help="add unrelated pairs to the pool")
    parser.add_argument("--hard", action="store_true", help="annotators err where a model does")
    parser.add_argument("--no-greedy", action="store_true", help="leave the slowest campaign out")
    options = parser.parse_args()
    instances = load_source(options.pool).instances
    if options.rejects:
        instances += unrelated_pairs(instances)
    pool, schema = one_group(instances)
    print(f"{len(pool):,} candidates: {dict(Counter(i.label for i in pool).most_common())}")
    annotator = struggling_annotator(pool, schema) if options.hard else even_annotator(schema)

    results: dict[str, list[Result]] = {}
    for name, changes in CAMPAIGNS.items():
        if name == "greedy" and options.no_greedy:
            continue
        settings = CampaignSettings(target=options.target, **changes)
        results[name] = [
            simulate(pool, schema, settings, annotator, seed) for seed in range(options.seeds)
        ]
        report_votes(name, results)
    sets = {
        name: [balanced(result, options.target, seed) for seed, result in enumerate(runs)]
        for name, runs in results.items()
        if name != EVERY_VOTE
    }
    report_ease(sets, "ngrams")
    if options.pretrained_seeds:
        report_ease({name: own[: options.pretrained_seeds] for name, own in sets.items()}, None)


if __name__ == "__main__":
    main()
