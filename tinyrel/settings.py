"""Validating what users write in TOML files, flags and keyword arguments."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from tinyrel.errors import TinyrelError, input_error
from tinyrel.io.reading import read_text

Model = TypeVar("Model", bound=BaseModel)


class Settings(BaseModel):
    """Base of everything that users write: a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


def validated(kind: type[Model], value: object, path: Path | None = None) -> Model:
    """`value` as a `kind`. Otherwise one error gives every cause, and the file if there is one."""
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        causes = validation_causes(error)
        raise (TinyrelError(causes) if path is None else input_error(path, None, causes)) from None


def validation_causes(error: ValidationError) -> str:
    """Pydantic's findings in one line."""
    causes = []
    for fault in error.errors():
        cause = fault["msg"].removeprefix("Value error, ")
        causes.append(f"{'.'.join(map(str, fault['loc']))}: {cause}" if fault["loc"] else cause)
    return "; ".join(causes)


def read_settings(path: Path, kind: type[Model]) -> Model:
    try:
        return validated(kind, tomllib.loads(read_text(path)), path)
    except tomllib.TOMLDecodeError as error:
        raise input_error(path, None, f"not valid TOML: {error}") from None
