"""Which models a classifier runs, and their slow work."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.classifier.features import Features, ModelFeatures, SentenceFeatures
from tinyrel.models.common.devices import choose_device
from tinyrel.models.config import PATH_SETTINGS
from tinyrel.models.encoders.frozen.judge import Claim, shared_judge
from tinyrel.models.encoders.hub import (
    ENGLISH_JUDGE,
    ENGLISH_LARGE_JUDGE,
    MULTILINGUAL_JUDGE,
    sentence_encoders,
)
from tinyrel.models.methods.base import Method
from tinyrel.models.model_folder import load_model, read_stored_model, sentence_key
from tinyrel.models.parts import DataTraits, Preset
from tinyrel.models.presets import resolve
from tinyrel.models.training.fitting import build_model
from tinyrel.models.workers import Parcel

# Added to a judge's log-odds. The English ones want more proof than annotators do, and the other
# wants less. Examples correct this; it decides where there are none.
_LENIENCY = {ENGLISH_JUDGE: 2.0, ENGLISH_LARGE_JUDGE: 2.0, MULTILINGUAL_JUDGE: -2.0}


@dataclass(frozen=True)
class Recipe:
    """It is small and can be pickled. Each process that gets it loads the models once."""

    data: DataTraits
    preset: Preset
    model: str | Path | None
    encoder: Any
    judge: str | None
    device: str | None
    support: frozenset[str]
    """The keys of the support set's sentences, which a trained model may know by heart."""
    parcels: dict[str, Parcel] = field(default_factory=dict)
    """For a cluster: the folders that are named here, and those that the model names."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in self.__annotations__}

    @cached_property
    def features(self) -> Features:
        device, paths = choose_device(self.device), self._paths
        if model := paths.get("model", self.model):
            return ModelFeatures(self._trained(Path(model), device))
        encoder = paths.get("encoder", self.encoder)
        if encoder is None:
            names = sentence_encoders(self.data, self.preset)
            if not self.data.events:
                return SentenceFeatures(names, device)
            encoder = names[-1] if self.preset == "best" else None
        config = resolve("fast", {"method": "ridge", "encoder": encoder}, self.data)
        assert config.encoder
        if config.encoder.weights and not self.data.events:
            return SentenceFeatures([config.encoder.weights], device)
        if not config.encoder.kind.needs_training:
            built = build_model(config, device)
            has_weights = any(weight.requires_grad for weight in built.encoder.parameters())
            if built.encoder.frozen or not (has_weights or built.encoder.has_fitting_stages):
                return ModelFeatures(built)
        name = config.encoder.name
        raise TinyrelError(f"{name} knows nothing until `tinyrel train` has trained it")

    def _trained(self, folder: Path, device: torch.device) -> Method:
        model, config, stored = load_model(folder, device)
        if self.data.chinese != config.data.chinese:
            trained = "Chinese" if config.data.chinese else "another language than Chinese"
            raise TinyrelError(f"{folder} was trained on {trained}, unlike the support set")
        if self.data.events != config.data.events:
            trained = "events" if config.data.events else "relations"
            raise TinyrelError(f"{folder} was trained on {trained}, unlike the support set")
        if len(self.support.intersection(stored.sentences)) > len(self.support) / 10:
            # It knows these examples by heart, which would make every score too high.
            model.encoder.forget_instances()
        return model

    def encode(self, instances: list[Instance], keep: bool) -> Tensor:
        return self.features.encode(instances, keep=keep)

    def log_odds(self, claims: list[Claim]) -> Tensor:
        assert self.judge
        judge = shared_judge(self._paths.get("judge", self.judge))
        # The judge's budget keeps its answers few, and they are dear.
        judged = judge.judge(claims, choose_device(self.device), keep=True)
        return judged.log_odds.cpu() + _LENIENCY.get(self.judge, 0)

    def work(self, job: tuple[Any, ...]) -> Tensor:
        """What a worker runs. A job is one of the two methods above, and its arguments."""
        method, *arguments = job
        return method(self, *arguments)

    def packed(self) -> "Recipe":
        """With copies of its folders, for machines that cannot read this one's disk."""
        parcels: dict[str, Parcel | None] = {}
        if self.model:
            # A fault in the model is best reported here, under the name that the user gave.
            _, _, stored = load_model(Path(self.model), choose_device("cpu"))
            parcels["model"] = Parcel.of_path(Path(self.model).absolute())
            for name in PATH_SETTINGS:
                parcels[f"model's {name}"] = Parcel.of_setting(name, stored.config.get(name))
        for name, value in (("encoder", self.encoder), ("judge", self.judge)):
            if isinstance(value, str | Path):
                parcels[name] = Parcel.of_setting("encoder", str(value))
        return replace(self, parcels={name: each for name, each in parcels.items() if each})

    @cached_property
    def _paths(self) -> dict[str, str]:
        """Where this machine has the parcels."""
        paths = {name: parcel.unpack() for name, parcel in self.parcels.items()}
        moved = {name: paths[key] for name in PATH_SETTINGS if (key := f"model's {name}") in paths}
        if moved:
            model, stored = self.parcels["model"], read_stored_model(Path(paths["model"]))
            content = stored.model_copy(update={"config": stored.config | moved}).model_dump_json()
            files = {**model.files, "config.json": content.encode()}
            paths["model"] = Parcel(f"moved-{model.name}", files).unpack()
        return paths


def sentence_keys(support: Sequence[Instance]) -> frozenset[str]:
    return frozenset(map(sentence_key, support))
