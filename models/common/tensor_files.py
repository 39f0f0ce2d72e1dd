"""Tensors on disk: a model's weights, and the checkpoints from which a stopped run goes on."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from tinyrel.io.writing import write_bytes
from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.runtime.progress import warn


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    """They are copied to the CPU first, so that the file loads on any machine."""
    on_cpu = {name: value.detach().cpu().contiguous() for name, value in tensors.items()}
    write_bytes(path, save(on_cpu), keep=False)


@dataclass(frozen=True)
class Checkpoints:
    """One run's files in a folder that may hold other files too. Without a folder, none is kept.

    A checkpoint's `key` is a fingerprint of all that it rests on.
    """

    folder: Path | None = None
    run: str = ""

    def save(self, key: str, tensors: Mapping[str, Tensor]) -> None:
        if self.folder:
            # The checksum goes in as a further name, to show damage that leaves the file readable.
            checksum = {_checksum(tensors): Tensor()}
            write_tensors(self._path(self.folder, key), {**tensors, **checksum})

    def load(self, key: str) -> dict[str, Tensor] | None:
        """None if there is no such checkpoint, or if it is damaged."""
        if not self.folder or not (path := self._path(self.folder, key)).exists():
            return None
        with suppress(SafetensorError):
            stored = load(path.read_bytes())
            tensors = {name: stored[name] for name in stored if not name.startswith("checksum")}
            if _checksum(tensors) in stored:
                return tensors
        warn(f"The checkpoint {path} is damaged, so this training starts again.")
        return None

    def remove(self) -> None:
        if self.folder:
            for path in self.folder.glob(self._path(self.folder, "*").name):
                path.unlink()
            with suppress(OSError):  # It stays if it holds anything else.
                self.folder.rmdir()

    def _path(self, folder: Path, key: str) -> Path:
        return folder / f"{self.run}-{key}.safetensors"


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    names = sorted(tensors)
    return f"checksum {fingerprint(names, (tensors[name] for name in names))}"
