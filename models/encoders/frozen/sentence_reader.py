"""Views of a pair from a frozen pretrained encoder that reads each sentence once, unmarked.

All the pairs of a sentence share its pass, and so do the two directions of a pair.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.common.devices import fast_precision, precision_name
from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.models.encoders.base import pad, token_mask
from tinyrel.models.encoders.frozen.feature_cache import Batches, through_cache
from tinyrel.models.encoders.frozen.reader import batches_by_length
from tinyrel.models.encoders.hub import keep_layers, load_pretrained, weights_version
from tinyrel.models.encoders.subwords import fold_missing_characters
from tinyrel.models.encoders.tokens import Tokens, window
from tinyrel.runtime.progress import progress_bar

# Shares of the model's depth. The layers above serve the masked language model, and are dropped.
_DEPTHS = (1 / 2, 2 / 3, 5 / 6)
_LONGEST_SENTENCE = 510
# In a longer text each pair needs a pass of its own, so it gets fewer tokens.
_EXCERPT = 128
_LENGTH_STEP = 4
_ATTENTION_WEIGHTS_AT_ONCE = 2**28


class Pair(NamedTuple):
    """Two mentions in the order of the text, by their offsets."""

    text: str
    first: tuple[int, int]
    second: tuple[int, int]


class PairViews(NamedTuple):
    """One row for each instance. The first three are means of token states."""

    head: Tensor
    tail: Tensor
    between: Tensor
    attention: Tensor
    """For each attention head: how much the head attends to the tail, the tail to the head, and
    both to the same words. Above all, this tells whether the two are related."""
    head_first: Tensor


class _Sentence(NamedTuple):
    ids: list[int]
    rows: list[int]
    ranges: np.ndarray
    """[rows, 2, 2]: the first token of each mention of each pair, and the token after its last."""


class SentenceReader:
    def __init__(self, name: str) -> None:
        self.tokenizer, self.model = load_pretrained(name, attn_implementation="eager")
        self._splitter = self.tokenizer.backend_tokenizer
        self._splitter.no_truncation()
        self._splitter.no_padding()
        self._splitter.encode_special_tokens = True
        fold_missing_characters(self._splitter, self.tokenizer.unk_token_id)
        config = self.model.config
        self._depths = sorted({max(1, round(config.num_hidden_layers * s)) for s in _DEPTHS})
        keep_layers(self.model, self._depths[-1])
        self._heads = self._depths[-1] * config.num_attention_heads
        # RoBERTa does not use its first two positions, and two more hold CLS and SEP.
        self._limit = min(_LONGEST_SENTENCE, config.max_position_embeddings - 4)
        self._widths = [config.hidden_size] * 3 + [self._heads] * 3
        self.width = sum(self._widths) + 1
        self.fingerprint = fingerprint(("pairs", self._depths), self.model.parameters())

    def read(self, instances: Sequence[Instance], device: torch.device, *, keep: bool) -> Tensor:
        """[instances, width], in half precision. `keep` uses the cache on disk."""
        numbers: dict[Pair, int] = {}
        rows, orders = [], []
        for instance in instances:
            assert instance.head and instance.tail
            head = (instance.head.start, instance.head.end)
            tail = (instance.tail.start, instance.tail.end)
            pair = Pair(instance.text, *((head, tail) if head <= tail else (tail, head)))
            rows.append(numbers.setdefault(pair, len(numbers)))
            orders.append(head <= tail)
        found = self._read(dict(enumerate(numbers)), device, keep)[rows]
        return torch.cat([found, torch.tensor(orders).to(found)[:, None]], 1)

    def views(self, rows: Tensor, *, turned: bool) -> PairViews:
        """Of rows that `read` gave, with each pair as it was given or turned round."""
        first, second, between, forward, backward, shared, order = rows.float().split(
            [*self._widths, 1], 1
        )
        head_first = order.bool() ^ turned
        attention = [forward.where(head_first, backward), backward.where(head_first, forward)]
        return PairViews(
            head=first.where(head_first, second),
            tail=second.where(head_first, first),
            between=between,
            attention=torch.cat([*attention, shared], 1),
            head_first=head_first,
        )

    def _read(self, pairs: Mapping[int, Pair], device: torch.device, keep: bool) -> Tensor:
        if keep:
            cache = f"{self.fingerprint}-{precision_name(device)}"
            batches = through_cache(cache, pairs, lambda some: self._encoded(some, device))
        else:
            batches = self._encoded(pairs, device)
        found = torch.empty(len(pairs), sum(self._widths), dtype=torch.half, device=device)
        for rows, summaries in batches:
            assert isinstance(summaries, Tensor)
            found[torch.tensor(rows).to(device, non_blocking=True)] = summaries.to(device)
        return found

    def _encoded(self, pairs: Mapping[int, Pair], device: torch.device) -> Batches:
        sentences = self._tokenized(pairs)
        if sentences:
            self.model.to(device, fast_precision(device))
        lengths = {number: len(sentence.ids) for number, sentence in enumerate(sentences)}
        with progress_bar("Encoding", sum(lengths.values())) as advance:
            for numbers in batches_by_length(lengths, device, cpu_step=_LENGTH_STEP):
                longest = max(lengths[number] for number in numbers)
                size = max(1, _ATTENTION_WEIGHTS_AT_ONCE // (self._heads * longest**2))
                for start in range(0, len(numbers), size):
                    batch = [sentences[number] for number in numbers[start : start + size]]
                    yield [row for each in batch for row in each.rows], self._encode(batch, device)
                advance(sum(lengths[number] for number in numbers))

    def _tokenized(self, pairs: Mapping[int, Pair]) -> list[_Sentence]:
        rows_by_text: dict[str, list[int]] = {}
        for row, pair in pairs.items():
            rows_by_text.setdefault(pair.text, []).append(row)
        # Byte-level tokenizers know a word by the space before it, which the first word lacks.
        texts = [f" {text}" for text in rows_by_text]
        encodings = self._splitter.encode_batch(texts, add_special_tokens=False)
        sentences = []
        for rows, encoding in zip(rows_by_text.values(), encodings, strict=True):
            ids = encoding.ids or [self.tokenizer.unk_token_id]
            offsets = np.array(encoding.offsets or [(0, 1)]) - 1
            ranges = _token_ranges(offsets, np.array([pairs[row][1:] for row in rows]))
            if len(ids) <= self._limit:
                sentences.append(_Sentence(ids, rows, ranges))
                continue
            for row, mentions in zip(rows, ranges.tolist(), strict=True):
                part = window(Tokens(ids, mentions), min(_EXCERPT, self._limit))
                sentences.append(_Sentence(part.items, [row], np.array([part.mentions])))
        opening, closing = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        return [_Sentence([opening, *s.ids, closing], s.rows, s.ranges + 1) for s in sentences]

    @torch.no_grad()
    def _encode(self, batch: list[_Sentence], device: torch.device) -> Tensor:
        """[pairs, width]"""
        ids = pad([sentence.ids for sentence in batch], self.tokenizer.pad_token_id or 0)
        lengths = torch.tensor([len(sentence.ids) for sentence in batch])
        places, spans = _distinct_mentions(batch)
        ids, lengths, places, spans = (
            each.to(device, non_blocking=True) for each in (ids, lengths, places, spans)
        )
        output = self.model(
            ids,
            attention_mask=token_mask(lengths, ids.shape[1]),
            output_hidden_states=True,
            output_attentions=True,
        )
        states = (
            torch.stack([output.hidden_states[depth] for depth in self._depths]).float().mean(0)
        )
        sentence, first, second = places.T
        pooled = _pooled(states, sentence, spans[sentence, first], spans[sentence, second])
        attends, shared = _attention_between(output.attentions, spans, lengths)
        linked = [
            attends[sentence, :, first, second],
            attends[sentence, :, second, first],
            shared[sentence, :, first, second],
        ]
        return torch.cat([pooled, torch.cat(linked, 1).sqrt()], 1).half()


def _token_ranges(offsets: np.ndarray, mentions: np.ndarray) -> np.ndarray:
    """The tokens that overlap each mention [..., 2], given the tokens' offsets [T, 2]."""
    starts = np.searchsorted(offsets[:, 1], mentions[..., 0], side="right")
    ends = np.searchsorted(offsets[:, 0], mentions[..., 1], side="left")
    # A mention of invisible characters alone still needs a token.
    starts = starts.clip(max=len(offsets) - 1)
    return np.stack([starts, np.maximum(ends, starts + 1)], -1)


