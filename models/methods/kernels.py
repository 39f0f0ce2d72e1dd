"""Inner products between the rows of many episodes."""

from torch import Tensor

from tinyrel.models.encoders.base import Inputs
from tinyrel.models.methods.base import lookup

LARGEST_GRAM = 8000
"""Past this many instances, episodes use too few of the pairs to pay for them all."""
_GATHERED_FLOATS = 2**22


def with_gram(encoded: Inputs, largest: float = LARGEST_GRAM) -> Inputs:
    """Add the inner products of all the vectors, unless there are more than `largest` vectors."""
    vectors = encoded["vectors"]
    return encoded | ({"gram": vectors @ vectors.T} if len(vectors) <= largest else {})


def inner_products(encoded: Inputs, left: Tensor, right: Tensor) -> Tensor:
    """[B, L, R] for rows [B, L] and [B, R]."""
    vectors = encoded["vectors"]
    if "gram" in encoded:
        return lookup(encoded["gram"].flatten(), left[..., None] * len(vectors) + right[:, None])
    size = max(1, _GATHERED_FLOATS // (left.shape[1] * vectors.shape[1]))
    # Small results kept between large temporaries would pin the heap, and waste gigabytes.
    products = vectors.new_empty(*left.shape, right.shape[1])
    for first in range(0, len(left), size):
        some = slice(first, first + size)
        products[some] = lookup(vectors, left[some]) @ lookup(vectors, right[some]).mT
    return products
