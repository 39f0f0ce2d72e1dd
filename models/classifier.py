"""Labels and scores for new sentences, from a few labelled examples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor

from tinyrel.episodes import members_by_label
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.build import build_model, choose_device
from tinyrel.models.calibration import calibrated_scale, solve_uneven
from tinyrel.models.encoders.frozen import FrozenEncoder
from tinyrel.models.encoders.tokens import is_chinese
from tinyrel.models.evaluator import encode_all
from tinyrel.models.methods.base import Method
from tinyrel.models.methods.ridge import Ridge
from tinyrel.models.model_folder import load_model, sentence_key
from tinyrel.models.plan import recipe_for, split_settings
from tinyrel.models.recipe import STATIC_ENCODERS, Recipe
from tinyrel.sources import Source

MAX_SUPPORT = 10_000
_QUERIES_AT_ONCE = 512


@dataclass(frozen=True)
class Prediction:
    query: Instance
    label: str | None
    """The label with the highest score. None if that is under the threshold, or there is none."""
    scores: dict[str, float]
    """Probabilities, highest first. Empty if the query's group has no two labels to choose from."""

    def to_dict(self) -> dict[str, object]:
        return self.query.to_dict() | {"label": self.label, "scores": self.scores}


@dataclass(frozen=True)
class LinearHead:
    """Probabilities of `labels`, as `softmax(vectors @ weights + offsets)`."""

    labels: list[str]
    weights: Tensor
    offsets: Tensor

    @classmethod
    @torch.no_grad()
    def fit(cls, ridge: Ridge, vectors: Tensor, labels: Sequence[str]) -> "LinearHead":
        names = sorted(set(labels))
        classes = torch.tensor([names.index(label) for label in labels], device=vectors.device)
        kernel = vectors @ vectors.T
        weights, offsets = solve_uneven(ridge, kernel, classes)
        scale = calibrated_scale(ridge, kernel, classes)
        return cls(names, scale * vectors.T @ weights, scale * offsets)

    def probabilities(self, vectors: Tensor) -> Tensor:
        return (vectors @ self.weights + self.offsets).softmax(-1)


class Classifier:
    """Classifies relations, or events, among the labels of its `support` examples.

    Classes may have any sizes, from one example. A query that has a group is classified among that
    group's labels. `model` is a folder from `tinyrel train`; without one, nothing is trained, and
    `encoder` may name the pretrained encoder, or be `ngrams` for none.
    """

    def __init__(
        self,
        support: Iterable[Instance],
        *,
        model: str | Path | None = None,
        encoder: str | None = None,
        device: str | None = None,
    ) -> None:
        self.support = list(support)
        if len(self.support) > MAX_SUPPORT:
            raise TinyrelError(f"the support set is over the limit of {MAX_SUPPORT:,} examples")
        if len(members_by_label(self.support)) < 2:
            raise TinyrelError("the support set needs examples of at least two labels")
        if model and encoder:
            raise TinyrelError("a model has its own encoder: give one or the other")
        if model:
            ridge, self.recipe = _load_for(self.support, Path(model), choose_device(device))
        elif encoder in STATIC_ENCODERS:
            raise TinyrelError(f"{encoder} knows nothing until `tinyrel train` has trained it")
        else:
            settings = split_settings({"method": "ridge", "encoder": encoder})
            self.recipe = recipe_for(*settings, [Source("the support set", self.support)])
            ridge = build_model(self.recipe, 0, choose_device(device))
        assert isinstance(ridge, Ridge)
        self.ridge = ridge
        self.support_vectors = self.vectors(self.support)
        if isinstance(ridge.encoder, FrozenEncoder):
            # Queries are many and are seen once: caching them would only fill the disk.
            ridge.encoder.keep_features = False
        self._groups = {instance.group for instance in self.support}
        self._heads: dict[str | None, LinearHead | None] = {}

    def vectors(self, instances: Sequence[Instance]) -> Tensor:
        """[len(instances), width]"""
        for instance in instances:
            if (instance.trigger is not None) != self.recipe.events:
                kind = "events, with a trigger" if self.recipe.events else "relations, with a head"
                raise TinyrelError(f"this classifier is for {kind}, and {instance.id} has none")
        return encode_all(self.ridge, self.ridge.encoder.prepare(instances))["vectors"]

    def predict(self, queries: Iterable[Instance], threshold: float = 0) -> Iterator[Prediction]:
        """One for each query, in order, with no label where the best is under `threshold`."""
        remaining = iter(queries)
        while batch := list(islice(remaining, _QUERIES_AT_ONCE)):
            for query, vector in zip(batch, self.vectors(batch), strict=True):
                scores = self._scores(query.group, vector)
                best = next((label for label, score in scores.items() if score >= threshold), None)
                yield Prediction(query, best, scores)

    def nearest(self, query: Instance, count: int = 3) -> list[tuple[Instance, float]]:
        """The support examples most like a query, each with its cosine."""
        rows = self._rows(query.group)
        centre = self.support_vectors[rows].mean(0)
        cosines = torch.cosine_similarity(
            self.support_vectors[rows] - centre, self.vectors([query]) - centre
        )
        order = cosines.argsort(descending=True)[:count].tolist()
        return [(self.support[rows[n]], float(cosines[n])) for n in order]

    def _rows(self, group: str | None) -> list[int]:
        return [n for n, i in enumerate(self.support) if group is None or i.group in (group, None)]

    def _scores(self, group: str | None, vector: Tensor) -> dict[str, float]:
        # Groups that the support set lacks all have the same examples: those without a group.
        group = group if group is None or group in self._groups else ""
        if group not in self._heads:
            rows = self._rows(group)
            labels = [str(self.support[n].label) for n in rows]
            # With one label there is nothing to choose, and a score of 1 would mislead.
            fits = len(set(labels)) > 1
            self._heads[group] = (
                LinearHead.fit(self.ridge, self.support_vectors[rows], labels) if fits else None
            )
        if (head := self._heads[group]) is None:
            return {}
        scores = zip(head.labels, head.probabilities(vector).tolist(), strict=True)
        return {label: round(score, 6) for label, score in sorted(scores, key=lambda s: -s[1])}


def _load_for(support: list[Instance], folder: Path, device: torch.device) -> tuple[Method, Recipe]:
    model, config = load_model(folder, device)
    if is_chinese(support) != config.recipe.chinese:
        trained = "Chinese" if config.recipe.chinese else "another language than Chinese"
        raise TinyrelError(f"{folder} was trained on {trained}, unlike the support set")
    known = set(config.sentences)
    seen = sum(sentence_key(instance) in known for instance in support)
    if isinstance(model.encoder, FrozenEncoder) and seen > len(support) / 10:
        # It knows these examples by heart, which would make every score too high.
        model.encoder.forget_instances()
    return model, config.recipe
