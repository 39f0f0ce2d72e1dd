"""The head: one ridge classifier for all groups, calibrated on sentences that it has not seen."""

import math

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from tinyrel.models.classifier.features import Features
from tinyrel.models.classifier.menu import Menu, normalised
from tinyrel.models.classifier.regression import kernel_ridge, softmax_regression
from tinyrel.models.classifier.rows import Rows

_PENALTY = 0.3
# How much an example counts for another group, where one of the group's own counts 1.
_ACROSS_GROUPS = 0.7
_GROUP_OFFSET = 1.0
# Past this many rows the kernel takes gigabytes, and there are enough of each direction anyway.
_MOST_ROWS = 6000
_UNSEEN_COUNT = 0.1
_ROWS_AT_ONCE = 1024


def _prior(options: float) -> list[tuple[float, float]]:
    """The mean and the deviation of each weight of `Head._evidence`, before any example is seen."""
    # Among more options, the ridge's outputs lie closer together.
    scale = 2 + 3 * math.log(options)
    return [
        (scale, scale / 3),  # The ridge's output.
        (-1.0, 0.15),  # A label's number of examples, which by itself raises that output.
        (scale, scale / 3),  # The output of a label with far fewer examples, which stays low.
        (0.0, 1.0),  # Stating no fact.
        (0.0, 2.0),  # The output for stating no fact. It says less: such examples have no pattern.
        (0.3, 0.3),  # Stating no fact, for mentions that are far apart.
    ]