def _distinct_mentions(batch: list[_Sentence]) -> tuple[Tensor, Tensor]:
    """Each pair as its sentence and two mentions [pairs, 3], and the mentions' ranges [B, M, 2]."""
    owners = np.arange(len(batch)).repeat([len(sentence.rows) for sentence in batch])
    ranges = np.concatenate([sentence.ranges for sentence in batch])
    shape = (len(batch), ranges.max() + 1, ranges.max() + 1)
    keys = np.ravel_multi_index((owners[:, None], ranges[..., 0], ranges[..., 1]), shape)
    distinct, numbers = np.unique(keys, return_inverse=True)
    sentences, starts, ends = np.unravel_index(distinct, shape)
    slots = np.arange(len(distinct)) - np.searchsorted(sentences, sentences)
    spans = np.tile([0, 1], (len(batch), slots.max() + 1, 1))
    spans[sentences, slots] = np.column_stack([starts, ends])
    return torch.from_numpy(np.column_stack([owners, slots[numbers]])), torch.from_numpy(spans)


def _pooled(states: Tensor, sentence: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """[pairs, 3 * hidden]: the mean state of each mention [pairs, 2], and of the words between."""
    gap = torch.stack([first[:, 1], second[:, 0]], 1)
    both = torch.stack([first[:, 0], torch.maximum(first[:, 1], second[:, 1])], 1)
    between = gap.where(gap[:, :1] < gap[:, 1:], both)  # Mentions that touch have no gap.
    starts, ends = torch.stack([first, second, between], 1).unbind(2)  # [pairs, 3]
    totals = torch.nn.functional.pad(states.cumsum(1), (0, 0, 1, 0))
    sums = totals[sentence[:, None], ends] - totals[sentence[:, None], starts]
    return (sums / (ends - starts)[..., None]).flatten(1)


def _attention_between(
    layers: Sequence[Tensor], spans: Tensor, lengths: Tensor
) -> tuple[Tensor, Tensor]:
    """[B, heads, M, M] twice: one mention's attention to another, and how far theirs overlap."""
    at = torch.arange(layers[0].shape[-1], device=spans.device)
    inside = ((spans[..., :1] <= at) & (at < spans[..., 1:]))[:, None].float()  # [B, 1, M, T]
    means = (inside / inside.sum(3, keepdim=True)).to(layers[0].dtype)
    weights = torch.cat([means @ layer for layer in layers], 1).float()  # [B, heads, M, T]
    is_word = (at > 0) & (at < lengths[:, None] - 1)
    roots = weights.sqrt() * is_word[:, None, None]
    return weights @ inside.mT, roots @ roots.mT


def shared_reader(name: str) -> SentenceReader:
    """One copy of the weights serves every classifier."""
    return _loaded(name, weights_version(name))


@lru_cache(maxsize=2)
def _loaded(name: str, _version: str) -> SentenceReader:
    return SentenceReader(name)
