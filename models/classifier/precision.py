"""The precision to expect at each confidence, from the examples that were held out."""

import torch

from tinyrel.evaluation.thresholds import Outcome, PrecisionTable
from tinyrel.models.classifier.cascade import Tested
from tinyrel.models.classifier.decision import scores_of
from tinyrel.models.classifier.menu import Menu
from tinyrel.selection import chosen_by

_PICKED = ("model", "lead")
_LEAST_CAUTION, _MOST_CAUTION = 0.5, 1.25


def expected_precision(
    menu: Menu, tested: Tested, lean: float, share_of_nothing: float
) -> PrecisionTable:
    """`share_of_nothing` is the queries'. Where the examples have less, theirs count for more."""
    groups, targets = tested.rows.groups, tested.targets
    confidences, answers = scores_of(menu, tested.probabilities, groups, lean).max(1)
    is_nothing = menu.is_nothing[groups, targets]
    shortage = torch.tensor(share_of_nothing).logit(1e-2) - is_nothing.float().mean().logit(1e-2)
    shortage = shortage.clamp(min=0)
    weights = torch.where(is_nothing, shortage.exp(), 1)
    # What a model or a lead picked in a campaign is unlike the rest.
    is_fair = torch.tensor([chosen_by(each) not in _PICKED for each in tested.rows.instances])
    counted = menu.is_fact[groups, answers] & is_fair.bool()
    columns = (column[counted].tolist() for column in (confidences, answers == targets, weights))
    # Such examples are not a random sample, so they are trusted less.
    caution = min(_LEAST_CAUTION + float(shortage), _MOST_CAUTION)
    return PrecisionTable.of(map(Outcome, *columns), caution)
