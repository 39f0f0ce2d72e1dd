"""Putting a publication's files in its folder.

The folder is uploaded whole. So nothing half-written and no earlier row may lie in it: new files
are written beside the folder, and the earlier publication is kept beside it too, as NAME~.
"""

import errno
import hashlib
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from tinyrel.io.writing import (
    atomic_folder,
    free_name_for_copy,
    same_content,
    scratch_beside,
    write_bytes,
)
from tinyrel.runtime.progress import warn
from tinyrel.sources.published import CARD, MANIFEST, Manifest

_DATA_FILE = re.compile(r"(?P<part>.+)-[0-9a-f]{16}\.(?P<suffix>jsonl|arrow)")
_UNFINISHED_OR_COPY = re.compile(
    rf"\.{_DATA_FILE.pattern}\.[0-9a-f]{{8}}\.part|.+-[0-9a-f]{{16}}\.(jsonl|arrow)(\.~\d+)?~"
)


def data_file_name(part: str, content: bytes, suffix: str) -> str:
    # `datasets` caches by file name, and would serve stale rows under an unchanged one.
    return f"data/{part}-{hashlib.sha256(content).hexdigest()[:16]}.{suffix}"


def write_new(folder: Path, contents: Mapping[str, bytes]) -> None:
    """`contents` are by their paths within the folder, which must be new or empty."""
    with atomic_folder(folder) as partial:
        for name, content in contents.items():
            write_bytes(partial / name, content)


def write_over(folder: Path, earlier: Manifest, contents: Mapping[str, bytes]) -> None:
    """Replace an earlier publication's files, and touch no others. `contents` go in in order."""
    folder = folder.resolve()
    old = _own_files(folder, earlier)
    with scratch_beside(folder) as new:
        for name, content in contents.items():
            write_bytes(new / name, content)
        changed = [name for name in contents if not same_content(folder / name, new / name)]
        withdrawn = [name for name in old if name not in contents]
        if not changed and not withdrawn:
            return
        kept = _keep_beside(folder, old)

        def swap() -> None:
            for name in changed:
                if (new / name).exists():
                    _move(new / name, folder / name)
            for name in withdrawn:
                (folder / name).unlink(missing_ok=True)

        try:
            swap()
        except KeyboardInterrupt:
            # Only renames remain, and stopping among them would leave two publications mixed.
            swap()
            raise
    warn(f"Replaced the dataset in {folder.name}. The earlier one is kept as {kept}")


def _own_files(folder: Path, manifest: Manifest) -> list[str]:
    """What tinyrel wrote: the manifest's files, and those that a killed publication left."""
    found = [f"data/{file.name}" for file in folder.glob("data/*") if file.is_file()]
    listed = [name for name in (CARD, MANIFEST, *manifest.files) if (folder / name).is_file()]
    return listed + [name for name in found if name not in listed and _is_leftover(folder, name)]


def _is_leftover(folder: Path, name: str) -> bool:
    file = folder / name
    if match := _DATA_FILE.fullmatch(file.name):
        return name == data_file_name(match["part"], file.read_bytes(), match["suffix"])
    return bool(_UNFINISHED_OR_COPY.fullmatch(file.name))


def _keep_beside(folder: Path, names: list[str]) -> Path:
    with scratch_beside(folder) as copy:
        (copy / "data").mkdir(parents=True)
        for name in names:
            try:
                os.link((folder / name).resolve(), copy / name)
            except OSError:
                shutil.copy2(folder / name, copy / name)
        return copy.rename(free_name_for_copy(folder))


def _move(file: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    if target.exists():
        shutil.copymode(target, file)
    try:
        file.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # The folder is a file system of its own, such as a mounted volume.
        write_bytes(target, file.read_bytes(), keep=False)
