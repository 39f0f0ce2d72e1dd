"""Weighing what the judge says of each option's statement against what the examples say."""

from collections.abc import Callable

import torch
from torch import Tensor

from tinyrel.models.classifier.menu import Menu
from tinyrel.models.classifier.regression import softmax_regression
from tinyrel.models.classifier.rows import Rows
from tinyrel.models.encoders.frozen.judge import Claim

# A query that is this unlikely to state a fact is dismissed unread.
_DISMISSED = 0.02
# Nor is an option read that is this much less likely than the best fact.
_OUTCLASSED = 0.2
_UNREAD_LOG_ODDS = -4.0
_SUREST_LOG_ODDS = 8.0
# A head is surest where a corpus is unlike its examples, so it is never believed beyond this.
_LEAST_PROBABILITY = 0.02

# The mean and the deviation of each weight of `Statements._evidence`, before any example is seen.
_PRIOR = [
    (0.7, 0.15),  # The logarithm of the option's probability without the judge.
    (0.5, 0.1),  # The judge's log-odds.
    (0.0, 1.0),  # Stating a fact.
]


class Statements:
    def __init__(self, menu: Menu, judge: Callable[[list[Claim]], Tensor], known: Tensor) -> None:
        """`judge` gives log-odds. `known` [groups, options] marks the options with examples."""
        self._menu, self._judge, self._known = menu, judge, known
        self._weights = torch.tensor(_PRIOR)[:, 0]

    def worth_reading(self, rows: Rows, probabilities: Tensor) -> Tensor:
        """[n, options]. Each costs a pass of the judge."""
        menu = self._menu
        facts = probabilities * (menu.is_fact[rows.groups] & rows.possible_options(menu))
        is_likely = facts >= _OUTCLASSED * facts.amax(1, keepdim=True)
        is_open = facts.sum(1, keepdim=True) >= _DISMISSED
        return (facts > 0) & is_open & (is_likely | ~self._known[rows.groups])

    def fit(self, examples: Rows, held_out: Tensor, targets: Tensor) -> None:
        """`held_out` are probabilities that were found without each example's own label."""
        wanted = self.worth_reading(examples, held_out)
        read = wanted.any(1)
        evidence = self._evidence(examples[read], held_out[read], wanted[read])
        offsets = (held_out[read] > 0).float().log()
        answers = torch.eye(self._menu.width)[targets[read]]
        self._weights = softmax_regression(evidence, offsets, answers, _PRIOR)
        self._weights[:2].clamp_(min=0)

    def weighed(self, rows: Rows, probabilities: Tensor) -> Tensor:
        """The probabilities once the judge has read the statements that are worth it."""
        wanted = self.worth_reading(rows, probabilities)
        logits = self._evidence(rows, probabilities, wanted) @ self._weights
        judged = logits.masked_fill(probabilities == 0, -torch.inf).softmax(1)
        return judged.where(wanted.any(1, keepdim=True), probabilities)

    def _evidence(self, rows: Rows, probabilities: Tensor, wanted: Tensor) -> Tensor:
        """[n, options, len(_PRIOR)]"""
        groups, claims = rows.groups.tolist(), []
        for row, place in wanted.nonzero().tolist():
            option, instance = self._menu.options[groups[row]][place], rows.instances[row]
            assert option.statement
            claims.append((instance.turned() if option.is_turned else instance, option.statement))
        log_odds = torch.full(wanted.shape, _UNREAD_LOG_ODDS)
        log_odds[wanted] = self._judge(claims).clamp(-_SUREST_LOG_ODDS, _SUREST_LOG_ODDS)
        is_fact = self._menu.is_fact[rows.groups].float()
        is_unread = self._menu.is_fact[rows.groups] & ~wanted
        floors = torch.where(is_unread, 1e-6, _LEAST_PROBABILITY)
        return torch.stack([probabilities.maximum(floors).log(), is_fact * log_odds, is_fact], 2)
