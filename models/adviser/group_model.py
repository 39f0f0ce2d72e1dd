"""One group's items in a campaign, with what a model fitted to the votes so far makes of each."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tinyrel.campaign.steering import Standing
from tinyrel.campaign.store import Item
from tinyrel.episodes import Indexes
from tinyrel.models.adviser.sparse_ridge import Floats, SparseRidge, sparse_features
from tinyrel.schema import REJECT, Group

FEWEST_EXAMPLES = 20
# A fit takes time with the cube of this.
MOST_EXAMPLES = 2000


class GroupModel:
    """Every array has an entry for each item, in order of number."""

    def __init__(self, group: Group) -> None:
        self.answers = _answers(group)
        self.numbers = np.zeros(0, dtype=np.int64)
        self.examples = 0
        """How many items the model was fitted to. While that is 0, it has no probabilities."""
        self.probabilities: Floats
        """[items, answers], each from a model that did not see the item."""
        self._features: list[sparse.csr_array] = []
        self._pairs_and_texts = np.zeros((2, 0), dtype=np.int64)
        self._learnt: object = None

    def add(self, items: Sequence[Item]) -> None:
        candidates = [item.candidate for item in items]
        self._features.append(sparse_features(candidates))
        self.numbers = np.append(self.numbers, [item.number for item in items])
        pairs = [hash(tuple(span.text for span in c.spans.values())) for c in candidates]
        texts = [hash(candidate.text) for candidate in candidates]
        self._pairs_and_texts = np.hstack([self._pairs_and_texts, [pairs, texts]])
        self._learnt = None

    def follow_labels(self, group: Group) -> None:
        """The lead may have added a label since the last round."""
        if self.answers != _answers(group):
            self.answers, self._learnt = _answers(group), None

    def positions(self, numbers: Sequence[int]) -> Indexes:
        """Where these items are in the arrays."""
        return self.numbers.searchsorted(numbers)

    def learn(self, standing: Standing) -> None:
        """Fit to the decided items and to the votes on open ones, if those have changed."""
        decided = standing.accepted | standing.known
        if self._learnt == (decided, standing.voted):
            return
        self._learnt = (decided, standing.voted)
        numbers = _examples(decided, standing.voted)
        self.examples = len(numbers)
        if numbers:
            votes_on = (
                Counter([decided[n]]) if n in decided else standing.voted[n] for n in numbers
            )
            targets = np.array([self._shares(votes) for votes in votes_on], np.float32)
            self._fit(self.positions(numbers), targets)

    def _fit(self, positions: Indexes, targets: Floats) -> None:
        # The blocks of features stay apart, since joining them would double the memory.
        examples, start = [], 0
        for block in self._features:
            end = start + block.shape[0]
            examples.append(block[positions[(start <= positions) & (positions < end)] - start])
            start = end
        ridge = SparseRidge.fit(sparse.vstack(examples, format="csr"), targets)
        self.probabilities = np.vstack([ridge.probabilities(block) for block in self._features])
        self.probabilities[positions] = ridge.held_out

    def _shares(self, votes: Counter[str]) -> list[float]:
        total = votes.total()
        return [votes[answer] / total for answer in self.answers]

    def accepted_counts(self, standing: Standing) -> Indexes:
        """[labels]: how many items each label has."""
        counts = Counter(standing.accepted.values())
        return np.array([counts[label] for label in self.answers[:-1]])

    def vote_shares(self, standing: Standing) -> NDArray[np.float64]:
        """For each answer, how many open items it would get if each went as its votes do."""
        shares = [self._shares(votes) for votes in standing.voted.values()]
        return np.reshape(shares, (-1, len(self.answers))).sum(0)

    def repeats(self, among: NDArray[np.bool_]) -> Indexes:
        """For each item, how often its pair of names and its text occur among these items."""
        counts = np.zeros(len(self.numbers), dtype=np.int64)
        for keys in self._pairs_and_texts:
            taken = np.sort(keys[among])
            counts += taken.searchsorted(keys, "right") - taken.searchsorted(keys)
        return counts

    def shared_with(self, position: int) -> Indexes:
        """What one more item adds to `repeats`."""
        shared: Indexes = (self._pairs_and_texts == self._pairs_and_texts[:, [position]]).sum(0)
        return shared


def _answers(group: Group) -> list[str]:
    return [*(label.name for label in group.labels), REJECT]


def _examples(decided: dict[int, str], voted: dict[int, Counter[str]]) -> list[int]:
    """The items to learn from, in order. Empty while they are too few, or all have one answer."""
    by_answer: dict[str, list[int]] = {}
    for number, answer in decided.items():
        by_answer.setdefault(answer, []).append(number)
    for number, votes in voted.items():
        by_answer.setdefault(votes.most_common(1)[0][0], []).append(number)
    # Answers take turns, so that only the common ones are cut short.
    turns = filter(None, chain.from_iterable(zip_longest(*by_answer.values())))
    numbers = sorted(islice(turns, MOST_EXAMPLES))
    return numbers if len(numbers) >= FEWEST_EXAMPLES and len(by_answer) > 1 else []
