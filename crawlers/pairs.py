"""The workers' share of alignment: a chunk of documents to scored candidates.

A list-like sentence has hundreds of pairs, so pairs are made and scored as arrays.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tinyrel.crawlers.candidates import CANDIDATE, SPAN, Batch, Indexes, Table, json_fields
from tinyrel.crawlers.corpus import Document
from tinyrel.crawlers.dictionary import Dictionary
from tinyrel.crawlers.folding import fold
from tinyrel.crawlers.mentions import MENTION, Match, Mention, MentionFinder
from tinyrel.crawlers.ranking import describe_sentences, place_in_run
from tinyrel.crawlers.sentences import is_statement, split_sentences

MAX_MENTIONS_PER_SENTENCE = 60
MAX_PAIRS_PER_SENTENCE = 300

_IN_ONE_LIST = 0.45
_OF_ONE_TYPE = 0.85
_ACROSS_A_SEMICOLON = 0.6
_NOT_A_STATEMENT = 0.7


@dataclass(frozen=True)
class Job:
    """All that a worker needs besides its documents."""

    dictionary: Dictionary
    types: tuple[str, ...]
    groups: tuple[tuple[str, str, str], ...]
    """Each group's head type, tail type and name."""


@dataclass(frozen=True)
class AlignedChunk:
    batch: Batch
    sentences: int
    dropped: Counter[str]


@dataclass
class _Sentences:
    """Those that have two names or more."""

    texts: list[str] = field(default_factory=list)
    folded: list[str] = field(default_factory=list)
    sources: list[dict[str, str]] = field(default_factory=list)
    mentions: list[list[Mention]] = field(default_factory=list)


@dataclass(frozen=True)
class _Pairs:
    """By sentence, then best first. Heads and tails index the mentions."""

    sentence: Indexes
    head: Indexes
    tail: Indexes
    group: Indexes
    quality: NDArray[np.float64]


def align_chunk(job: Job, documents: list[Document]) -> AlignedChunk:
    """Depends on its arguments alone, so any process or machine gives the same result."""
    dropped: Counter[str] = Counter()
    found, total = _find(_finder(job.dictionary, job.types), documents, dropped)
    mentions = np.fromiter(chain.from_iterable(found.mentions), dtype=MENTION)
    pairs = _pair(job, found, mentions, dropped)

    paired, renumbered = np.unique(pairs.sentence, return_inverse=True)
    kept = paired.tolist()
    sentences = describe_sentences([found.folded[index] for index in kept])
    dropped["sentences with no pair that the schema has a group for"] = len(found.texts) - len(kept)
    texts = [json_fields(text=found.texts[index], **found.sources[index]) for index in kept]
    sentences["size"] = list(map(len, texts))

    wordings: dict[tuple[str, str], int] = {}
    spans = np.empty(len(mentions), dtype=SPAN)
    spans["start"] = mentions["start"]
    spans["wording"] = [
        wordings.setdefault((text[start:end], job.types[kind]), len(wordings))
        for text, inside in zip(found.texts, found.mentions, strict=True)
        for start, end, _, kind, _, _, _ in inside
    ]
    rows = np.empty(len(renumbered), dtype=CANDIDATE)
    heads, tails = mentions["name"][pairs.head], mentions["name"][pairs.tail]
    rows["entities"] = np.minimum(heads, tails) << 32 | np.maximum(heads, tails)
    rows["quality"], rows["sentence"], rows["group"] = pairs.quality, renumbered, pairs.group
    rows["head"], rows["tail"] = spans[pairs.head], spans[pairs.tail]
    return AlignedChunk(Batch(rows, sentences, b"".join(texts), list(wordings)), total, dropped)


_finder = lru_cache(maxsize=1)(MentionFinder)


