"""One group's items in a campaign, with what a model fitted to the votes so far makes of each."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tinyrel.campaign.consensus import REJECT
from tinyrel.campaign.steering import Standing
from tinyrel.campaign.store import Item
from tinyrel.episodes import Indexes
from tinyrel.models.sparse_ridge import Floats, SparseRidge, sparse_features
from tinyrel.schema import Group

FEWEST_EXAMPLES = 20
# A fit takes time with the cube of this.
MOST_EXAMPLES = 2000


class Pool:
    """Every array has a row for each item, in order of number."""

    def __init__(self, group: Group) -> None:
        self.answers = [*(label.name for label in group.labels), REJECT]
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

    def rows(self, numbers: Sequence[int]) -> Indexes:
        return self.numbers.searchsorted(numbers)

    def learn(self, standing: Standing) -> None:
        """Fit to the decided items and to the votes on open ones, if those have changed."""
        decided = standing.accepted | standing.known
        if self._learnt == (decided, standing.voted):
            return
        self._learnt = (decided, standing.voted)
        by_answer: dict[str, list[int]] = {}
        for number, answer in decided.items():
            by_answer.setdefault(answer, []).append(number)
        for number, votes in standing.voted.items():
            by_answer.setdefault(votes.most_common(1)[0][0], []).append(number)
        # Answers take turns, so that only the common ones are cut short.
        turns = filter(None, chain.from_iterable(zip_longest(*by_answer.values())))
        numbers = sorted(islice(turns, MOST_EXAMPLES))
        self.examples = len(numbers) * (len(numbers) >= FEWEST_EXAMPLES and len(by_answer) > 1)
        if self.examples:
            votes_on = (
                Counter([decided[n]]) if n in decided else standing.voted[n] for n in numbers
            )
            self._fit(self.rows(numbers), np.array(list(map(self._shares, votes_on)), np.float32))

    def _fit(self, rows: Indexes, targets: Floats) -> None:
        # The blocks stay apart, since joining them would double the memory for a moment.
        starts = np.cumsum([0, *(block.shape[0] for block in self._features)])
        examples = [
            block[rows[(start <= rows) & (rows < start + block.shape[0])] - start]
            for block, start in zip(self._features, starts, strict=False)
        ]
        model = SparseRidge.fit(sparse.vstack(examples, format="csr"), targets)
        self.probabilities = np.vstack([model.probabilities(block) for block in self._features])
        self.probabilities[rows] = model.held_out

    def _shares(self, votes: Counter[str]) -> list[float]:
        total = votes.total()
        return [votes[answer] / total for answer in self.answers]

    def accepted(self, standing: Standing) -> Indexes:
        """The count for each label."""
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

    def shared_with(self, row: int) -> Indexes:
        """What one more item adds to `repeats`."""
        shared: Indexes = (self._pairs_and_texts == self._pairs_and_texts[:, [row]]).sum(0)
        return shared
