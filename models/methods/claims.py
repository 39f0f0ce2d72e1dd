"""What the judge says of each test instance under each class's statement.

Shapes: B episodes, N classes, R rows of the instances, of which the first S are the support set.
"""

import torch
from torch import Tensor

from tinyrel.models.encoders.frozen.judge import Judgements, shared_judge
from tinyrel.models.methods.base import StatedTest
from tinyrel.models.methods.claim_corrector import ClaimCorrector
from tinyrel.models.methods.kernels import LARGEST_GRAM, inner_products, with_gram
from tinyrel.runtime.progress import notice


class Claims:
    def __init__(
        self, judge: str, test: StatedTest, corrector: ClaimCorrector, device: torch.device
    ) -> None:
        """Judge each claim that some episode holds, once."""
        statements, instances, used, _ = test
        stated = {number: text for number, text in enumerate(statements) if text is not None}
        rows = {number: used[:, number].nonzero()[:, 0] for number in stated}
        claims = [(instances[row], stated[n]) for n in stated for row in rows[n].tolist()]
        notice(f"Judging {len(claims):,} claims, or as many of them as are not in the cache.")
        log_odds, states = shared_judge(judge).judge(claims, device, keep=True)

        # An NA class stays at even odds, so it wins where every statement is more likely false.
        self._log_odds, self._guesses = torch.zeros(2, *used.shape, device=device)
        self._places = used.to(device).cumsum(0) - 1
        """[instances, statements]: each claim's row among the states of its statement."""
        self._states = {}
        sizes = [len(some) for some in rows.values()]
        for number, odds, own in zip(
            stated, log_odds.split(sizes), states.split(sizes), strict=True
        ):
            self._log_odds[rows[number], number] = odds
            self._guesses[rows[number], number] = corrector.guesses(Judgements(odds, own))
            if len(own):
                # No cosine changes, but the states' shared part no longer drowns them in rounding.
                moved = own[:, 0] - own[0, 0]
                encoded = {"vectors": moved, "squares": moved.square().sum(1)}
                self._states[number] = with_gram(encoded, LARGEST_GRAM / len(stated) ** 0.5)

    def log_odds(self, rows: Tensor, classes: Tensor) -> Tensor:
        """[B, R, N], for `rows` [B, R] and `classes` [B, N]."""
        return self._log_odds[rows[:, :, None], classes[:, None]]

    def guesses(self, rows: Tensor, classes: Tensor) -> Tensor:
        """As `log_odds`, but corrected by training and scaled to the ridge's targets."""
        return self._guesses[rows[:, :, None], classes[:, None]]

    def similarities(self, rows: Tensor, support_size: int, classes: Tensor) -> Tensor:
        """[B, R, S]: the cosine of the judge's states, as a mean over the episode's statements."""
        total = self._log_odds.new_zeros(*rows.shape, support_size)
        counts = self._log_odds.new_zeros(len(rows), 1, 1)
        for number, states in self._states.items():
            episodes = (classes == number).any(1)
            if episodes.any():
                places = self._places[rows[episodes], number]
                products = inner_products(states, places, places[:, :support_size])
                total[episodes] += _centred_cosines(products, states["squares"][places])
                counts[episodes] += 1
        return total / counts.clamp(min=1)


def _centred_cosines(products: Tensor, squares: Tensor) -> Tensor:
    """[B, R, S]: cosines around the support set's mean, which no other query can move.

    `products` [B, R, S] and `squares` [B, R] are the inner products of the uncentred states.
    """
    size = products.shape[2]
    with_mean = products.mean(2, keepdim=True)
    mean_square = with_mean[:, :size].mean(1, keepdim=True)
    centred = products - with_mean - with_mean[:, :size].mT + mean_square
    # A state that equals the mean has no direction, and rounding must not give it one.
    least = 1e-5 * mean_square + 1e-12
    lengths = (squares[..., None] - 2 * with_mean + mean_square).maximum(least).sqrt()
    return centred / (lengths * lengths[:, :size].mT)