class Head:
    """Gives log-likelihoods: add the logarithms of the options' shares to get logits.

    `answers` [n, options] are the examples' labels, or a teacher's probabilities. It learns the
    likeliest of each, and is calibrated on the `trusted` examples to be no surer than they are.
    """

    def __init__(
        self, features: Features, menu: Menu, examples: Rows, answers: Tensor, trusted: Tensor
    ) -> None:
        self._menu, targets = menu, answers.argmax(1)
        self.vectors = features.fitted(examples.encoded, examples.can_turn)
        self.counts = _both_ways(menu, examples, targets)
        """[groups, options]: the examples of each. One that can turn is half in each direction."""
        self._sizes = self.counts + self.counts.gather(1, menu.mirrors) * menu.has_mirror
        # A group can learn what states no fact from the examples of other groups.
        taught = torch.isin(menu.meanings, menu.meanings[self.counts > 0])
        self.knows = (self._sizes > 0) | (
            taught & menu.is_nothing & self.counts.any(1, keepdim=True)
        )
        """[groups, options]: whether it has anything to go by."""
        outputs = self._fit(examples, targets)
        self._typical_distance = examples.distances.mean()
        self._typical_nothing = menu.nothing(outputs, examples.groups).mean()
        evidence = self._evidence(outputs, examples)
        # With its sentence left out, a label's only example says nothing about the label.
        self.is_testable = _label_recurs(menu, examples, targets)
        used = trusted & self.is_testable
        trusted_counts = _both_ways(menu, examples[trusted], targets[trusted])
        self.log_shares = (trusted_counts + _UNSEEN_COUNT * self.knows).log()
        """[groups, options]: of the trusted examples, up to a constant."""
        # An option that is never the answer here would only teach that small classes are wrong.
        is_tested = _both_ways(menu, examples[used], targets[used]) > 0
        offsets = self.log_shares.masked_fill(~is_tested, -torch.inf)[examples.groups]
        prior = _prior(float(self.knows[examples.groups].sum(1).float().mean()))
        wanted = normalised(answers * is_tested[examples.groups])
        self._weights = softmax_regression(evidence[used], offsets[used], wanted[used], prior)
        self._weights[0].clamp_(min=0)
        self.held_out = self._known_only(evidence @ self._weights, examples)
        """The examples' own log-likelihoods, each with its sentence left out."""

    def likelihoods(self, queries: Rows) -> Tensor:
        outputs = torch.empty(len(queries), self._menu.width)
        for group in queries.groups.unique().tolist():
            weights, offsets = self._linear[group]
            for rows in (queries.groups == group).nonzero()[:, 0].split(_ROWS_AT_ONCE):
                outputs[rows] = self.vectors(queries.encoded[rows], False) @ weights
                rows = rows[queries.can_turn[rows]]
                turned = self.vectors(queries.encoded[rows], True) @ weights
                outputs[rows] = (outputs[rows] + turned[:, self._menu.mirrors[group]]) / 2
            outputs[queries.groups == group] += offsets
        return self._known_only(self._evidence(outputs, queries) @ self._weights, queries)

    def _fit(self, examples: Rows, targets: Tensor) -> Tensor:
        """Learn each example in both directions. Returns their held-out outputs [n, options]."""
        menu, turnable = self._menu, examples.can_turn
        as_given = torch.ones_like(turnable)
        if len(examples) + turnable.sum() > _MOST_ROWS:
            coins = torch.rand(len(examples), generator=torch.Generator().manual_seed(0)) < 0.5
            turnable = turnable & coins
            as_given = ~turnable
        given, turned = examples.encoded[as_given], examples.encoded[turnable]
        vectors = torch.cat([self.vectors(given, False), self.vectors(turned, True)])
        rows = torch.cat([as_given.nonzero(), turnable.nonzero()])[:, 0]
        groups = examples.groups[rows]
        # For each row, the option that answers to each option of its example.
        places = menu.mirrors[groups]
        places[: len(given)] = torch.arange(menu.width)
        options = places.gather(1, targets[rows, None])[:, 0]

        kernel = vectors @ vectors.T
        for group in groups.unique():
            members = groups == group
            kernel[members] = kernel[members] * _closeness(members) + _GROUP_OFFSET * members
        importance = self._sizes[groups, options].rsqrt()
        dual, held_out = kernel_ridge(
            kernel,
            one_hot(menu.meanings[groups, options], menu.meaning_count).float(),
            _PENALTY * importance.mean() / importance,
            examples.sentences()[rows],
        )
        self._linear: list[tuple[Tensor, Tensor]] = []
        for group, meanings in enumerate(menu.meanings):
            members, own = groups == group, dual[:, meanings]
            weights = vectors.T @ (own * _closeness(members)[:, None])
            self._linear.append((weights, _GROUP_OFFSET * own[members].sum(0)))

        outputs = held_out.gather(1, menu.meanings[groups].gather(1, places))
        totals = torch.zeros(len(examples), menu.width).index_add_(0, rows, outputs)
        return totals / rows.bincount()[:, None]

    def _evidence(self, outputs: Tensor, rows: Rows) -> Tensor:
        """[n, options, 6]"""
        is_nothing = self._menu.is_nothing[rows.groups].float()
        sizes = self._sizes.clamp(min=1)
        rarity = (1 / sizes - 1 / sizes.amax(1, keepdim=True)) * self._menu.is_fact
        parts = [
            outputs,
            sizes.log()[rows.groups],
            outputs * rarity[rows.groups],
            is_nothing,
            is_nothing * (outputs - self._typical_nothing),
            is_nothing * (rows.distances - self._typical_distance)[:, None],
        ]
        return torch.stack(parts, 2)

    def _known_only(self, likelihoods: Tensor, rows: Rows) -> Tensor:
        is_possible = self.knows[rows.groups] & rows.possible_options(self._menu)
        return likelihoods.masked_fill(~is_possible, -torch.inf)


def _closeness(members: Tensor) -> Tensor:
    return torch.where(members, 1.0, _ACROSS_GROUPS)


def _both_ways(menu: Menu, examples: Rows, targets: Tensor) -> Tensor:
    groups, counts = examples.groups, torch.zeros(menu.mirrors.shape)
    other = menu.mirrors[groups, targets].where(examples.can_turn, targets)
    for options in (targets, other):
        counts.index_put_((groups, options), torch.tensor(0.5), accumulate=True)
    return counts


def _label_recurs(menu: Menu, examples: Rows, targets: Tensor) -> Tensor:
    """[n]: whether another sentence of the example's group has its label."""
    labels = menu.classes(examples.groups, targets)
    distinct = torch.stack([labels, examples.sentences()], 1).unique(dim=0)
    return distinct[:, 0].bincount()[labels] > 1
