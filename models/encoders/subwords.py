"""Text to the token ids of a pretrained model."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Any

_PLAIN_FORMS = {"“": '"', "”": '"', "‘": "'", "’": "'", "—": "-", "–": "-", "…": "..."}
# BERT cuts text at white space and around each of the common Chinese characters.
_BERT_WORD = re.compile(r"[\u4e00-\u9fff]|[^\u4e00-\u9fff \t\r\n]+")
_REMEMBERED = 2**16


def splitter(tokenizer: Any, *, fold_characters: bool) -> Callable[[str], list[int]]:
    """A function from text to ids. A literal `[MASK]` or `[SEP]` stays ordinary text."""
    from tokenizers import models, normalizers, pre_tokenizers

    backend = tokenizer.backend_tokenizer
    cuts_as_bert = (
        isinstance(backend.normalizer, normalizers.BertNormalizer)
        and backend.normalizer.handle_chinese_chars
        and all(token.special for token in backend.get_added_tokens_decoder().values())
    )
    if isinstance(backend.model, models.Unigram):
        # SentencePiece would put a space before each piece of a sentence, even in Chinese.
        backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
    backend.no_truncation()
    backend.no_padding()
    backend.encode_special_tokens = True
    if fold_characters:
        fold_missing_characters(backend, tokenizer.unk_token_id)

    @lru_cache(_REMEMBERED)
    def split(text: str) -> list[int]:
        return backend.encode(text, add_special_tokens=False).ids

    def split_word_by_word(text: str) -> list[int]:
        # Words recur, and looking one up is ten times as fast as tokenizing it.
        return list(chain.from_iterable(map(split, _BERT_WORD.findall(text))))

    return split_word_by_word if cuts_as_bert else split


def fold_missing_characters(backend: Any, unknown: int | None) -> None:
    """Make the tokenizer replace the capitals, accents and marks that its vocabulary lacks.

    bert-base-chinese has no capitals, and would read vitamins A to E as one unknown token.
    """
    from tokenizers import normalizers

    def lacks(text: str) -> bool:
        return unknown in backend.encode(text, add_special_tokens=False).ids

    steps: list[Any] = [
        normalizers.Replace(mark, plain)
        for mark, plain in _PLAIN_FORMS.items()
        if lacks(mark) and not lacks(plain)
    ]
    if lacks("A") and not lacks("a"):
        steps.append(normalizers.BertNormalizer(handle_chinese_chars=False, lowercase=True))
    if steps:
        backend.normalizer = normalizers.Sequence([*steps, *filter(None, [backend.normalizer])])
