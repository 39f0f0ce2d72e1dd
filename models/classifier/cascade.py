"""The stages that a window of queries goes through, from the cheapest to the dearest.

1. The head reads every query, and the options' shares are fitted to them.
2. A teacher improves on it for a random sample: the judge, and, if no example is NA, the search for
   queries that are unlike every example. A small window is its own sample, and ends here.
3. A second head, the student, learns from the examples and that sample, and reads every query.
4. The judge spends what is left of its budget on checking the student's facts, from the surest
   down, since those are the ones that people will rely on.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from tinyrel.errors import TinyrelError
from tinyrel.models.classifier.background import are_candidates, chance_of_nothing
from tinyrel.models.classifier.decision import lean_towards_facts, scores_of
from tinyrel.models.classifier.features import Features
from tinyrel.models.classifier.head import Head
from tinyrel.models.classifier.menu import Menu, normalised
from tinyrel.models.classifier.rows import Rows
from tinyrel.models.classifier.shares import query_shares, support_shares
from tinyrel.models.classifier.statements import Statements
from tinyrel.models.encoders.frozen.judge import Claim

_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 30, 3000
_EXAMPLES_JUDGED = 300


class Tested(NamedTuple):
    """Examples, treated as the queries were but each with its sentence left out."""

    rows: Rows
    targets: Tensor
    probabilities: Tensor


class Cascade:
    """`judge` gives the log-odds of claims. `examples` may be empty if there is one."""

    def __init__(
        self,
        features: Features,
        menu: Menu,
        examples: Rows,
        judge: Callable[[list[Claim]], Tensor] | None,
    ) -> None:
        self.menu, self.examples, self._features = menu, examples, features
        labels = [str(example.label) for example in examples.instances]
        places = map(menu.place_of, examples.groups.tolist(), labels)
        self._targets = torch.tensor(list(places), dtype=torch.long)
        self._answers = torch.eye(menu.width)[self._targets]
        everyone = torch.ones(len(examples), dtype=torch.bool)
        self.head = Head(features, menu, examples, self._answers, everyone) if labels else None
        self._known = self.head.knows if self.head else torch.zeros_like(menu.is_fact)
        self._lacks_nothing = bool(menu.is_nothing.any() and not self._known[menu.is_nothing].any())
        self._statements = Statements(menu, judge, self._known) if judge else None
        self._tested = torch.arange(0)
        if self.head:
            self._tested = _random_order(examples)
            self._tested = self._tested[self.head.is_testable[self._tested]]
        if self.head and self._statements:
            self._tested = self._tested[:_EXAMPLES_JUDGED]
            # Examples that all state a fact would teach it never to believe the judge's "no".
            if not self._lacks_nothing:
                held_out = self._held_out(self.head, support_shares(self.head, menu))
                self._statements.fit(held_out.rows, held_out.probabilities, held_out.targets)

    def run(self, queries: Rows, budget: int) -> tuple[Tensor, Tested | None]:
        """The queries' probabilities. The judge reads at most `budget` of their statements."""
        tested = None
        if self.head:
            likelihoods = self.head.likelihoods(queries)
            shares = query_shares(self.head, self.menu, likelihoods, queries.groups)
            probabilities = self._posterior(likelihoods, shares, queries)
            tested = self._held_out(self.head, shares)
        else:
            probabilities = self._with_unknown(torch.zeros(len(queries), self.menu.width), queries)
        if self._lacks_nothing:
            tested = None
        if not (self._statements or (self._lacks_nothing and are_candidates(queries.instances))):
            return probabilities, tested
        if tested and self._statements:
            weighed = self._statements.weighed(tested.rows, tested.probabilities)
            tested = tested._replace(probabilities=weighed)
        return self._improved(queries, probabilities, budget), tested

    def _held_out(self, head: Head, shares: Tensor) -> Tested:
        rows = self.examples[self._tested]
        probabilities = self._posterior(head.held_out[self._tested], shares, rows)
        return Tested(rows, self._targets[self._tested], probabilities)

    def _posterior(self, likelihoods: Tensor, shares: Tensor, rows: Rows) -> Tensor:
        logits = likelihoods + shares.log()[rows.groups]
        return self._with_unknown(logits.softmax(1).nan_to_num(0), rows)

    def _with_unknown(self, probabilities: Tensor, rows: Rows) -> Tensor:
        """Give the options without examples a chance, which only the judge can confirm."""
        if self._statements is None:
            return probabilities
        even = normalised(normalised(self.menu.is_fact) + normalised(self.menu.is_nothing))
        unknown = (~self._known * even)[rows.groups] * rows.possible_options(self.menu)
        mixed = probabilities * (1 - unknown.sum(1, keepdim=True)).clamp(min=0) + unknown
        return normalised(mixed)

    def _improved(self, queries: Rows, probabilities: Tensor, budget: int) -> Tensor:
        order, costs = _random_order(queries), self._costs(queries, probabilities)
        if self._statements is None:
            sample = order[:_LARGEST_SAMPLE]
        elif costs.sum() <= budget:
            sample = order
        else:
            sample = _affordable(order, costs, budget // (4 if self.head else 2))[:_LARGEST_SAMPLE]
        if not self.head and len(sample) < min(_SMALLEST_SAMPLE, len(queries)):
            raise TinyrelError(
                f"a judge's budget of {budget:,} statements is too small for so many labels: "
                f"the student would learn from {len(sample)} queries"
            )
        taught = self._teach(queries[sample], probabilities[sample])
        improved = probabilities.clone()
        if len(sample) < len(queries) and not taught.equal(probabilities[sample]):
            is_taught = torch.isin(queries.groups, queries.groups[sample])
            improved[is_taught] = self._student(queries, sample, taught)[is_taught]
        improved[sample] = taught
        if self._statements and len(sample) < len(queries):
            rest = order[len(sample) :]
            best_fact = (improved * self.menu.is_fact[queries.groups]).amax(1)
            rest = rest[best_fact[rest].argsort(descending=True, stable=True)]
            # The student has learnt from the judge, so starting from it counts the judge twice.
            start = probabilities if self.head else improved
            left = budget - int(costs[sample].sum())
            checked = _affordable(rest, self._costs(queries, start), left)
            improved[checked] = self._statements.weighed(queries[checked], start[checked])
        return improved

    def _costs(self, queries: Rows, probabilities: Tensor) -> Tensor:
        if self._statements is None:
            return torch.zeros(len(queries))
        return self._statements.worth_reading(queries, probabilities).sum(1)

    def _teach(self, sample: Rows, probabilities: Tensor) -> Tensor:
        if self._statements:
            return self._statements.weighed(sample, probabilities)
        assert self.head
        guesses = probabilities.argmax(1)
        chances = chance_of_nothing(
            self.head, self.menu, self.examples, self._targets, sample, guesses
        )[:, None]
        return probabilities * (1 - chances) + self.menu.is_nothing[sample.groups] * chances

    def _student(self, queries: Rows, sample: Tensor, taught: Tensor) -> Tensor:
        """Calibrated on the sample alone, which is from the queries and has their shares."""
        menu, rows = self.menu, queries[sample]
        lean = lean_towards_facts(menu, taught, rows.groups)
        answers = scores_of(menu, taught, rows.groups, lean)
        lessons = self.examples + rows if self.head else rows
        is_sample = torch.arange(len(lessons)) >= len(self.examples)
        student = Head(
            self._features, menu, lessons, torch.cat([self._answers, answers]), is_sample
        )
        logits = student.likelihoods(queries) + student.log_shares[queries.groups]
        return logits.softmax(1).nan_to_num(0)


def _random_order(rows: Rows) -> Tensor:
    """By a hash, so that it does not depend on the order of the input."""
    hashes = [instance.identity for instance in rows.instances]
    return torch.tensor(sorted(range(len(hashes)), key=hashes.__getitem__), dtype=torch.long)


def _affordable(order: Tensor, costs: Tensor, budget: int) -> Tensor:
    return order[costs[order].cumsum(0) <= budget]