def _find(
    finder: MentionFinder, documents: list[Document], dropped: Counter[str]
) -> tuple[_Sentences, int]:
    found, total = _Sentences(), 0
    for document in documents:
        texts = split_sentences(document.text)
        total += len(texts)
        source = {"document": document.id} | ({"url": document.url} if document.url else {})
        # No sentence holds a line break, and folding a document at once is much the quicker.
        for text, folded in zip(texts, fold("\n".join(texts)).split("\n"), strict=False):
            matches = finder.matches(folded)
            if len(matches) < 2 or not _has_two(matches := finder.whole_words(folded, matches)):
                continue
            mentions = finder.mentions(folded, matches)
            if (excess := len(mentions) - MAX_MENTIONS_PER_SENTENCE) > 0:
                dropped[f"mentions beyond a sentence's best {MAX_MENTIONS_PER_SENTENCE}"] += excess
                mentions = sorted(sorted(mentions, key=lambda mention: mention[-1])[excess:])
            found.texts.append(text)
            found.folded.append(folded)
            found.sources.append(source)
            found.mentions.append(mentions)
    dropped["sentences with fewer than two names"] = total - len(found.texts)
    return found, total


def _has_two(matches: list[Match]) -> bool:
    """Whether two different names stand apart. Many sentences only have one inside another."""
    return any(
        name != other and end <= start for name, _, end in matches for other, start, _ in matches
    )


def _pair(job: Job, found: _Sentences, mentions: Table, dropped: Counter[str]) -> _Pairs:
    counts = np.array(list(map(len, found.mentions)), dtype=np.intp)
    owner = np.repeat(np.arange(len(counts)), counts)
    start, end, name, kind, enumeration, clause, trust = (
        np.ascontiguousarray(mentions[column]) for column in MENTION.names or ()
    )
    first = np.repeat(np.arange(len(owner)), counts[owner] - 1 - place_in_run(owner))
    second = first + 1 + place_in_run(first)
    apart = (end[first] <= start[second]) & (name[first] != name[second])
    first, second = first[apart], second[apart]

    groups = np.full((len(job.types), len(job.types)), -1)
    for number, (head_type, tail_type, _) in enumerate(job.groups):
        groups[job.types.index(head_type), job.types.index(tail_type)] = number
    forward, backward = groups[kind[first], kind[second]], groups[kind[second], kind[first]]
    group = np.maximum(forward, backward)
    dropped["pairs of types that the schema has no group for"] = int((group < 0).sum())

    sentence = owner[first]
    quality = _sentence_quality(found.texts, np.bincount(owner, trust))[sentence]
    quality *= trust[first] * trust[second] / (1 + (start[second] - end[first]) / 100)
    quality[enumeration[first] == enumeration[second]] *= _IN_ONE_LIST
    quality[kind[first] == kind[second]] *= _OF_ONE_TYPE
    quality[clause[first] != clause[second]] *= _ACROSS_A_SEMICOLON

    # Quality is between 0 and 1, so this one key sorts by sentence and then by quality.
    order = np.argsort(2 * sentence - quality.round(6), kind="stable")
    order = order[group[order] >= 0]
    within = place_in_run(sentence[order]) < MAX_PAIRS_PER_SENTENCE
    dropped[f"pairs beyond a sentence's best {MAX_PAIRS_PER_SENTENCE}"] = int((~within).sum())
    order = order[within]
    # A same-type pair counts as forward: its head is first in the sentence.
    head, tail = np.where(forward >= 0, [first, second], [second, first])[:, order]
    return _Pairs(sentence[order], head, tail, group[order], quality[order])


def _sentence_quality(texts: list[str], crowding: NDArray[np.generic]) -> NDArray[np.float64]:
    # In UTF-8 bytes, a Chinese sentence and its English translation are about as long.
    size = np.array([len(text.encode()) for text in texts])
    length = np.minimum((size + 45) / 90, 600 / (size + 360)).clip(max=1)
    statement = np.where(list(map(is_statement, texts)), 1, _NOT_A_STATEMENT)
    return np.asarray(length * statement / (1 + (crowding.astype(float) - 2).clip(min=0) / 20))
