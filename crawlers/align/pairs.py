"""The workers' share of alignment: a chunk of documents to scored candidates.

The whole chunk is treated as arrays, since one list-like sentence has hundreds of pairs.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from tinyrel.crawlers.align.candidates import CANDIDATE, SPAN, Batch, Indexes, Table, json_fields
from tinyrel.crawlers.align.dictionary import Dictionary
from tinyrel.crawlers.align.folding import are_chinese, code_points, fold
from tinyrel.crawlers.align.mentions import MentionFinder, Mentions
from tinyrel.crawlers.align.ranking import describe_sentences, place_in_run
from tinyrel.crawlers.align.sentences import is_statement, split_sentences
from tinyrel.crawlers.documents import Document

MAX_MENTIONS_PER_SENTENCE = 60
MAX_PAIRS_PER_SENTENCE = 300

# Each of these multiplies the quality of a pair that it describes.
_IN_ONE_LIST = 0.45
_OF_ONE_TYPE = 0.85
_ACROSS_A_SEMICOLON = 0.6
_NOT_A_STATEMENT = 0.7

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Job:
    """All that a worker needs besides its documents."""

    dictionary: Dictionary
    types: tuple[str, ...]
    groups: tuple[tuple[str, str], ...]
    """Each group's head type and tail type."""


@dataclass(frozen=True)
class AlignedChunk:
    batch: Batch
    sentences: int
    dropped: Counter[str]


_finder = lru_cache(maxsize=1)(MentionFinder)


def align_chunk(job: Job, chunk: Iterable[Document]) -> AlignedChunk:
    """Depends on its arguments alone, so any process or machine gives the same result."""
    documents = list(chunk)
    by_document = [split_sentences(document.text) for document in documents]
    texts = [text for sentences in by_document for text in sentences]
    owners = np.repeat(np.arange(len(documents)), list(map(len, by_document)) or 0)
    text = "\n".join(["", *texts, ""])
    folded = fold(text)
    starts = np.flatnonzero(code_points(folded) == ord("\n")) + 1

    dropped: Counter[str] = Counter()
    dropped["documents with no text"] = by_document.count([])
    mentions = _finder(job.dictionary, job.types).mentions(folded)
    reason = f"mentions beyond a sentence's best {MAX_MENTIONS_PER_SENTENCE}"
    best = _best_first(mentions.sentence, mentions.trust, MAX_MENTIONS_PER_SENTENCE)
    dropped[reason] = len(mentions.trust) - len(best)
    mentions = mentions.only(np.sort(best))
    head, tail, group, quality = _pairs(job, mentions, dropped)

    kept, sentence = np.unique(mentions.sentence[head], return_inverse=True)
    named = len(np.unique(mentions.sentence))
    dropped["sentences with fewer than two names"] = len(texts) - named
    dropped["sentences with no pair that the schema has a group for"] = named - len(kept)
    bounds = list(map(slice, starts[kept].tolist(), (starts[kept + 1] - 1).tolist()))
    kept_texts = [text[part] for part in bounds]
    encoded = [kept_text.encode() for kept_text in kept_texts]
    fields = [
        _fields(kept_text, documents[owner])
        for kept_text, owner in zip(kept_texts, owners[kept].tolist(), strict=True)
    ]
    sentences = describe_sentences([folded[part] for part in bounds])
    sentences["size"] = list(map(len, fields))

    crowding = np.bincount(mentions.sentence, mentions.trust)[kept].astype(float)
    spans, wordings = _spans(job, text, folded, mentions, starts)
    rows = np.zeros(len(head), dtype=CANDIDATE)
    one, other = mentions.name[head], mentions.name[tail]
    rows["entities"] = np.minimum(one, other) << 32 | np.maximum(one, other)
    rows["quality"] = quality * _sentence_quality(kept_texts, encoded, crowding)[sentence]
    rows["sentence"], rows["group"] = sentence, group
    rows["head"], rows["tail"] = spans[head], spans[tail]
    rows["broken"] = mentions.is_broken[head] | mentions.is_broken[tail]
    rows["id"] = _ids(encoded, sentence, spans, head, tail)
    _, same_id, counts = np.unique(rows["id"], return_inverse=True, return_counts=True)
    rows["shares_id"] = counts[same_id] > 1
    uses = [spans["wording"], spans["wording"][mentions.is_listed]]
    usage = np.transpose([np.bincount(used, minlength=len(wordings)) for used in uses])
    batch = Batch(rows.tobytes(), sentences.tobytes(), b"".join(fields), wordings, usage)
    return AlignedChunk(batch, len(texts), dropped)


