"""Named entities from any Hugging Face token-classification model, for `align --ner`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import torch

from tinyrel.errors import TinyrelError
from tinyrel.models.common.devices import choose_device, fast_precision
from tinyrel.models.encoders.base import pad, token_mask
from tinyrel.models.encoders.frozen.reader import batches_by_length
from tinyrel.models.encoders.hub import transformers_silenced
from tinyrel.runtime.progress import progress_bar

_MOST_TOKENS = 512
_HYPHENS = ("-", "\u2010", "\u2011")
_OUTSIDE = "O"
_PREFIXED = re.compile(r"(?P<position>[BIESLUM])[-_](?P<tag>.+)")
_SUFFIXED = re.compile(r"(?P<tag>.+)-(?P<position>[BIESLU])")
_INITIALS = re.compile(r"\b[A-Z]\.[A-Z]$")
# Below Thai come the scripts that put spaces between words. Accented Latin and Greek follow later.
_SPACED = re.compile("[\0-\u0dff\u1e00-\u206f]{2}")

Mention = tuple[int, int, str, float]
"""Start, end, tag and confidence."""


class Label(NamedTuple):
    """One of a model's outputs, in any of the schemes IO, BIO, BIOES, BMES and BILOU."""

    tag: str
    begins: bool
    ends: bool

    @classmethod
    def parse(cls, name: str) -> "Label":
        if name in ("B", "I"):
            name += "-ENTITY"
        if found := _PREFIXED.fullmatch(name) or _SUFFIXED.fullmatch(name):
            return cls(found["tag"], found["position"] in "BSU", found["position"] in "ELSU")
        return cls(name, begins=False, ends=False)


class Piece(NamedTuple):
    """A token, or a word, with the model's answer."""

    start: int
    end: int
    label: Label
    confidence: float


