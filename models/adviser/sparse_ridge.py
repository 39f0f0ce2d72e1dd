"""A ridge classifier on sparse n-grams, for more candidates than there is time to encode with BERT.

Unlike the few-shot encoders it reads the mentions' names: its classes are the ones it learns.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize, sparse, special

from tinyrel.instance import Instance
from tinyrel.models.encoders.tokens import split_words

Floats = NDArray[np.float32]

BUCKETS = 2**18
# Words on each side of a mention that count as near it.
_NEAR = 4
# Words kept at each end of the gap between the mentions.
_HALF_GAP = 8
# Characters read on each side of a mention, which bounds the work on a very long text.
_REACH = 60
_PENALTY = 1.0
_USUAL_SCALE = 6.0
_VIEW_WEIGHTS = {"layout": 0.3, "context": 0.5}


def sparse_features(instances: Iterable[Instance]) -> sparse.csr_array:
    """[instances, BUCKETS]. Each view of an instance has a fixed length, however many n-grams."""
    columns: list[int] = []
    values: list[float] = []
    ends = [0]
    for instance in instances:
        for view, grams in _views(instance).items():
            salt = zlib.crc32(view.encode())
            codes = {zlib.crc32(gram.encode(), salt) % BUCKETS for gram in grams}
            columns += codes
            values += [(_VIEW_WEIGHTS.get(view, 1) / max(1, len(codes))) ** 0.5] * len(codes)
        ends.append(len(columns))
    arrays = (np.array(values, np.float32), np.array(columns, np.int32), np.array(ends, np.int32))
    return sparse.csr_array(arrays, shape=(len(ends) - 1, BUCKETS))


def _views(instance: Instance) -> dict[str, list[str]]:
    text, spans = instance.text, instance.spans
    views: dict[str, list[str]] = {"names": [], "near": [], "context": []}
    for role, span in spans.items():
        name = split_words(span.text[-_REACH:])
        before = split_words(text[max(0, span.start - _REACH) : span.start])
        after = split_words(text[span.end : span.end + _REACH])
        views[role] = name + _bigrams(["^", *name, "$"])
        views["names"] += name
        views["context"] += before + after
        for side, words in (("<", before[::-1][:_NEAR]), (">", after[:_NEAR])):
            touching = [side + " ".join(words[:count]) for count in (1, 2)]
            views["near"] += [role + side + word for word in words + touching]
    if instance.trigger:
        return views
    (role, first), (_, second) = sorted(spans.items(), key=lambda entry: entry[1].start)
    gap = split_words(text[first.end : second.start])
    views["layout"] = [role, f"{role} {min(len(gap).bit_length(), 6)}"]
    if len(gap) > 2 * _HALF_GAP:
        gap[_HALF_GAP:-_HALF_GAP] = ["…"]
    views["between"] = gap + _bigrams([f"<{role}", *gap, f"{role}>"])
    return views


def _bigrams(words: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


@dataclass(frozen=True)
class SparseRidge:
    weights: Floats
    offsets: Floats
    held_out: Floats
    """[examples, classes]: each example's probabilities, had it been left out of the fit."""

    @classmethod
    def fit(cls, features: sparse.csr_array, targets: Floats) -> "SparseRidge":
        """`targets` is [examples, classes], and each of its rows sums to 1."""
        kernel = (features @ features.T).toarray()
        kernel[np.diag_indices_from(kernel)] += _PENALTY
        inverse = linalg.inv(kernel, overwrite_a=True)
        centred = targets - targets.mean(0)
        duals = inverse @ centred
        # Ridge regression gives its leave-one-out outputs in closed form.
        outputs = centred - duals / inverse.diagonal()[:, None]
        scale, offsets = _calibration(outputs, targets)
        held_out = special.softmax(scale * outputs + offsets, axis=1)
        return cls(features.T @ (scale * duals), offsets, held_out)

    def probabilities(self, features: sparse.csr_array) -> Floats:
        found: Floats = special.softmax(features @ self.weights + self.offsets, axis=1)
        return found


def _calibration(outputs: Floats, targets: Floats) -> tuple[float, Floats]:
    """The softmax's scale and offsets that best explain the targets, under a weak prior."""
    usual = np.r_[_USUAL_SCALE, np.zeros(targets.shape[1])]

    def loss_and_slope(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logs = special.log_softmax(values[0] * outputs + values[1:], axis=1)
        errors, strayed = np.exp(logs) - targets, values - usual
        slope = np.r_[(errors * outputs).sum(), errors.sum(0)]
        return strayed @ strayed / 2 - (targets * logs).sum(), strayed + slope

    best = optimize.minimize(loss_and_slope, usual, jac=True, method="L-BFGS-B").x
    return float(best[0]), best[1:].astype(np.float32)
