"""From a preset and a user's settings to a config. This is the only place that merges settings."""

import os
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from tinyrel.errors import TinyrelError
from tinyrel.models.config import EPISODE_SETTINGS, SETTINGS, Config, Seed
from tinyrel.models.encoders.hub import (
    ENGLISH_LARGE_JUDGE,
    default_bert,
    default_judge,
    large_encoder,
)
from tinyrel.models.parts import Choice, Context, DataTraits, Preset
from tinyrel.models.registry import ENCODERS, METHODS
from tinyrel.settings import Settings, validated

# Minutes on a CPU, where the paper's settings take hours.
_SHORT_TRAINING = {"steps": 1500, "optimizer": "adam", "learning_rate": 1e-3, "dropout": 0}
_LAYERS_OF_THE_LARGE_ENCODER = 21
_SECOND_ENGLISH_ENCODER = {"second_encoder": ENGLISH_LARGE_JUDGE, "second_layers": 20}


def resolve(
    preset: Preset,
    settings: Mapping[str, Any],
    data: DataTraits,
    task: Mapping[str, int] | None = None,
) -> Config:
    """Fill in what `settings` leave open, and refuse any that cannot take effect.

    `task` is the training episode that suits the data. A part may prefer a smaller one.
    """
    if preset not in get_args(Preset):
        raise TinyrelError(f"no preset {preset!r}; choose from {', '.join(get_args(Preset))}")
    chosen = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in settings.items()
        if value is not None
    }
    if unknown := chosen.keys() - SETTINGS:
        raise unknown_setting(min(unknown), SETTINGS)
    method, encoder = _choose_parts(preset, chosen, data)
    context = Context(preset, data, encoder is not None and encoder.kind.frozen, chosen)

    # Each line outranks those above it. The support classifier comes from the paper on relations.
    values: dict[str, Any] = {"support_classifier": not data.events, **(task or {})}
    values |= _preset_defaults(context)
    values |= encoder.kind.defaults(context) if encoder else {}
    values |= method.kind.defaults(context)
    values |= chosen
    values |= {"method": method, "encoder": encoder, "data": data, "chosen": chosen.keys()}
    config = validated(Config, values)

    _refuse_idle_settings(preset, config)
    for part in config.parts:
        part.kind.check(config)
    return config


def unknown_setting(name: str, known: Iterable[str]) -> TinyrelError:
    hint = "".join(f"; did you mean {near}?" for near in get_close_matches(name, list(known), 1))
    return TinyrelError(f"{name} is not a setting here{hint}")


def seed_of(settings: Mapping[str, Any]) -> int:
    """The seed alone, which is needed to read the data that the other settings depend on."""
    return validated(_Seed, {"seed": settings.get("seed", 0)}).seed


class _Seed(Settings):
    seed: Seed


def restored(settings: Mapping[str, Any], data: DataTraits, path: Path | None) -> Config:
    """The config whose `settings()` were stored in the file at `path`. No default applies."""
    method, encoder = _choose_parts("fast", settings, data)
    return validated(Config, {**settings, "method": method, "encoder": encoder, "data": data}, path)


def _choose_parts(
    preset: Preset, chosen: Mapping[str, Any], data: DataTraits
) -> tuple[Choice, Choice | None]:
    encoder = ENCODERS.find(chosen["encoder"]) if "encoder" in chosen else None
    usual_method = encoder.kind.default_method if encoder else "ridge"
    wanted = chosen.get("method", "proto" if preset == "paper" else usual_method)
    if (method := METHODS.find(wanted)) is None:
        names = ", ".join(METHODS.references())
        raise TinyrelError(f"no method {wanted!r}; choose from {names}, or give module:Class")
    if (name := method.kind.default_encoder(data)) is None:
        return method, None
    if encoder:
        return method, encoder
    name = chosen.get("encoder", large_encoder(data) if preset == "best" else name)
    # Any other name is that of a pretrained model, which each method reads in its own way.
    return method, ENCODERS.find(name) or Choice(name, method.kind.pretrained_encoder, weights=name)


def _preset_defaults(context: Context) -> dict[str, Any]:
    defaults: dict[str, Any] = {} if context.preset == "paper" else dict(_SHORT_TRAINING)
    if context.preset == "best":
        defaults |= _best_models(context.data, context.chosen)
    return defaults


def _best_models(data: DataTraits, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """A user who names models may have no others at hand, so those that go with them stay out."""
    defaults: dict[str, Any] = {"tuned_encoder": default_bert(data), "noun_cloze": not data.events}
    if "tuned_encoder" not in chosen:
        defaults["training_judge"] = default_judge(data, "fast")
    if "encoder" not in chosen:
        defaults["layers"] = _LAYERS_OF_THE_LARGE_ENCODER
        if not (data.chinese or data.events or "second_encoder" in chosen):
            defaults |= _SECOND_ENGLISH_ENCODER
    return defaults


def _refuse_idle_settings(preset: Preset, config: Config) -> None:
    system = " on ".join(part.short_name for part in config.parts)
    read = {"method", "seed"}.union(*(part.kind.all_settings() for part in config.parts))
    if preset == "best" and "tuned_encoder" not in read:
        raise TinyrelError(
            f"the best preset is for ridge on a frozen encoder; use another preset for {system}"
        )
    if preset == "paper" and "steps" not in read:
        raise TinyrelError(f"the paper preset has no effect on {system}")
    if config.statements and "statements" not in read:
        raise TinyrelError(
            f"{config.method.short_name} cannot read statements; "
            "use ridge, llm, or a TextMethod whose `settings` include them"
        )
    refuse_chosen(config, SETTINGS - read, f"on {system}")
    if not config.steps:
        refuse_chosen(config, EPISODE_SETTINGS | {"dropout"}, "with no training steps")
    if not config.support_classifier:
        refuse_chosen(config, {"fast_learning_rate"}, "without the support classifier")
    if not config.second_encoder:
        refuse_chosen(config, {"second_layers"}, "without a second_encoder")
    if config.data.events:
        refuse_chosen(config, {"noun_cloze"}, "on events")
    if not config.statements:
        refuse_chosen(config, {"judge"}, "without --statements")


def refuse_chosen(config: Config, idle: set[str] | frozenset[str], reason: str) -> None:
    """Refuse any of the `idle` settings that the user gave, unless it only turns something off."""
    for name in sorted(config.chosen & idle):
        if name == "encoder" or getattr(config, name):
            raise idle_setting(name, reason)


def idle_setting(name: str, reason: str) -> TinyrelError:
    return TinyrelError(f"the setting {name} has no effect {reason}; leave it out")
