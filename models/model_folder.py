"""`tinyrel train`: a model that is kept in a folder, as safetensors beside a versioned config."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from tinyrel.errors import TinyrelError, input_error
from tinyrel.instance import Instance
from tinyrel.io.reading import read_json
from tinyrel.io.writing import atomic_folder, write_json
from tinyrel.models.common.devices import choose_device
from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.models.common.tensor_files import write_tensors
from tinyrel.models.common.traits import several_sources, traits_of
from tinyrel.models.config import PATH_SETTINGS, Config
from tinyrel.models.methods.base import Method
from tinyrel.models.parts import DataTraits, Preset
from tinyrel.models.presets import refuse_chosen, resolve, restored
from tinyrel.models.registry import absolute
from tinyrel.models.training.fitting import Job, build_model, fit_model
from tinyrel.models.training.record import Training
from tinyrel.runtime.progress import warn
from tinyrel.settings import Settings, validated
from tinyrel.sources import Data, load_source

FORMAT_VERSION = 2
_PROBED_INSTANCES = 4


class StoredModel(Settings):
    """The content of `config.json`."""

    format_version: int = FORMAT_VERSION
    config: dict[str, Any]
    data: DataTraits
    fingerprint: str | None
    """Of the pretrained weights, which stay where they are and must not change."""
    code: str = ""
    """A hash of the files that define the user's own parts, if there are any."""
    sentences: list[str]
    """Fingerprints of the sentences that it was trained on."""


def sentence_key(instance: Instance) -> str:
    return fingerprint(instance.sentence)[:12]


def train_model(
    source: Data,
    out: str | Path,
    *,
    preset: Preset = "fast",
    enrich: Any = None,
    device: str | None = None,
    **settings: Any,
) -> Training:
    """Train a preset's model on all of a source, and write it to the new folder `out`.

    `enrich` is one further source, or a list of them. `settings` are the fields of `Config`, such
    as `encoder`, `steps` and `seed`.
    """
    with atomic_folder(Path(out)) as folder:
        sources = list(map(load_source, (source, *several_sources(enrich))))
        settings["method"] = settings.get("method") or "ridge"
        config = resolve(preset, settings, traits_of(sources))
        _refuse_unusable(config)
        job = Job(sources[0].name, sources, config)
        if not job.tasks.original:
            cause = f"training needs two classes of {config.episode_size} instances in one group"
            raise input_error(job.name, None, f"{cause}; with fewer, predict without --model")
        fitted = fit_model(job, choose_device(device))
        kept = config.settings()
        # The model may be used from any other folder.
        kept |= {name: absolute(name, kept[name]) for name in PATH_SETTINGS if kept[name]}
        stored = StoredModel(
            config=kept,
            data=job.data,
            fingerprint=fitted.model.encoder.pretrained_fingerprint(),
            code=_code(config),
            sentences=sorted(set(map(sentence_key, job.training.instances))),
        )
        write_tensors(folder / "model.safetensors", fitted.model.state_dict())
        write_json(folder / "config.json", stored.model_dump(mode="json"))
        _check_that_it_reloads(folder, fitted.model, job.training.instances[:_PROBED_INSTANCES])
    return fitted.training


def _check_that_it_reloads(folder: Path, model: Method, instances: list[Instance]) -> None:
    """A user's encoder may keep what it learnt in a plain attribute, which is not stored."""
    reloaded, _, _ = load_model(folder, model.device)
    expected = model.encode_all(model.prepare(instances))["vectors"]
    with suppress(AttributeError):
        found = reloaded.encode_all(reloaded.prepare(instances))["vectors"]
        if torch.allclose(found, expected, atol=1e-4):
            return
    raise TinyrelError(
        "the stored model would not be the trained one: the encoder must keep all that it learns "
        "in parameters or buffers (`register_buffer`)"
    )


def _refuse_unusable(config: Config) -> None:
    if not config.method.kind.serves_predict:
        raise TinyrelError(
            f"a model for `predict` needs the method ridge or a subclass, not {config.method.name}"
        )
    refuse_chosen(config, {"statements"}, "on training")
    for part in config.parts:
        if part.prototype is not None or part.name.startswith("__main__:") or "<" in part.name:
            raise TinyrelError(
                f"a model folder names its parts, and could not find {part.short_name} again; "
                "give a class from a module that can be imported"
            )


def _code(config: Config) -> str:
    return "".join(part.code for part in config.parts)


def read_stored_model(folder: Path) -> StoredModel:
    path = folder / "config.json"
    content = read_json(path) if path.is_file() else None
    if not isinstance(content, dict) or not isinstance(content.get("format_version"), int):
        raise input_error(folder, None, "this is not a folder that `tinyrel train` wrote")
    if content["format_version"] > FORMAT_VERSION:
        raise input_error(folder, None, "a newer tinyrel made this model; upgrade to use it")
    if isinstance(content.get("recipe"), dict):
        content = _from_format_1(content)
    return validated(StoredModel, content, path)


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """The same model in today's layout. It keeps its version, which says how it was hashed."""
    rest = dict(content)
    config = dict(rest.pop("recipe"))
    data = DataTraits(
        config.pop("chinese", True), config.pop("events", False), rest.pop("labels", 0)
    )
    # It learnt from the tokenizer as it is, unknown capitals included, and must go on reading so.
    return rest | {"config": config | {"fold_characters": False}, "data": asdict(data)}


def load_model(folder: Path, device: torch.device) -> tuple[Method, Config, StoredModel]:
    stored = read_stored_model(folder)
    config = restored(stored.config, stored.data, folder / "config.json")
    if _code(config) != stored.code:
        warn(f"The code of {config.title} has changed since {folder} was trained.")
    model = build_model(config, device)
    if (
        model.encoder.pretrained_fingerprint(sampled=stored.format_version == 1)
        != stored.fingerprint
    ):
        names = " or ".join(config.weights) or "the encoder"
        cause = f"{names} no longer has the weights that this model was trained on"
        raise input_error(folder, None, f"{cause}; train it again")
    try:
        model.load_state_dict(load_file(folder / "model.safetensors"))
    except (SafetensorError, RuntimeError) as error:
        cause = f"the weights are damaged ({str(error).splitlines()[0]})"
        raise input_error(folder / "model.safetensors", None, cause) from None
    return model, config, stored
