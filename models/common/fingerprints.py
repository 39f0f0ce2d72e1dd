"""Short hashes, so that stored work is reused only when nothing that it rests on has changed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash

if TYPE_CHECKING:
    from torch import Tensor

_SAMPLED_VALUES = 997


def fingerprint(value: object, tensors: Iterable["Tensor"] = ()) -> str:
    """A hash of the value's `repr` and of every number in the tensors."""
    digest = hashlib.blake2b(repr(value).encode(), digest_size=12)
    for tensor in tensors:
        # xxHash reads a whole BERT in a tenth of a second.
        digest.update(xxhash.xxh3_128_digest(tensor.detach().cpu().contiguous().numpy().data))
    return digest.hexdigest()


def sampled_fingerprint(value: object, tensors: Iterable["Tensor"]) -> str:
    """As `fingerprint`, but of an even sample of each tensor. Files of format 1 hold this hash."""
    digest = hashlib.blake2b(repr(value).encode(), digest_size=12)
    for tensor in tensors:
        sample = tensor.detach().flatten()[:: tensor.numel() // _SAMPLED_VALUES + 1]
        digest.update(sample.cpu().numpy().tobytes())
    return digest.hexdigest()


def files_fingerprint(paths: Iterable[Path]) -> str:
    """A hash of the files' contents."""
    digest = xxhash.xxh3_128()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(2**24):
                digest.update(block)
    return digest.hexdigest()
