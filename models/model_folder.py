"""`tinyrel train`: a model that is kept in a folder, as safetensors beside a versioned config."""

from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file

from tinyrel.errors import input_error
from tinyrel.instance import Instance
from tinyrel.io.reading import read_json
from tinyrel.io.writing import atomic_folder, write_json
from tinyrel.models.build import build_model, choose_device
from tinyrel.models.checkpoint import write_tensors
from tinyrel.models.encoders.frozen import FrozenEncoder
from tinyrel.models.fingerprints import fingerprint
from tinyrel.models.fitting import fit_model
from tinyrel.models.methods.base import Method
from tinyrel.models.plan import recipe_for, split_settings
from tinyrel.models.recipe import Recipe
from tinyrel.models.results import Training
from tinyrel.models.tasks import training_set
from tinyrel.settings import Settings, validation_causes
from tinyrel.sources import load_source

FORMAT_VERSION = 1


class ModelConfig(Settings):
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    labels: int
    fingerprint: str | None
    """Of the pretrained encoders, whose weights stay where they are and must not change."""
    sentences: list[str]
    """Fingerprints of the sentences that it was trained on."""


def sentence_key(instance: Instance) -> str:
    return fingerprint(instance.sentence)[:12]


def _fingerprint(model: Method) -> str | None:
    return model.encoder.fingerprint if isinstance(model.encoder, FrozenEncoder) else None


def train_model(source: str | Path, out: str | Path, **settings: Any) -> Training:
    """Train a preset's model on all of a SOURCE, and write it to the new folder `out`.

    `settings` are as for `run_benchmark`: `preset`, `encoder`, `enrich`, `seed` and so on.
    """
    options, chosen = split_settings(settings)
    for key in {"encoder", "tuned_encoder"} & set(chosen):
        if (Path(chosen[key]) / "config.json").is_file():
            chosen[key] = str(Path(chosen[key]).resolve())
    with atomic_folder(Path(out)) as folder:
        sources = [load_source(name) for name in (source, *options.enrich)]
        recipe = recipe_for(options, chosen | {"method": "ridge"}, sources)
        model, training = fit_model(sources[0].name, sources, recipe, choose_device(options.device))
        if not training.steps:
            cause = f"training needs two classes of {recipe.episode_size} instances in one group"
            raise input_error(source, None, f"{cause}; with fewer, predict without --model")
        learned = training_set(sources, recipe)
        config = ModelConfig(
            recipe=recipe,
            labels=len(set(learned.labels)),
            fingerprint=_fingerprint(model),
            sentences=sorted(set(map(sentence_key, learned.instances))),
        )
        write_tensors(folder / "model.safetensors", model.state_dict())
        write_json(folder / "config.json", config.model_dump(mode="json"))
    return training


def load_model(folder: Path, device: torch.device) -> tuple[Method, ModelConfig]:
    path = folder / "config.json"
    stored = read_json(path) if path.is_file() else None
    if not isinstance(stored, dict) or not isinstance(stored.get("format_version"), int):
        raise input_error(folder, None, "this is not a folder that `tinyrel train` wrote")
    if stored["format_version"] > FORMAT_VERSION:
        raise input_error(folder, None, "a newer tinyrel made this model; upgrade to use it")
    try:
        config = ModelConfig.model_validate(stored)
    except ValidationError as error:
        raise input_error(path, None, validation_causes(error)) from None
    model = build_model(config.recipe, config.labels, device)
    if _fingerprint(model) != config.fingerprint:
        names = " or ".join(filter(None, (config.recipe.encoder, config.recipe.tuned_encoder)))
        cause = f"{names} no longer has the weights that this model was trained on"
        raise input_error(folder, None, f"{cause}; train it again")
    try:
        model.load_state_dict(load_file(folder / "model.safetensors"))
    except (SafetensorError, RuntimeError) as error:
        cause = f"the weights are damaged ({str(error).splitlines()[0]})"
        raise input_error(folder / "model.safetensors", None, cause) from None
    return model, config
