"""The Classifier's accuracy and calibration with no training, on even and uneven support sets.

python -m benchmarks.classifier SOURCE [--trials N]

Each trial draws up to six classes of one group. ECE is the expected calibration error, in 10 bins.
"""

import argparse

import numpy as np
import torch

from tinyrel.episodes import members_by_label
from tinyrel.models.benchmark.folds import by_group
from tinyrel.models.classifier import Classifier
from tinyrel.models.classifier.head import LinearHead
from tinyrel.sources import load_source

SUPPORT_SIZES = {"1 a class": [1], "5 a class": [5], "15 a class": [15], "1, 5 or 20": [1, 20, 5]}
QUERIES = 10


def trial(classifier, vectors, pools, sizes, rng):
    """Each query's best score, and whether it was right."""
    drawn = [rng.permutation(pools[n]) for n in rng.permutation(len(pools))[:6]]
    support = [rows[QUERIES:][: sizes[n % len(sizes)]] for n, rows in enumerate(drawn)]
    labels = [str(n) for n, rows in enumerate(support) for _ in rows]
    head = LinearHead.fit(classifier.ridge, vectors[np.concatenate(support)], labels)
    queries = np.concatenate([rows[:QUERIES] for rows in drawn])
    best, chosen = head.probabilities(vectors[queries]).max(1)
    return torch.stack([best, chosen == torch.arange(len(drawn)).repeat_interleave(QUERIES)], 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--trials", type=int, default=60)
    arguments = parser.parse_args()
    groups = list(by_group(load_source(arguments.source)).values())
    classifiers = [Classifier(instances) for instances in groups]
    for name, sizes in SUPPORT_SIZES.items():
        rng, outcomes = np.random.default_rng(0), []
        for classifier in classifiers:
            pools = list(members_by_label(classifier.support).values())
            vectors = classifier.support_vectors
            count = arguments.trials // len(groups)
            outcomes += [trial(classifier, vectors, pools, sizes, rng) for _ in range(count)]
        best, right = torch.cat(outcomes).numpy().T
        error = np.abs(np.bincount((best * 10).astype(int).clip(max=9), best - right)).sum()
        print(
            f"{name}: accuracy {right.mean():.1%}, mean score {best.mean():.1%}, "
            f"ECE {error / len(best):.1%}"
        )


if __name__ == "__main__":
    main()
