"""Models on other processes, and on machines that cannot read this one's disk."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import orjson
import torch

from tinyrel.errors import TinyrelError
from tinyrel.io.cache import cache_dir
from tinyrel.io.writing import atomic_folder
from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.models.encoders.hub import model_files
from tinyrel.models.registry import local_file
from tinyrel.runtime.parallel import Chunk, Result, map_chunks
from tinyrel.sources import load_source
from tinyrel.sources.published import MANIFEST, MANIFEST_VERSION, Manifest


def map_with_models(
    function: Callable[[Chunk], Result],
    chunks: Iterable[Chunk],
    workers: int,
    scheduler: str | None,
    *,
    in_order: bool = True,
) -> Iterator[Result]:
    """As `map_chunks`, with this machine's cores shared out among local workers."""
    set_up = sharing_cores(workers)
    return map_chunks(function, chunks, workers, scheduler, in_order=in_order, set_up=set_up)


def sharing_cores(workers: int) -> Callable[[], None]:
    """What each of so many local workers should run first."""
    return partial(torch.set_num_threads, max(1, torch.get_num_threads() // workers))


@dataclass(frozen=True)
class Parcel:
    """A file or a folder, to send to a worker."""

    name: str
    files: Mapping[str, bytes]
    """By path within the folder. A lone file is under "."."""
    suffix: str = ""
    """What follows the path in a setting, such as `:MyMethod`."""

    @classmethod
    def of_path(cls, path: Path, suffix: str = "") -> "Parcel":
        files = {
            file.relative_to(path).name or ".": file.read_bytes() for file in model_files(path)
        }
        return cls(path.name, files, suffix)

    @classmethod
    def of_setting(cls, setting: str, name: str | None) -> "Parcel | None":
        """An encoder, word vectors or a user's module. None if a worker can find it by name."""
        found = local_file(setting, name) if name else None
        return cls.of_path(*found) if found else None

    @classmethod
    def of_source(cls, name: str) -> "Parcel":
        """The instances and schema alone, as a published folder: never a campaign's database."""
        source, data = load_source(name), "data/train.jsonl"
        manifest = Manifest(
            version=MANIFEST_VERSION,
            name=source.name,
            splits={"train": data},
            default=("train",),
            files=(data,),
            facts={},
            license=source.license,
            labelling=source.schema,
        )
        lines = b"\n".join(orjson.dumps(instance.to_dict()) for instance in source.instances)
        # Two names for equal data stay apart, since results are given each one's name again.
        return cls(fingerprint(name), {MANIFEST: manifest.model_dump_json().encode(), data: lines})

    def unpack(self) -> str:
        """Its path in this machine's cache. That depends on the content, so a model loads once."""
        digest = hashlib.blake2b(self.name.encode(), digest_size=16)
        for name, content in self.files.items():
            digest.update(f"\0{name}\0{len(content)}\0".encode())
            digest.update(content)
        folder = cache_dir() / "received" / digest.hexdigest()
        if not folder.exists():
            try:
                with atomic_folder(folder) as partial_folder:
                    for name, content in self.files.items():
                        file = partial_folder / self.name / name
                        file.parent.mkdir(parents=True, exist_ok=True)
                        file.write_bytes(content)
            except (OSError, TinyrelError):
                # Another worker on this machine may have been quicker.
                if not folder.exists():
                    raise
        return f"{folder / self.name}{self.suffix}"
