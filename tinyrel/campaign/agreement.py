"""Agreement statistics over votes that are held as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Agreement:
    """A coefficient is None where no item has two votes, or all votes are alike."""

    items: int
    kappa: float | None
    alpha: float | None


def peers_and_allies(items: Numbers, answers: Numbers) -> tuple[Numbers, Numbers]:
    """For each vote, the other votes on its item, and those among them that agree with it."""
    # A camp is the votes for one answer on one item. Each camp gets a number of its own.
    camps = items * (answers.max(initial=0) + 1) + answers
    _, camp, sizes = np.unique(camps, return_inverse=True, return_counts=True)
    return np.bincount(items)[items] - 1, sizes[camp] - 1


def agreement(answers: Numbers, peers: Numbers, allies: Numbers) -> Agreement:
    """Fleiss' kappa and nominal Krippendorff's alpha, from `peers_and_allies`.

    Items with one vote are left out. Where items have unequal numbers of votes, kappa weighs each
    item equally and alpha each vote.
    """
    answers, allies, peers = (column[peers > 0] for column in (answers, allies, peers))
    if not len(answers):
        return Agreement(0, None, None)
    # The weights of an item's votes add up to 1.
    weights = 1 / (peers + 1)
    count, votes = round(weights.sum()), len(answers)
    totals = np.bincount(answers)
    if totals.max() == votes:
        return Agreement(count, None, None)
    observed = allies / peers
    chance = ((np.bincount(answers, weights) / count) ** 2).sum()
    kappa = (observed @ weights / count - chance) / (1 - chance)
    chance = (totals * (totals - 1)).sum() / (votes * (votes - 1))
    alpha = (observed.mean() - chance) / (1 - chance)
    return Agreement(count, float(kappa), float(alpha))


def disagreeing_pairs(items: Numbers, labels: Numbers) -> list[tuple[int, int, int]]:
    """Two labels and how many pairs of votes split between them, most frequent first."""
    size = labels.max(initial=0) + 1
    # Sorted by item and then label, any two votes on one item are a few places apart.
    items, labels = np.divmod(np.sort(items * size + labels), size)
    found = [np.empty(0, dtype=np.int64)]
    for gap in range(1, np.bincount(items).max(initial=0)):
        split = (items[gap:] == items[:-gap]) & (labels[gap:] != labels[:-gap])
        found.append(labels[:-gap][split] * size + labels[gap:][split])
    pairs, counts = np.unique(np.concatenate(found), return_counts=True)
    return [
        (int(pairs[n] // size), int(pairs[n] % size), int(counts[n]))
        for n in np.argsort(-counts, kind="stable")
    ]
