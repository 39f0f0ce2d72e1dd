"""How common each option is among the queries, which a support set need not reflect.

The estimate is by expectation maximisation (Saerens et al., 2002), held back by a prior, since a
classifier that has seen few examples would otherwise take its own errors for a shift.
"""

import torch
from torch import Tensor

from tinyrel.models.classifier.head import Head
from tinyrel.models.classifier.menu import Menu, normalised

_ROUNDS = 15
_EXTRA_EXAMPLES = 4.0
# A balanced or steered support set has few examples that state no fact, and a corpus has many.
_LEAST_NOTHING = 0.25
# What the prior weighs, where all the queries together weigh 1. Then the number of examples that
# raises it by 1, and the number of queries that does.
_PRIOR_WEIGHT, _FEW_EXAMPLES, _FEW_QUERIES = 0.25, 25, 10


def support_shares(head: Head, menu: Menu) -> Tensor:
    """[groups, options]: the first guess. A group that the head knows nothing of has zeros."""
    directions = torch.where(menu.has_mirror, 2, 1)
    extra = _EXTRA_EXAMPLES / directions * head.knows
    return normalised(head.counts + extra)


def query_shares(head: Head, menu: Menu, likelihoods: Tensor, groups: Tensor) -> Tensor:
    """[groups, options]: the support set's, with more or less for stating no fact.

    That share moves in all groups at once. With a few hundred examples, fitting each group or each
    label by itself did worse than not fitting it.
    """
    shares = support_shares(head, menu)
    is_known = likelihoods.isfinite().any(1)
    likelihoods, groups = likelihoods[is_known], groups[is_known]

    def share_of_nothing(probabilities: Tensor) -> Tensor:
        return menu.nothing(probabilities, groups).mean()

    if not 0 < (first := share_of_nothing(shares[groups])) < 1:
        return shares
    prior = first.clamp(min=_LEAST_NOTHING)
    weight = _PRIOR_WEIGHT + _FEW_EXAMPLES / head.counts.sum() + _FEW_QUERIES / len(groups)
    for _ in range(_ROUNDS):
        found = share_of_nothing((likelihoods + shares.log()[groups]).softmax(1))
        wanted = (found + weight * prior) / (1 + weight)
        step = wanted.logit(1e-4) - share_of_nothing(shares[groups]).logit(1e-4)
        shares = normalised(shares * torch.where(menu.is_nothing, step.exp(), 1))
    return shares
