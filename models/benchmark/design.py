"""A benchmark's design: what is tested and how. The model's own settings are in its config."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from tinyrel.episodes import MOST_NOTA, Protocol
from tinyrel.models.common.traits import several_sources
from tinyrel.models.config import SETTINGS
from tinyrel.models.parts import Preset
from tinyrel.models.presets import unknown_setting
from tinyrel.schema import Schema, load_schema
from tinyrel.settings import Settings, validated
from tinyrel.sources import Data, Source, load_source


def _name_or_source(data: Data) -> str | Source:
    """Data in memory is read at once, since it may be a generator."""
    return os.fspath(data) if isinstance(data, str | os.PathLike) else load_source(data)


def comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.replace("，", ",").split(",") if item.strip()]


def _several(value: object) -> object:
    """One value, or several in a list or in a string with commas."""
    if isinstance(value, str):
        return comma_separated(value)
    return [value] if isinstance(value, int) else value


def _read_schema(given: object) -> object:
    return load_schema(Path(given)) if isinstance(given, str | os.PathLike) else given


Given = Annotated[Any, BeforeValidator(_name_or_source)]
"""A SOURCE's name, or a Source."""


class Design(Settings):
    source: Given = "tinyrel_cm"
    preset: Preset = "fast"
    protocol: Protocol = "strict"
    train: Given = None
    test: Given = None
    enrich: Annotated[tuple[Given, ...], BeforeValidator(several_sources)] = ()
    labelling: Annotated[Schema | None, BeforeValidator(_read_schema)] = Field(None, alias="schema")
    """Takes the place of the source's own schema. Pydantic has another use for that name."""
    train_size: float | None = None
    """Shrink the training data to one of the paper's sets: 0.22, 1, 2.23 or 7."""
    groups: Annotated[tuple[str, ...], BeforeValidator(_several)] = ()
    ways: Annotated[tuple[Annotated[int, Field(ge=2)], ...], BeforeValidator(_several)] = ()
    shots: Annotated[tuple[NonNegativeInt, ...], BeforeValidator(_several)] = ()
    episodes: int = Field(2000, ge=1, le=100_000)
    nota: float = Field(0, ge=0, le=MOST_NOTA)
    """The share of queries that are in none of their episode's classes."""
    per_class: PositiveInt | None = None
    """Test on a seeded sample of this many instances of each class."""
    skip_small_classes: bool = False
    episodes_from: Path | None = None
    predictions: Path | None = None
    """A file of choices that were made elsewhere, to score in place of a model's."""
    device: str | None = None
    stack: PositiveInt | None = None
    """How many models to train as one, at most."""

    @property
    def source_names(self) -> list[str]:
        """Every SOURCE that is read by name."""
        main = None if self.train and self.test else self.source
        return [s for s in (main, self.train, self.test, *self.enrich) if isinstance(s, str)]

    @property
    def files(self) -> list[Path]:
        """The files of episodes and of predictions that are read."""
        return [path for path in (self.episodes_from, self.predictions) if path]

    def settings(self) -> dict[str, Any]:
        """What shapes the result, as JSON values. The device and the stack only shape its speed."""

        def named(given: str | Source | None) -> str | None:
            return given.name if isinstance(given, Source) else given

        sources = {key: named(getattr(self, key)) for key in ("source", "train", "test")}
        others = {"enrich": list(map(named, self.enrich))}
        schema = self.labelling.name if self.labelling else None
        unreported = {"labelling", "device", "stack"}
        plain = self.model_dump(mode="json", exclude={*sources, *others, *unreported})
        return {**sources, **others, "schema": schema, **plain}


def split_settings(settings: Mapping[str, Any]) -> tuple[Design, dict[str, Any]]:
    """The design, and the model's settings. None stands for the default."""
    given = {name: value for name, value in settings.items() if value is not None}
    models = {name: given.pop(name) for name in SETTINGS & given.keys()}
    known = {field.alias or name for name, field in Design.model_fields.items()}
    if unknown := given.keys() - known:
        raise unknown_setting(min(unknown), [*SETTINGS, *known])
    splits = given.get("source")
    if isinstance(splits, Mapping) and splits.keys() == {"train", "test"}:  # A DatasetDict
        given = {"test": splits["test"], **given, "source": splits["train"]}
    return validated(Design, given), models
