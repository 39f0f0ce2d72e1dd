"""A sentence as a pretrained encoder reads it: mentions marked, and a cloze appended.

A cloze is a phrase with masked words, such as `HEAD [MASK] [MASK] TAIL`. A region is a set of
tokens whose states are averaged into one view.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import pad
from tinyrel.models.encoders.subwords import splitter
from tinyrel.models.encoders.tokens import NEAR, tokenize
from tinyrel.models.parts import DataTraits

# Mention 0 is the head or the trigger, and mention 1 the tail.
RELATION_REGIONS = (
    *("all", "near", "between", "mention 0", "mention 1"),
    *("marks 0", "marks 1", "cloze 0", "cloze 1"),
)
EVENT_REGIONS = ("all", "near", "mention 0", "marks 0", "cloze 0")

# A cloze names no relation: 0 and 1 stand for the mentions, and _ for a mask.
_CLOZES = {
    ("relations", "chinese"): ["0 _ _ 1 ，", "1 _ _ 0 。"],
    ("relations", "other"): ["0 _ _ 1 ,", "1 _ _ 0 ."],
    ("events", "chinese"): ["0 是 _ _ 事件 。"],
    ("events", "other"): ["0 is a _ event ."],
}
# Many relations are best named by a noun, such as a symptom or a composer.
_NOUN_CLOZES = {"chinese": "1 是 0 的 _ _ 。", "other": "1 is the _ of 0 ."}
_MARKS = {"chinese": ["【】", "《》"], "other": ["[]", "<>"]}
_LONGEST_NAME = 12

# The kinds of token. The last three are followed by the same kind for later mentions or clozes.
_OTHER, _WORD, _OPENING, _CLOSING, _MASK = 0, 1, 2, 4, 6


class Marked(NamedTuple):
    ids: list[int]
    """From CLS to the last SEP."""
    kinds: bytearray
    """The kind of each token."""
    mentions: list[tuple[int, int]]
    """Each mention's range, counted in the sentence's own tokens."""


class Marker:
    def __init__(
        self,
        tokenizer: Any,
        data: DataTraits,
        max_tokens: int,
        *,
        fold_characters: bool,
        noun_cloze: bool = False,
    ) -> None:
        self.tokenizer = tokenizer
        self.split = splitter(tokenizer, fold_characters=fold_characters)
        self.max_tokens = max_tokens
        # A tokenizer looks these up anew each time that it is asked.
        self.cls, self.sep = tokenizer.cls_token_id, tokenizer.sep_token_id
        self.mask, self.unknown = tokenizer.mask_token_id, tokenizer.unk_token_id
        language, space = ("chinese", "") if data.chinese else ("other", " ")
        self.marks = [[self.split(space + mark) for mark in pair] for pair in _MARKS[language]]
        clozes = _CLOZES["events" if data.events else "relations", language]
        self.regions: tuple[str, ...] = EVENT_REGIONS if data.events else RELATION_REGIONS
        if noun_cloze and not data.events:
            self.regions += (f"cloze {len(clozes)}",)
            clozes = [*clozes, _NOUN_CLOZES[language]]
        self.clozes = [cloze.split() for cloze in clozes]
        self.words = {word: self.split(space + word) for cloze in self.clozes for word in cloze}
        self.words["_"] = [self.mask]

    def mark(self, instance: Instance, *, cloze: bool = True) -> Marked:
        tokens = tokenize(instance, self.split, self.unknown, self.max_tokens)
        ids, kinds = [self.cls], bytearray([_OTHER])

        def add(new: list[int], kind: int) -> None:
            ids.extend(new)
            kinds.extend([kind] * len(new))

        # Where one mention ends and the other starts, the closing mark comes first.
        edges = [(end, False, role) for role, (_, end) in enumerate(tokens.mentions)]
        edges += [(start, True, role) for role, (start, _) in enumerate(tokens.mentions)]
        done = 0
        for at, opens, role in sorted(edges):
            opening, closing = self.marks[role]
            add(tokens.items[done:at], _WORD)
            add(opening if opens else closing, (_OPENING if opens else _CLOSING) + role)
            done = at
        add(tokens.items[done:], _WORD)
        add([self.sep], _OTHER)
        if cloze:
            words = dict(self.words)
            for role, (start, end) in enumerate(tokens.mentions):
                words[str(role)] = tokens.items[start:end][:_LONGEST_NAME]
            for number, phrase in enumerate(self.clozes):
                for word in phrase:
                    add(words[word], _MASK + number if word == "_" else _OTHER)
            add([self.sep], _OTHER)
        return Marked(ids, kinds, tokens.mentions)


def region_shares(batch: Sequence[Marked], regions: Sequence[str], device: torch.device) -> Tensor:
    """[B, regions, T]: weights that average each region's tokens. An empty region has zeros."""
    kinds = pad([marked.kinds for marked in batch], _OTHER).to(device, non_blocking=True)  # [B, T]
    mentions = torch.tensor([marked.mentions for marked in batch]).to(device, non_blocking=True)
    starts, ends = mentions[..., :1], mentions[..., 1:]  # [B, mentions, 1]
    is_word = kinds == _WORD
    # A word's place in the sentence. A mark has the place of the word before it.
    places = is_word.cumsum(1) - 1  # [B, T]
    inside = (starts <= places[:, None]) & (places[:, None] < ends)  # [B, mentions, T]
    around = (starts - NEAR <= places[:, None]) & (places[:, None] < ends + NEAR)
    gap_start, gap_end = ends.amin(1), starts.amax(1)  # [B, 1]
    # The first closing mark keeps "between" from being empty when the mentions touch.
    is_closing = (kinds == _CLOSING) | (kinds == _CLOSING + 1)
    members = {
        "all": is_word,
        "near": is_word & around.any(1) & ~inside.any(1),
        "between": (is_word & (gap_start <= places) & (places < gap_end))
        | (is_closing & (places + 1 == gap_start)),
    }
    for role in range(mentions.shape[1]):
        members[f"mention {role}"] = is_word & inside[:, role]
        members[f"marks {role}"] = (kinds == _OPENING + role) | (kinds == _CLOSING + role)
    for number in range(sum(region.startswith("cloze") for region in regions)):
        members[f"cloze {number}"] = kinds == _MASK + number
    weights = torch.stack([members[region] for region in regions], 1).float()
    return weights / weights.sum(2, keepdim=True).clamp(min=1)