def _pairs(
    job: Job, mentions: Mentions, dropped: Counter[str]
) -> tuple[Indexes, Indexes, Indexes, Scores]:
    """Heads, tails, groups and quality, by sentence and then best first."""
    sentence, kind, trust = mentions.sentence, mentions.type, mentions.trust
    # Every mention is paired with each later one in its sentence.
    later = place_in_run(sentence[::-1])[::-1]
    first = np.repeat(np.arange(len(sentence)), later)
    second = first + 1 + place_in_run(first)
    gap = mentions.start[second] - mentions.end[first]
    apart = (gap >= 0) & (mentions.name[first] != mentions.name[second])

    groups = np.full((len(job.types), len(job.types)), -1)
    for number, (head_type, tail_type) in enumerate(job.groups):
        groups[job.types.index(head_type), job.types.index(tail_type)] = number
    forward = groups[kind[first], kind[second]]
    group = np.maximum(forward, groups[kind[second], kind[first]])
    dropped["pairs of types that the schema has no group for"] = int((apart & (group < 0)).sum())
    wanted = apart & (group >= 0)
    first, second, gap, forward, group = (a[wanted] for a in (first, second, gap, forward, group))

    quality = trust[first] * trust[second] / (1 + gap / 100)
    quality[mentions.enumeration[first] == mentions.enumeration[second]] *= _IN_ONE_LIST
    quality[kind[first] == kind[second]] *= _OF_ONE_TYPE
    quality[mentions.clause[first] != mentions.clause[second]] *= _ACROSS_A_SEMICOLON
    order = _best_first(sentence[first], quality, MAX_PAIRS_PER_SENTENCE)
    dropped[f"pairs beyond a sentence's best {MAX_PAIRS_PER_SENTENCE}"] = len(first) - len(order)
    # A same-type pair counts as forward: its head is first in the sentence.
    head, tail = np.where(forward >= 0, [first, second], [second, first])[:, order]
    return head, tail, group[order], quality[order]


def _best_first(sentence: Indexes, scores: Scores, most: int) -> Indexes:
    """By sentence, then by falling score, up to `most` for each sentence."""
    order = np.argsort((sentence << 32) - (scores * 1e9).astype(np.intp), kind="stable")
    return order[place_in_run(sentence[order]) < most]


def _sentence_quality(texts: list[str], encoded: list[bytes], crowding: Scores) -> Scores:
    # In UTF-8 bytes, a Chinese sentence and its English translation are about as long.
    size = np.array(list(map(len, encoded)))
    length = np.minimum((size + 45) / 90, 600 / (size + 360)).clip(max=1)
    statement = np.where(list(map(is_statement, texts)), 1, _NOT_A_STATEMENT)
    return np.asarray(length * statement / (1 + (crowding - 2).clip(min=0) / 20))


def _ids(
    texts: list[bytes], sentence: Indexes, spans: Table, head: Indexes, tail: Indexes
) -> NDArray[np.uint64]:
    """What `instance.identity_of` gives for each candidate, as a number.

    Calling that takes three times as long, which would add a fifth to the whole alignment. Here
    each sentence and span is encoded once, and not again for each pair that it is in.
    """
    offsets = list(map(b"(%d, %d)".__mod__, spans[["start", "end"]].tolist()))
    digests = [
        blake2b(b"[%b, %b]%b" % (offsets[h], offsets[t], texts[s]), digest_size=8).digest()
        for s, h, t in zip(sentence.tolist(), head.tolist(), tail.tolist(), strict=True)
    ]
    return np.frombuffer(b"".join(digests), dtype=">u8")


def _fields(text: str, document: Document) -> bytes:
    source = {"url": document.url} if document.url else {}
    return json_fields(text=text, document=document.id, **source)


def _spans(
    job: Job, text: str, folded: str, mentions: Mentions, starts: Indexes
) -> tuple[Table, list[tuple[str, str]]]:
    """A SPAN for each mention, and the wordings that they point to."""
    start, end = mentions.start, mentions.end
    points = code_points(folded)
    is_variable = code_points(text) != points
    spaces = np.flatnonzero(points == ord(" "))
    is_variable[spaces] |= are_chinese(points[[spaces - 1, spaces + 1]]).any(axis=0)
    variable = np.flatnonzero(is_variable)
    # Most mentions have no capital, wide form or optional space. Then the name, the type and the
    # length fix the wording. Each of the others gets a key of its own, below zero.
    is_plain = variable.searchsorted(start) == variable.searchsorted(end)
    plain_key = mentions.name << 32 | mentions.type << 16 | end - start
    key = np.where(is_plain, plain_key, -1 - np.arange(len(end)))
    _, example, wording = np.unique(key, return_index=True, return_inverse=True)
    spans = np.empty(len(start), dtype=SPAN)
    spans["start"] = start - starts[mentions.sentence]
    spans["end"] = end - starts[mentions.sentence]
    spans["wording"] = wording
    examples = np.stack([start, end, mentions.type])[:, example].T.tolist()
    return spans, [(text[left:right], job.types[kind]) for left, right, kind in examples]
