"""Finding a method or an encoder: by name, as `module:Class`, or as the user's class or object."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, reduce
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from tinyrel.errors import TinyrelError
from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.models.encoders.base import Encoder
from tinyrel.models.methods.declarations import BaseMethod
from tinyrel.models.parts import Choice, Part

_REFERENCE = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<name>[^\W\d][\w.]*)")


@dataclass(frozen=True)
class Registry:
    role: str
    base: type[Part]
    built_in: dict[str, str]
    """Each name's `module:Class`. Installed packages add theirs as entry points."""

    def references(self) -> dict[str, str]:
        installed = {
            point.name: point.value for point in entry_points(group=f"tinyrel.{self.role}s")
        }
        return installed | self.built_in

    def find(self, given: object) -> Choice | None:
        """None if `given` is a name that no part has."""
        if isinstance(given, Path):
            return None
        if not isinstance(given, str):
            kind = given if isinstance(given, type) else type(given)
            name = f"{kind.__module__}:{kind.__qualname__}"
            prototype = given if isinstance(given, Part) else None
            return Choice(name, self._checked(name, kind), prototype)
        reference = _REFERENCE.fullmatch(
            self.built_in.get(given) or self.references().get(given, given)
        )
        if reference is None:
            return None
        return Choice(
            given, self._checked(given, _imported(reference["module"], reference["name"]))
        )

    def _checked(self, name: str, kind: object) -> type[Part]:
        if not (isinstance(kind, type) and issubclass(kind, self.base)):
            wanted = "Encoder" if self.base is Encoder else "VectorMethod, Method or TextMethod"
            raise TinyrelError(f"the {self.role} {name} must be a subclass of tinyrel's {wanted}")
        if missing := sorted(getattr(kind, "__abstractmethods__", ())):
            raise TinyrelError(f"the {self.role} {name} must define {' and '.join(missing)}")
        return kind


METHODS = Registry(
    "method",
    BaseMethod,
    {
        "ridge": "tinyrel.models.methods.ridge:Ridge",
        "proto": "tinyrel.models.methods.proto:Proto",
        "hatt": "tinyrel.models.methods.hatt:ProtoHATT",
        "mlman": "tinyrel.models.methods.mlman:MLMAN",
        "gnn": "tinyrel.models.methods.gnn:GNN",
        "snail": "tinyrel.models.methods.snail:SNAIL",
        "bert-pair": "tinyrel.models.methods.bert_pair:BertPair",
        "matching": "tinyrel.models.methods.matching:Matching",
        "proto-att": "tinyrel.models.methods.proto_att:ProtoAtt",
        "relation": "tinyrel.models.methods.relation:Relation",
        "llm": "tinyrel.models.methods.llm:LanguageModel",
    },
)
ENCODERS = Registry(
    "encoder",
    Encoder,
    {
        "cnn": "tinyrel.models.encoders.static.cnn:CNN",
        "lstm": "tinyrel.models.encoders.static.lstm:LSTM",
        "transformer": "tinyrel.models.encoders.static.transformer:Transformer",
        "ngrams": "tinyrel.models.encoders.frozen.encoder:FrozenEncoder",
    },
)


def local_file(setting: str, name: str) -> tuple[Path, str] | None:
    """The file or folder here that a setting's value names, and any `:Class` that follows it."""
    built_in = {"method": METHODS.built_in, "encoder": ENCODERS.built_in, "vectors": ["random"]}
    if name in built_in.get(setting, ()):
        return None
    if reference := _REFERENCE.fullmatch(name):
        path = _module_file(reference["module"])
        return (path.absolute(), f":{reference['name']}") if path.is_file() else None
    return (Path(name).absolute(), "") if Path(name).exists() else None


def absolute(setting: str, name: str) -> str:
    """The same value, in a form that holds in any working folder."""
    found = local_file(setting, name)
    return f"{found[0].resolve()}{found[1]}" if found else name


def _module_file(module: str) -> Path:
    return Path(module.removesuffix(".py") + ".py")


def _imported(module: str, name: str) -> object:
    file = _module_file(module)
    try:
        with _importing_from(file.absolute().parent):
            found = _from_file(file.resolve()) if file.is_file() else import_module(module)
    except ModuleNotFoundError as error:
        raise TinyrelError(f"cannot import {module}:{name}: {error}") from None
    try:
        return reduce(getattr, name.split("."), found)
    except AttributeError:
        raise TinyrelError(f"{module} has no class {name}") from None


def _from_file(file: Path) -> ModuleType:
    """The module as the file has it now, even if an earlier version was loaded."""
    return _executed(file, file.read_bytes())


@cache
def _executed(file: Path, source: bytes) -> ModuleType:
    # A name of its own keeps it apart from any installed module, and from other versions of itself.
    module = ModuleType(f"{file.stem}_{fingerprint(source)[:8]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(source, file, "exec"), vars(module))
    return module


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Unlike `python script.py`, a command does not look for modules in the user's folder."""
    before = list(sys.path)
    sys.path.append(str(folder))
    try:
        yield
    finally:
        sys.path[:] = before
