"""The workers' share of alignment: a chunk of documents to scored candidates."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from tinyrel.crawlers.align.candidates import (
    CANDIDATE,
    SPAN,
    Batch,
    Indexes,
    Scores,
    Table,
    Wording,
    json_fields,
)
from tinyrel.crawlers.align.dictionary import TRIGGER, Dictionary
from tinyrel.crawlers.align.folding import are_chinese, code_points, fold
from tinyrel.crawlers.align.mentions import UNLISTED, MentionFinder, Mentions
from tinyrel.crawlers.align.pairs import Choice, choose_pairs
from tinyrel.crawlers.align.ranking import best_of_each_sentence, describe_sentences
from tinyrel.crawlers.align.sentences import is_statement, split_sentences
from tinyrel.crawlers.align.tagging import Tagging
from tinyrel.crawlers.align.triggers import TriggerFinder
from tinyrel.crawlers.documents import Document

MAX_MENTIONS_PER_SENTENCE = 60

_NOT_A_STATEMENT = 0.7


@dataclass(frozen=True)
class Job:
    """All that a worker needs besides its documents."""

    dictionary: Dictionary
    types: tuple[str, ...]
    groups: tuple[tuple[str, str], ...]
    """Each group's head type and tail type."""
    finds_triggers: bool = False
    tagging: Tagging | None = None


@dataclass(frozen=True)
class AlignedChunk:
    batch: Batch
    sentences: int
    dropped: Counter[str]


class _Text:
    """A chunk's sentences as one text, with a line break before and after each."""

    def __init__(self, documents: list[Document]) -> None:
        by_document = [split_sentences(document.text) for document in documents]
        self.empty_documents = by_document.count([])
        self.sentences = [text for sentences in by_document for text in sentences]
        self.owners = np.repeat(np.arange(len(documents)), list(map(len, by_document)) or 0)
        """The number of each sentence's document."""
        self.written = "\n".join(["", *self.sentences, ""])
        self.folded = fold(self.written)
        self.starts = np.flatnonzero(code_points(self.folded) == ord("\n")) + 1


_mention_finder = lru_cache(maxsize=1)(MentionFinder)
_trigger_finder = lru_cache(maxsize=1)(TriggerFinder)


def align_chunk(job: Job, chunk: Iterable[Document]) -> AlignedChunk:
    """Depends on its arguments alone, so any process or machine gives the same result."""
    documents = list(chunk)
    text = _Text(documents)
    dropped = Counter({"documents with no text": text.empty_documents})
    find = _find_triggers if job.finds_triggers else _find_pairs
    mentions, choice = find(job, text, dropped)
    batch = _batch(job, documents, text, mentions, choice)
    return AlignedChunk(batch, len(text.sentences), dropped)


def _find_pairs(job: Job, text: _Text, dropped: Counter[str]) -> tuple[Mentions, Choice]:
    tagged = job.tagging.mentions(text.sentences, text.starts, dropped) if job.tagging else None
    mentions = _mention_finder(job.dictionary, job.types).mentions(text.folded, tagged)
    mentions = mentions.only(np.sort(_best_mentions(mentions, dropped)))
    choice = choose_pairs(mentions, job.types, job.groups, dropped)
    named = len(np.unique(mentions.sentence))
    paired = len(np.unique(mentions.sentence[choice.mentions[0]]))
    dropped["sentences with fewer than two names"] = len(text.sentences) - named
    dropped["sentences with no pair that the schema has a group for"] = named - paired
    return mentions, choice


def _find_triggers(job: Job, text: _Text, dropped: Counter[str]) -> tuple[Mentions, Choice]:
    mentions = _trigger_finder(job.dictionary).mentions(text.written, text.folded)
    best = _best_mentions(mentions, dropped)
    dropped["sentences with no trigger"] = len(text.sentences) - len(np.unique(mentions.sentence))
    return mentions, Choice(best[None], np.zeros_like(best), mentions.trust[best])


def _best_mentions(mentions: Mentions, dropped: Counter[str]) -> Indexes:
    best = best_of_each_sentence(mentions.sentence, mentions.trust, MAX_MENTIONS_PER_SENTENCE)
    reason = f"mentions beyond a sentence's best {MAX_MENTIONS_PER_SENTENCE}"
    dropped[reason] = len(mentions.trust) - len(best)
    return best


