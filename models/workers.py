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
from tinyrel.models.fingerprints import fingerprint
from tinyrel.models.recipe import STATIC_ENCODERS
from tinyrel.runtime.parallel import Chunk, Result, map_chunks
from tinyrel.sources import load_source
from tinyrel.sources.published import MANIFEST, MANIFEST_VERSION, Manifest

_NEVER_A_PATH = (*STATIC_ENCODERS, "ngrams", "random")
# A clone of a model on the Hub often holds its weights again for other frameworks.
_OTHER_WEIGHTS = (".h5", ".msgpack", ".onnx", ".ot", ".tflite")


def map_with_models(
    function: Callable[[Chunk], Result],
    chunks: Iterable[Chunk],
    workers: int,
    scheduler: str | None,
    *,
    in_order: bool = True,
) -> Iterator[Result]:
    """As `map_chunks`, with this machine's cores shared out among local workers."""
    share_cores = partial(torch.set_num_threads, max(1, torch.get_num_threads() // workers))
    return map_chunks(function, chunks, workers, scheduler, in_order=in_order, set_up=share_cores)


@dataclass(frozen=True)
class Parcel:
    """A file or a folder, to send to a worker."""

    name: str
    files: Mapping[str, bytes]
    """By path within the folder. A lone file is under "."."""

    @classmethod
    def of_path(cls, path: Path) -> "Parcel":
        """Sub-folders and hidden files are no part of a model, and stay behind."""
        inside = [path] if path.is_file() else sorted(path.glob("[!.]*"))
        files = [file for file in inside if file.is_file() and file.suffix not in _OTHER_WEIGHTS]
        return cls(
            path.name, {file.relative_to(path).name or ".": file.read_bytes() for file in files}
        )

    @classmethod
    def of_model(cls, name: str | None) -> "Parcel | None":
        """An encoder or word vectors. None for a name that a worker can look up itself."""
        is_here = name and name not in _NEVER_A_PATH and Path(name).exists()
        return cls.of_path(Path(str(name)).absolute()) if is_here else None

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
        return str(folder / self.name)
