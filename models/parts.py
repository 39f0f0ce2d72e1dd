"""What methods and encoders have in common: each describes itself, and is chosen the same way."""

import inspect
import re
import secrets
from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from tinyrel.models.common.fingerprints import files_fingerprint

if TYPE_CHECKING:
    from tinyrel.models.config import Config

Preset = Literal["fast", "best", "paper"]


@dataclass(frozen=True)
class DataTraits:
    """What a model must know of its data before it is built."""

    chinese: bool
    events: bool
    labels: int = 0
    """How many labels the training data has."""
    statements: tuple[str, ...] = ()
    """Those statements of the training data that `Config.training_judge` reads."""


@dataclass(frozen=True)
class Context:
    """What a part's defaults may depend on."""

    preset: Preset
    data: DataTraits
    frozen: bool
    """Whether the encoder gives fixed features, so that episodes train only a small head."""
    chosen: Mapping[str, Any]
    """The settings that the user gave."""


class Part:
    """A method or an encoder. A subclass inherits all that its parent declares."""

    settings: ClassVar[Collection[str]] = ()
    """The fields of `Config` that it reads, besides its parents'. Any other is refused."""
    stackable: ClassVar[bool] = False
    """Whether several can train as one under `torch.func.vmap`. In training such a part draws no
    random numbers, branches on no tensor's value, and keeps all that it learns in parameters and
    buffers. A subclass with code of its own must promise this again."""
    source_hash: ClassVar[str | None] = None
    """Of the file that defined the class, at that time. None for a class from a notebook."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        try:
            cls.source_hash = files_fingerprint([Path(inspect.getfile(cls))])
        except (OSError, TypeError):
            cls.source_hash = None

    @classmethod
    def all_settings(cls) -> set[str]:
        return {name for kind in cls.__mro__ for name in vars(kind).get("settings", ())}

    @classmethod
    def can_stack(cls) -> bool:
        for kind in cls.__mro__:
            if "stackable" in vars(kind):
                return bool(vars(kind)["stackable"])
            if any(map(inspect.isfunction, vars(kind).values())):
                return False
        return False

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        """The settings in which this part differs from the preset."""
        return {}

    @classmethod
    def check(cls, config: "Config") -> None:
        """Raise TinyrelError if this part cannot work under the config."""

    @classmethod
    def title(cls, name: str) -> str:
        """How a table's row refers to the part that was chosen by this name."""
        return name


@dataclass(frozen=True)
class Choice:
    """The method or the encoder of a config."""

    name: str
    kind: type[Any]
    prototype: Part | None = field(default=None, hash=False, repr=False)
    """The user's own object, if one was given instead of a class."""
    weights: str | None = None
    """The pretrained model that the name stands for, if it stands for one."""

    def create(self) -> Any:
        """A new part, so that no fold can learn from another."""
        return self.kind() if self.prototype is None else deepcopy(self.prototype)

    @property
    def short_name(self) -> str:
        """Without its module, owner, folders or enclosing function."""
        return re.split(r"[\\/:]|>\.", self.name.rstrip("/\\"))[-1]

    @cached_property
    def code(self) -> str:
        """A hash of the files that define a user's part, which changes when one is edited.

        An object, or a class from a notebook, can change unseen. So its hash is never the same.
        """
        users = [
            kind
            for kind in self.kind.__mro__
            if issubclass(kind, Part) and not kind.__module__.startswith("tinyrel.")
        ]
        hashes = [kind.source_hash for kind in users]
        if self.prototype is not None or None in hashes:
            return secrets.token_hex(12)
        return " ".join(map(str, hashes))
