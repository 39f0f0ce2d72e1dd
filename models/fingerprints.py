"""Short digests, so that stored work is reused only when nothing that it rests on has changed."""

import hashlib
from collections.abc import Iterable

from torch import Tensor

_SAMPLED_VALUES = 997


def fingerprint(value: object, tensors: Iterable[Tensor] = ()) -> str:
    """Of the value's `repr`, and of each tensor an even sample: a whole BERT would take seconds."""
    digest = hashlib.blake2b(repr(value).encode(), digest_size=12)
    for tensor in tensors:
        sample = tensor.detach().flatten()[:: tensor.numel() // _SAMPLED_VALUES + 1]
        digest.update(sample.cpu().numpy().tobytes())
    return digest.hexdigest()
