"""Mentions from a named-entity tagger, and the types of a schema that its tags stand for."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from tinyrel.crawlers.align.candidates import Indexes, Scores
from tinyrel.crawlers.align.jieba_tagger import JiebaTagger
from tinyrel.errors import TinyrelError

JIEBA = "jieba"


class Tagger(Protocol):
    """What `align` needs of a named-entity tagger. Workers get a pickled copy."""

    @property
    def tags(self) -> Collection[str]:
        """All the tags that it gives, such as PER and LOC."""

    def tag(self, sentences: Sequence[str]) -> Iterable[Iterable[tuple[int, int, str, float]]]:
        """Each sentence's mentions: start, end, tag, and a confidence from 0 to 1."""


def names_a_model(ner: Tagger | Path | str | None) -> bool:
    return isinstance(ner, Path | str) and ner != JIEBA


def load_tagger(ner: Tagger | Path | str, device: str | None) -> Tagger:
    """jieba's tagger, a Hugging Face model by its name or folder, or else `ner` itself."""
    if names_a_model(ner):
        # The crawlers' only use of the models. It waits until now, since it imports torch.
        from tinyrel.models.tagger import ModelTagger

        return ModelTagger(str(ner), device)
    if isinstance(ner, Path | str):
        return JiebaTagger()
    if not (hasattr(ner, "tags") and hasattr(ner, "tag")):
        raise TinyrelError(
            f"`ner` takes {JIEBA!r}, a model's name or folder, or an object with `tags` and "
            f"`tag(sentences)`, not {type(ner).__name__}"
        )
    return ner


class Tagged(NamedTuple):
    """A tagger's mentions, by their places in a text of many sentences."""

    start: Indexes
    end: Indexes
    type: Indexes
    confidence: Scores


@dataclass(frozen=True)
class Tagging:
    tagger: Tagger
    types: Mapping[str, int]
    """For each tag that is wanted, the number of its type."""

    def mentions(self, sentences: list[str], starts: Indexes, dropped: Counter[str]) -> Tagged:
        """`starts` has each sentence's place in the text."""
        distinct = list(dict.fromkeys(sentences))
        found = dict(zip(distinct, map(list, self.tagger.tag(distinct)), strict=True))
        places, confidences = [], []
        for sentence, offset in zip(sentences, starts.tolist(), strict=False):
            for start, end, tag, confidence in found[sentence]:
                if not (0 <= start < end <= len(sentence) and 0 <= confidence <= 1):
                    mention = (start, end, tag, confidence)
                    raise TinyrelError(f"the tagger's {mention} is no mention in {sentence!r}")
                if tag in self.types:
                    places.append((offset + start, offset + end, self.types[tag]))
                    confidences.append(confidence)
                else:
                    dropped[f"mentions tagged {tag}, which stands for no type"] += 1
        start, end, kind = np.fromiter(places, dtype=(np.intp, 3)).T
        return Tagged(start, end, kind, np.array(confidences, dtype=float))
