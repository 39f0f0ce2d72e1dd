"""From the options' probabilities to scores in which each label has one direction."""

import math

import torch
from torch import Tensor

from tinyrel.models.classifier.menu import Menu, normalised

_USUAL_LIMIT = 1.0
_FEW_QUERIES = 20
_DOUBT = 0.4


def lean_towards_facts(menu: Menu, probabilities: Tensor, groups: Tensor) -> float:
    """What to take off the logits of the options that state no fact.

    Always choosing the likeliest option would choose a common one too often. With this lean, about
    as many queries get no fact as the probabilities add up to. It stops short of facts so
    unlikely that they would lower the expected F1.
    """
    scores = scores_of(menu, probabilities, groups, 0)
    fact = (scores * menu.is_fact[groups]).amax(1)
    nothing = (scores * menu.is_nothing[groups]).amax(1)
    # Among many facts, even the likeliest has a small share of their probability.
    limit = _USUAL_LIMIT + float(menu.is_fact[groups].sum(1).clamp(min=1).log().mean()) / 2
    margins = (nothing.log() - fact.log()).clamp(-2 * limit, 2 * limit)
    share_of_facts = (1 - menu.nothing(probabilities, groups).mean()).clamp(0, 1)
    share_of_facts = min(share_of_facts, _share_for_best_f1(fact, share_of_facts))
    lean = float(margins.quantile(share_of_facts).clamp(-_USUAL_LIMIT, limit))
    return lean * len(groups) / (len(groups) + _FEW_QUERIES)


def _share_for_best_f1(best_facts: Tensor, share_of_facts: Tensor) -> Tensor:
    """How many queries should get their best fact, given its probability for each."""
    kept = torch.arange(1, len(best_facts) + 1) / len(best_facts)
    correct = best_facts.sort(descending=True).values.cumsum(0) / len(best_facts)
    return kept[(correct / (kept + share_of_facts)).argmax()]


def scores_of(menu: Menu, probabilities: Tensor, groups: Tensor, lean: float) -> Tensor:
    """Each label keeps its likelier direction. If the other is the true one, the fact as written is
    false, so its probability goes to stating no fact."""
    other = probabilities.gather(1, menu.mirrors[groups])
    is_weaker = (probabilities < other) | ((probabilities == other) & menu.is_turned[groups])
    spare = (probabilities * is_weaker).sum(1, keepdim=True)
    nothing = menu.nothing(probabilities, groups)[:, None]
    for_nothing = probabilities * (1 + spare / nothing.clamp(min=1e-12)) * math.exp(-lean)
    for_facts = probabilities * ~is_weaker
    scores = torch.where(menu.is_nothing[groups], for_nothing, for_facts)
    return scores / scores.sum(1, keepdim=True)


def with_doubt(menu: Menu, scores: Tensor, groups: Tensor) -> Tensor:
    """A label that has no rival wins by default, which is no reason to be sure of it."""
    is_unopposed = ((scores > 0).sum(1) == 1) & (menu.nothing(scores, groups) == 0)
    doubt = _DOUBT * normalised(menu.is_nothing[groups] & is_unopposed[:, None])
    return scores * (1 - doubt.sum(1, keepdim=True)) + doubt
