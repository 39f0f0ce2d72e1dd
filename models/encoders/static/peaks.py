"""Two shortcuts to a convolution's maximum over a sentence, for a model that trains alone.

Only the winning position of each filter has a gradient, so in both the backward pass sees those
positions alone. Shapes: B sentences, T tokens, F filters of width 3.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def peaks_by_lookup(
    embeddings: Sequence[Tensor], ids: Sequence[Tensor], filters: Tensor, mask: Tensor
) -> Tensor:
    """[B, F], for tokens that join one row of each table of `embeddings`, chosen by `ids` [B, T].

    A convolution over embeddings is a sum of table rows, so each distinct word meets the
    `filters` [F, D, 3] just once.
    """
    count, longest = len(filters), mask.shape[1]
    distinct, word_ids = ids[0].unique(return_inverse=True)
    embeddings, ids = [embeddings[0][distinct], *embeddings[1:]], [word_ids, *ids[1:]]
    taps = filters.permute(1, 2, 0).flatten(1).split([each.shape[1] for each in embeddings])
    products = [vectors @ weight for vectors, weight in zip(embeddings, taps, strict=True)]
    # Each embedding has a row for each of the three taps. Padding comes first: it adds nothing
    # beside a token, and a window centred on it never wins.
    padding = filters.new_tensor([0, -torch.inf, 0]).repeat_interleave(count)
    table = torch.cat([padding[None], *products]).view(-1, count)
    firsts = torch.tensor([1, *map(len, embeddings[:-1])], device=mask.device).cumsum(0)
    entries = (torch.stack(ids, -1) + firsts) * mask[..., None]
    entries = functional.pad(entries, (0, 0, 1, 1))  # [B, T + 2, 3]
    windows = [3 * entries[:, tap : tap + longest] + tap for tap in range(3)]
    bags = torch.cat(windows, -1).flatten(0, 1)  # [B * T, 9]: the rows that sum to each window
    with torch.no_grad():
        peaks, winners = _winners(functional.embedding_bag(bags, table, mode="sum"), mask)
    if not torch.is_grad_enabled():
        return peaks
    rows = bags.index_select(0, winners.flatten()).view(len(mask), count, -1)  # [B, F, 9]
    return table.gather(0, rows.mT.flatten(0, 1)).view(len(mask), -1, count).sum(1)


def peaks_of_windows(
    words: Tensor, positions: Tensor, filters: Sequence[Tensor], mask: Tensor
) -> Tensor:
    """[B, F], for windows [B * T, 3 * D] of frozen `words` and of learned `positions`."""
    word_filters, position_filters = filters
    with torch.no_grad():
        word_responses = words @ word_filters.T
        responses = torch.addmm(word_responses, positions, position_filters.T)
        responses.index_fill_(0, (~mask).flatten().nonzero()[:, 0], -torch.inf)
        _, winners = _winners(responses, mask)
    at_winners = positions.index_select(0, winners.flatten()).unflatten(0, winners.shape)
    from_positions = (at_winners * position_filters).sum(2)
    return from_positions + _AtWinners.apply(word_filters, words, word_responses, winners)


def _winners(responses: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Each sentence's highest `responses` [B * T, F], and their rows: both [B, F]."""
    sentences, longest = mask.shape
    # Pooling a channels-last image finds them several times faster than `max` does.
    image = responses.view(sentences, 1, longest, -1).permute(0, 3, 1, 2)  # [B, F, 1, T]
    peaks, places = functional.max_pool2d_with_indices(image, (1, longest))
    first_rows = torch.arange(sentences, device=mask.device)[:, None] * longest
    return peaks.flatten(1), first_rows + places.flatten(1)


class _AtWinners(torch.autograd.Function):
    """Picks from `responses`, which are `windows @ filters.T`, and gives the filters a gradient."""

    @staticmethod
    def forward(
        context: Any, filters: Tensor, windows: Tensor, responses: Tensor, winners: Tensor
    ) -> Tensor:
        context.save_for_backward(windows, winners)
        return responses.gather(0, winners)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None, None]:
        windows, winners = context.saved_tensors
        # A filter's gradient is a weighted sum of the windows in which it won.
        weights = gradients[0].T.contiguous()
        summed = functional.embedding_bag(
            winners.T, windows, per_sample_weights=weights, mode="sum"
        )
        return summed, None, None, None
