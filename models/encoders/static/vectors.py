"""Frozen token vectors for the CNN, LSTM and Transformer encoders."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from io import BufferedIOBase
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tinyrel.errors import input_error
from tinyrel.io.reading import content_suffix, open_bytes, open_utf8, read_json
from tinyrel.models.encoders.hub import load_pretrained, weights_version
from tinyrel.models.encoders.subwords import splitter
from tinyrel.models.encoders.tokens import split_words

WIDTH = 100
# GloVe's spread, which the papers' learning rates assume.
SPREAD = 0.5
_HASHED_ROWS = 20_000
_FILE_SUFFIXES = {".txt", ".vec", ".bin", ".gz", ".json"}

WordVector = tuple[str, NDArray[np.float32]]


@dataclass(frozen=True, eq=False)
class Vectors:
    table: Tensor  # [vocabulary, width]
    split: Callable[[str], list[int]]
    unknown: int
    version: str = "random"
    """It changes when the file or the model does."""
    _copies: dict[object, Tensor] = field(default_factory=dict)

    def like(self, other: Tensor) -> Tensor:
        """The table on that tensor's device and in its type. All models share this one copy."""
        if (key := (other.device, other.dtype)) not in self._copies:
            self._copies[key] = self.table.to(other.device, other.dtype)
        return self._copies[key]


def load_vectors(name: str, fold_characters: bool = True) -> Vectors:
    """`random`, a GloVe or word2vec file, or a pretrained model whose input embeddings serve."""
    if Path(name).suffix in _FILE_SUFFIXES and not Path(name).exists():
        raise input_error(name, None, "no such file of word vectors")
    return _load(name, name if name == "random" else weights_version(name), fold_characters)


@lru_cache(maxsize=2)
def _load(name: str, version: str, fold_characters: bool) -> Vectors:
    if name == "random":
        return _with_hashed_rows({}, torch.empty(0, WIDTH))
    if Path(name).is_file():
        return replace(_from_file(Path(name)), version=version)
    tokenizer, model = load_pretrained(name)
    embeddings = model.get_input_embeddings().weight.detach()
    centred = embeddings - embeddings.mean(0)
    table = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -WIDTH:]
    split = splitter(tokenizer, fold_characters=fold_characters)
    return Vectors(table * SPREAD / table.std(), split, tokenizer.unk_token_id, version)


def _with_hashed_rows(known: dict[str, int], table: Tensor) -> Vectors:
    """Words without a vector get a fixed random one, so that they still differ from each other."""
    spread = table.std() if known else SPREAD
    noise = torch.randn(_HASHED_ROWS, table.shape[1], generator=torch.Generator().manual_seed(0))

    def split(text: str) -> list[int]:
        return [
            known.get(word, len(table) + zlib.crc32(word.encode()) % _HASHED_ROWS)
            for word in split_words(text)
        ]

    return Vectors(torch.cat([table, noise * spread]), split, unknown=len(table))


def _from_file(path: Path) -> Vectors:
    rows: dict[str, NDArray[np.float32]] = {}
    try:
        for word, vector in _read_rows(path):
            # Files list frequent words first, so the commonest spelling wins.
            rows.setdefault(word.lower(), vector)
        table = torch.from_numpy(np.stack(list(rows.values())))
        if table.dim() != 2 or not table.numel() or not table.isfinite().all():
            raise ValueError("each word needs a row of finite numbers")
    except (ValueError, AttributeError) as error:
        place = f"after {len(rows)} words"
        raise input_error(path, place, f"not GloVe or word2vec vectors ({error})") from None
    return _with_hashed_rows({word: index for index, word in enumerate(rows)}, table)


def _read_rows(path: Path) -> Iterator[WordVector]:
    if content_suffix(path) == ".json":
        yield from ((word, np.array(row, np.float32)) for word, row in read_json(path).items())
        return
    is_binary = content_suffix(path) == ".bin"
    with open_bytes(path) if is_binary else open_utf8(path) as file:
        start, first = file.tell(), file.readline().split()
        if len(first) == 2:  # word2vec's header: the number of words, and their width
            count, width = map(int, first)
        else:
            count, width = 0, len(first) - 1
            file.seek(start)
        if is_binary:
            yield from (_binary_row(file, width) for _ in range(count))
        else:
            yield from (_text_row(line, width) for line in file if line.strip())


def _text_row(line: bytes, width: int) -> WordVector:
    word, *numbers = line.rsplit(maxsplit=width)
    if len(numbers) != width:
        raise ValueError(f"expected a word and {width} numbers")
    return word.decode(errors="replace"), np.array(numbers, np.float32)


def _binary_row(file: BufferedIOBase, width: int) -> WordVector:
    word = b"".join(iter(lambda: file.read(1).strip(b" "), b""))
    return word.strip().decode(errors="replace"), np.frombuffer(file.read(4 * width), "<f4", width)
