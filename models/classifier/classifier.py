"""The few-shot classifier: an encoder, and a linear head for each group of the support set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor

from tinyrel.episodes import members_by_label
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.classifier.head import LinearHead
from tinyrel.models.common.devices import choose_device
from tinyrel.models.common.traits import is_chinese, traits_of
from tinyrel.models.config import Config
from tinyrel.models.methods.base import Method
from tinyrel.models.methods.ridge import Ridge
from tinyrel.models.model_folder import load_model, sentence_key
from tinyrel.models.presets import resolve
from tinyrel.models.training.fitting import build_model
from tinyrel.sources import Data, Source, as_instances

MAX_SUPPORT = 10_000
_QUERIES_AT_ONCE = 1024


@dataclass(frozen=True)
class Prediction:
    query: Instance
    label: str | None
    """The label with the highest score. None if that is under the threshold, or there is none."""
    scores: dict[str, float]
    """Probabilities, highest first. Empty if the query's group has no two labels to choose from."""

    def to_dict(self) -> dict[str, object]:
        return self.query.to_dict() | {"label": self.label, "scores": self.scores}


class Classifier:
    """Classifies relations, or events, among the labels of its `support` examples.

    Classes may have any sizes, from one example. A query that has a group is classified among that
    group's labels. `model` is a folder from `tinyrel train`; without one, nothing is trained, and
    `encoder` may name the pretrained encoder, or be `ngrams` for none.
    """

    def __init__(
        self,
        support: Data,
        *,
        model: str | Path | None = None,
        encoder: Any = None,
        device: str | None = None,
    ) -> None:
        self.support = as_instances(support)
        if len(self.support) > MAX_SUPPORT:
            raise TinyrelError(f"the support set is over the limit of {MAX_SUPPORT:,} examples")
        if len(members_by_label(self.support)) < 2:
            raise TinyrelError("the support set needs examples of at least two labels")
        if model and encoder is not None:
            raise TinyrelError("a model has its own encoder: give one or the other")
        if model:
            ridge, self.config = _trained_model(self.support, Path(model), choose_device(device))
        else:
            ridge, self.config = _untrained_model(self.support, encoder, choose_device(device))
        self.ridge = cast(Ridge, ridge)
        self.support_vectors = self.vectors(self.support)
        # Queries are many and are seen once: caching them would only fill the disk.
        ridge.encoder.stop_caching()
        self._groups = {instance.group for instance in self.support}
        self._heads: dict[str | None, LinearHead | None] = {}

    def vectors(self, instances: Sequence[Instance]) -> Tensor:
        """[len(instances), width]"""
        events = self.config.data.events
        for instance in instances:
            if (instance.trigger is not None) != events:
                kind = "events, with a trigger" if events else "relations, with a head"
                raise TinyrelError(f"this classifier is for {kind}, and {instance.id} has none")
        return self.ridge.encode_all(self.ridge.prepare(instances))["vectors"]

    def predict(self, queries: Data, threshold: float = 0) -> Iterator[Prediction]:
        """One for each query, in order, with no label where the best is under `threshold`.

        An iterator of queries is read as the predictions are, so it may be of any length.
        """
        remaining = queries if isinstance(queries, Iterator) else iter(as_instances(queries))
        while batch := as_instances(list(islice(remaining, _QUERIES_AT_ONCE))):
            for query, scores in zip(batch, self._scores(batch), strict=True):
                best = next((label for label, score in scores.items() if score >= threshold), None)
                yield Prediction(query, best, scores)

    def nearest(
        self, query: Instance | Mapping[str, Any], count: int = 3
    ) -> list[tuple[Instance, float]]:
        """The support examples most like a query, each with its cosine."""
        [query] = as_instances([query])
        rows = self._rows(query.group)
        centre = self.support_vectors[rows].mean(0)
        cosines = torch.cosine_similarity(
            self.support_vectors[rows] - centre, self.vectors([query]) - centre
        )
        order = cosines.argsort(descending=True)[:count].tolist()
        return [(self.support[rows[n]], float(cosines[n])) for n in order]

    def _rows(self, group: str | None) -> list[int]:
        return [n for n, i in enumerate(self.support) if group is None or i.group in (group, None)]

    def _scores(self, queries: Sequence[Instance]) -> list[dict[str, float]]:
        """For each query the probability of each label, highest first."""
        vectors = self.vectors(queries)
        by_group: dict[str | None, list[int]] = {}
        for row, query in enumerate(queries):
            by_group.setdefault(query.group, []).append(row)
        scores: list[dict[str, float]] = [{} for _ in queries]
        for group, rows in by_group.items():
            if head := self._head(group):
                chances = head.probabilities(vectors[rows]).double()
                ranked, order = chances.sort(descending=True, stable=True)
                found = zip(rows, order.tolist(), ranked.round(decimals=6).tolist(), strict=True)
                for row, numbers, values in found:
                    scores[row] = {head.labels[n]: v for n, v in zip(numbers, values, strict=True)}
        return scores

    def _head(self, group: str | None) -> LinearHead | None:
        """None where there is one label or none: a score of 1 would mislead."""
        # Groups that the support set lacks all have the same examples: those without a group.
        group = group if group is None or group in self._groups else ""
        if group not in self._heads:
            rows = self._rows(group)
            labels = [str(self.support[n].label) for n in rows]
            self._heads[group] = None
            if len(set(labels)) > 1:
                self._heads[group] = LinearHead.fit(self.ridge, self.support_vectors[rows], labels)
        return self._heads[group]


def _untrained_model(
    support: list[Instance], encoder: Any, device: torch.device
) -> tuple[Method, Config]:
    data = traits_of([Source("the support set", support)])
    config = resolve("fast", {"method": "ridge", "encoder": encoder}, data)
    assert config.encoder
    if not config.encoder.kind.needs_training:
        model = build_model(config, device)
        has_weights = any(weight.requires_grad for weight in model.encoder.parameters())
        if model.encoder.frozen or not (has_weights or model.encoder.has_fitting_stages):
            return model, config
    raise TinyrelError(f"{config.encoder.name} knows nothing until `tinyrel train` has trained it")


def _trained_model(
    support: list[Instance], folder: Path, device: torch.device
) -> tuple[Method, Config]:
    model, config, stored = load_model(folder, device)
    if is_chinese(support) != config.data.chinese:
        trained = "Chinese" if config.data.chinese else "another language than Chinese"
        raise TinyrelError(f"{folder} was trained on {trained}, unlike the support set")
    known = set(stored.sentences)
    seen = sum(sentence_key(instance) in known for instance in support)
    if seen > len(support) / 10:
        # It knows these examples by heart, which would make every score too high.
        model.encoder.forget_instances()
    return model, config