def _batch(
    job: Job, documents: list[Document], text: _Text, mentions: Mentions, choice: Choice
) -> Batch:
    # A trigger is both the head and the tail of its row.
    head, tail = choice.mentions[0], choice.mentions[-1]
    kept, sentence = np.unique(mentions.sentence[head], return_inverse=True)
    bounds = list(map(slice, text.starts[kept].tolist(), (text.starts[kept + 1] - 1).tolist()))
    kept_texts = [text.written[part] for part in bounds]
    encoded = [kept_text.encode() for kept_text in kept_texts]
    fields = [
        _fields(kept_text, documents[owner])
        for kept_text, owner in zip(kept_texts, text.owners[kept].tolist(), strict=True)
    ]
    sentences = describe_sentences([text.folded[part] for part in bounds])
    sentences["size"] = list(map(len, fields))

    crowding = np.bincount(mentions.sentence, mentions.trust)[kept].astype(float)
    spans, wordings = _spans(job, text, mentions)
    rows = np.zeros(len(head), dtype=CANDIDATE)
    one, other = mentions.entity[head], mentions.entity[tail]
    rows["entities"] = np.minimum(one, other) << 32 | np.maximum(one, other)
    rows["quality"] = choice.quality * _sentence_quality(kept_texts, encoded, crowding)[sentence]
    rows["sentence"], rows["group"] = sentence, choice.group
    rows["head"], rows["tail"] = spans[head], spans[tail]
    rows["broken"] = mentions.is_broken[head] | mentions.is_broken[tail]
    rows["id"] = _ids(encoded, sentence, spans, choice.mentions)
    _, same_id, counts = np.unique(rows["id"], return_inverse=True, return_counts=True)
    rows["shares_id"] = counts[same_id] > 1
    uses = [spans["wording"], spans["wording"][mentions.is_confirmed]]
    usage = np.transpose([np.bincount(used, minlength=len(wordings)) for used in uses])
    return Batch(rows.tobytes(), sentences.tobytes(), b"".join(fields), wordings, usage)


def _sentence_quality(texts: list[str], encoded: list[bytes], crowding: Scores) -> Scores:
    # In UTF-8 bytes, a Chinese sentence and its English translation are about as long.
    size = np.array(list(map(len, encoded)))
    length = np.minimum((size + 45) / 90, 600 / (size + 360)).clip(max=1)
    statement = np.where(list(map(is_statement, texts)), 1, _NOT_A_STATEMENT)
    return np.asarray(length * statement / (1 + (crowding - 2).clip(min=0) / 20))


def _ids(texts: list[bytes], sentence: Indexes, spans: Table, roles: Indexes) -> NDArray[np.uint64]:
    """What `instance.identity_of` gives for each candidate, as a number.

    Calling that takes three times as long, which would add a fifth to the whole alignment. Here
    each sentence and span is encoded once, and not again for each pair that it is in.
    """
    offsets = list(map(b"(%d, %d)".__mod__, spans[["start", "end"]].tolist()))
    template = b"[" + b", ".join([b"%b"] * len(roles)) + b"]%b"
    columns = [map(offsets.__getitem__, role) for role in roles.tolist()]
    columns.append(map(texts.__getitem__, sentence.tolist()))
    digests = [
        blake2b(template % parts, digest_size=8).digest() for parts in zip(*columns, strict=True)
    ]
    return np.frombuffer(b"".join(digests), dtype=">u8")


def _fields(text: str, document: Document) -> bytes:
    source = {"url": document.url} if document.url else {}
    return json_fields(text=text, document=document.id, **source)


def _spans(job: Job, text: _Text, mentions: Mentions) -> tuple[Table, list[Wording]]:
    """A SPAN for each mention, and the wordings that they point to."""
    start, end = mentions.start, mentions.end
    points = code_points(text.folded)
    is_variable = code_points(text.written) != points
    spaces = np.flatnonzero(points == ord(" "))
    is_variable[spaces] |= are_chinese(points[[spaces - 1, spaces + 1]]).any(axis=0)
    variable = np.flatnonzero(is_variable)
    # Most mentions have no capital, wide form or optional space. Then the name, the type and the
    # length fix the wording. Each of the others gets a key of its own, below zero.
    is_plain = variable.searchsorted(start) == variable.searchsorted(end)
    is_plain &= mentions.name != UNLISTED
    if job.finds_triggers:
        is_plain[:] = False  # Forms of one verb may be equally long, as "sank" and "sunk" are.
    plain_key = mentions.name << 32 | mentions.type << 16 | end - start
    key = np.where(is_plain, plain_key, -1 - np.arange(len(end)))
    _, example, wording = np.unique(key, return_index=True, return_inverse=True)
    spans = np.empty(len(start), dtype=SPAN)
    spans["start"] = start - text.starts[mentions.sentence]
    spans["end"] = end - text.starts[mentions.sentence]
    examples = np.stack([start, end, mentions.name, mentions.type])[:, example].T.tolist()
    known: dict[Wording, int] = {}
    numbers = [
        known.setdefault(_wording(job, text.written[left:right], name, kind), len(known))
        for left, right, name, kind in examples
    ]
    spans["wording"] = np.array(numbers, dtype=np.intp)[wording]
    return spans, list(known)


def _wording(job: Job, text: str, name: int, type_number: int) -> Wording:
    kind = TRIGGER if job.finds_triggers else job.types[type_number]
    is_listed = name != UNLISTED and kind in job.dictionary.types[name]
    main_name = job.dictionary.main_name(name, kind) if is_listed else text
    return text, kind, "" if main_name == text else main_name