class ModelTagger:
    """A model by its Hugging Face name or folder. It runs on the GPU if there is one."""

    def __init__(self, name: str, device: str | None = None) -> None:
        self._arguments = name, device
        self._device = choose_device(device)
        self._tokenizer, model = _load(name)
        self._model = model.to(self._device, fast_precision(self._device)).eval()
        names = model.config.id2label
        self._labels = [Label.parse(names[output]) for output in range(len(names))]
        self.tags = sorted({label.tag for label in self._labels} - {_OUTSIDE})
        same_tag = [[one.tag == other.tag for one in self._labels] for other in self._labels]
        self._same_tag = torch.tensor(same_tag, dtype=torch.float32, device=self._device)
        # RoBERTa and its like keep two of their positions for padding.
        positions = getattr(model.config, "max_position_embeddings", _MOST_TOKENS + 2) - 2
        self._window = min(self._tokenizer.model_max_length, positions, _MOST_TOKENS)

    def __reduce__(self) -> tuple[type, tuple[str, str | None]]:
        """A worker loads the model by its name, which is far less to send than the weights."""
        return type(self), self._arguments

    def tag(self, sentences: Sequence[str]) -> list[list[Mention]]:
        """Each sentence's mentions. One that is too long is read in overlapping windows."""
        if not sentences:
            return []
        margin = self._window // 8
        windows = self._tokenizer(
            list(sentences),
            truncation=True,
            max_length=self._window,
            stride=2 * margin,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        owners = windows["overflow_to_sample_mapping"]
        answers = dict(self._answers(windows["input_ids"]))
        tokens: list[list[Piece]] = [[] for _ in sentences]
        for number, owner in enumerate(owners):
            # The tokenizer's own tokens, such as [CLS], belong to no sequence.
            described = windows["offset_mapping"][number], windows.sequence_ids(number)
            pieces = [
                Piece(start, end, *answers[number][place])
                for place, ((start, end), sequence) in enumerate(zip(*described, strict=True))
                if sequence is not None
            ]
            # Each of two windows answers for the half of their overlap that is nearer its middle.
            if tokens[owner]:
                tokens[owner][-margin:] = pieces[margin:]
            else:
                tokens[owner] = pieces
        return list(map(mentions_in, sentences, tokens))

    def _answers(self, ids: list[list[int]]) -> Iterator[tuple[int, list[tuple[Label, float]]]]:
        """Each window's number, and for each of its tokens the label and its tag's probability."""
        lengths = {number: len(window) for number, window in enumerate(ids) if window}
        with progress_bar("Tagging", sum(lengths.values())) as advance:
            for batch in batches_by_length(lengths, self._device):
                outputs, confidences = self._predict([ids[number] for number in batch])
                for number, best, sure in zip(batch, outputs, confidences, strict=True):
                    yield number, [(self._labels[n], p) for n, p in zip(best, sure, strict=True)]
                advance(sum(lengths[number] for number in batch))

    @torch.no_grad()
    def _predict(self, batch: list[list[int]]) -> tuple[list[list[int]], list[list[float]]]:
        ids = pad(batch, self._tokenizer.pad_token_id or 0)
        mask = token_mask(torch.tensor(list(map(len, batch))), ids.shape[1]).long()
        output = self._model(input_ids=ids.to(self._device), attention_mask=mask.to(self._device))
        probabilities = output.logits.float().softmax(-1)
        best = probabilities.argmax(-1)
        confidence = (probabilities * self._same_tag[best]).sum(-1).clamp(max=1)
        return best.tolist(), confidence.tolist()


def mentions_in(sentence: str, tokens: Iterable[Piece]) -> list[Mention]:
    """Join labelled tokens into mentions, which never cut a word of an alphabetic script."""
    runs: list[list[Piece]] = []
    for word in _with_hyphens_joined(sentence, _words(sentence, tokens)):
        if runs and _continues(sentence, runs[-1][-1], word):
            runs[-1].append(word)
        else:
            runs.append([word])
    mentions = []
    for run in runs:
        start, end, tag = run[0].start, run[-1].end, run[0].label.tag
        # Models tend to take the last stop of "U.S." for the end of a sentence.
        if _INITIALS.search(sentence, start, end) and sentence.startswith(".", end):
            end += 1
        if tag != _OUTSIDE and any(map(str.isalnum, sentence[start:end])):
            mentions.append((start, end, tag, fmean(word.confidence for word in run)))
    return mentions


def _words(sentence: str, tokens: Iterable[Piece]) -> list[Piece]:
    """A word takes the label of its first piece, which is the one that most models are taught.

    The tokenizer's own words will not do: to SentencePiece, a Chinese sentence is one word.
    """
    words: list[Piece] = []
    for token in tokens:
        # Some tokenizers count the space before a word as a part of it.
        start = token.end - len(sentence[token.start : token.end].lstrip())
        if start == token.end:
            continue
        if words and _is_in_the_same_word(sentence, words[-1].end, start):
            words[-1] = words[-1]._replace(end=token.end)
        else:
            words.append(token._replace(start=start))
    return words


def _with_hyphens_joined(sentence: str, words: list[Piece]) -> list[Piece]:
    """A hyphen takes the tag of the words on both its sides, as in "Berners-Lee"."""
    joined = list(words)
    for place in range(1, len(words) - 1):
        before, word, after = words[place - 1 : place + 2]
        if (
            sentence[word.start : word.end] in _HYPHENS
            and word.label.tag == _OUTSIDE
            and before.label.tag == after.label.tag
            and _touch(sentence, before.end, word.start)
            and _touch(sentence, word.end, after.start)
        ):
            joined[place] = before._replace(start=word.start, end=word.end)
    return joined


def _is_in_the_same_word(sentence: str, end: int, start: int) -> bool:
    # The bytes of one rare character are several tokens with the same offsets.
    if start < end:
        return True
    return _touch(sentence, end, start) and sentence[start - 1 : start + 1].isalnum()


def _continues(sentence: str, before: Piece, word: Piece) -> bool:
    if before.label.tag != word.label.tag:
        return False
    # A model that was taught "U.S." as one word may begin anew at each of its parts.
    return _touch(sentence, before.end, word.start) or not (before.label.ends or word.label.begins)


def _touch(sentence: str, end: int, start: int) -> bool:
    """Whether two pieces have no space between them, in a script that parts words with spaces."""
    return end == start and _SPACED.fullmatch(sentence, end - 1, end + 1) is not None


def _load(name: str) -> tuple[Any, Any]:
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    advice = "`--ner` takes a token-classification model, such as dslim/bert-base-NER, or `jieba`"
    try:
        with transformers_silenced():
            model, loading = AutoModelForTokenClassification.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
            tokenizer = AutoTokenizer.from_pretrained(
                name, split_special_tokens=True, trust_remote_code=False
            )
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise TinyrelError(f"cannot load the tagger {name!r}: {cause} {advice}") from None
    # A classifier of sentences has weights of the right shape, so they do not show as missing.
    reads_sentences = "SequenceClassification" in str(model.config.architectures)
    if loading["missing_keys"] or reads_sentences:
        raise TinyrelError(f"{name!r} was not trained to tag words; {advice}")
    if not tokenizer.is_fast:
        raise TinyrelError(f"the tokenizer of {name!r} cannot tell where in a text its tokens are")
    return tokenizer, model
