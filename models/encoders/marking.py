"""A sentence as a pretrained encoder reads it: mentions marked, and a cloze appended."""

from collections import defaultdict
from typing import Any

from tinyrel.instance import Instance
from tinyrel.models.encoders.hub import splitter
from tinyrel.models.encoders.ngrams import NEAR
from tinyrel.models.encoders.tokens import tokenize

Regions = dict[str, list[int]]
"""The token positions that are pooled into each view."""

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
_MARKS = {"chinese": ["【】", "《》"], "other": ["[]", "<>"]}
_LONGEST_NAME = 12


class Marker:
    def __init__(self, tokenizer: Any, *, chinese: bool, events: bool, max_tokens: int) -> None:
        self.tokenizer = tokenizer
        self.split = splitter(tokenizer)
        self.max_tokens = max_tokens
        language = "chinese" if chinese else "other"
        space = "" if chinese else " "
        self.marks = [[self.split(space + mark) for mark in pair] for pair in _MARKS[language]]
        self.clozes = [c.split() for c in _CLOZES["events" if events else "relations", language]]
        self.words = {word: self.split(space + word) for cloze in self.clozes for word in cloze}

    def mark(self, instance: Instance, *, cloze: bool = True) -> tuple[list[int], Regions]:
        """Token ids from CLS to SEP, and the regions among them."""
        tokenizer = self.tokenizer
        tokens = tokenize(instance, self.split, tokenizer.unk_token_id, self.max_tokens)
        mentions = tokens.mentions
        ids: list[int] = []
        regions: Regions = defaultdict(list)

        def add(new: list[int], *names: str) -> None:
            for name in names:
                regions[name] += range(len(ids), len(ids) + len(new))
            ids.extend(new)

        add([tokenizer.cls_token_id])
        gap = range(min(end for _, end in mentions), max(start for start, _ in mentions))
        for at, token in enumerate(tokens.items):
            inside = [role for role, (start, end) in enumerate(mentions) if start <= at < end]
            names = [f"mention {role}" for role in inside] + ["between"] * (at in gap)
            if not inside and any(start - NEAR <= at < end + NEAR for start, end in mentions):
                names.append("near")
            for role in inside:
                if at == mentions[role][0]:
                    add(self.marks[role][0], f"marks {role}")
            add([token], "all", *names)
            for role in inside:
                if at + 1 == mentions[role][1]:
                    # The first closing mark keeps "between" from being empty when mentions touch.
                    add(self.marks[role][1], f"marks {role}", *["between"] * (at + 1 == gap.start))
        add([tokenizer.sep_token_id])
        if cloze:
            for number, words in enumerate(self.clozes):
                for word in words:
                    if word == "_":
                        add([tokenizer.mask_token_id], f"cloze {number}")
                    elif word.isdigit():
                        add(tokens.items[slice(*mentions[int(word)])][:_LONGEST_NAME])
                    else:
                        add(self.words[word])
            add([tokenizer.sep_token_id])
        return ids, regions
