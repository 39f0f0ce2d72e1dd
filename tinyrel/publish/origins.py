"""Whether a published folder holds the source that is now being published."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from tinyrel.errors import TinyrelError
from tinyrel.formats import read_instances
from tinyrel.instance import Instance
from tinyrel.sources.published import Manifest


def origin_of(name_or_path: str | Path, folder: Path) -> str:
    """A hash of a dataset's name, or of a source's path as seen from the published folder.

    It survives a move of both together, and tells a reader of the upload nothing of this machine.
    """
    if isinstance(name_or_path, str):
        place = f"dataset {name_or_path}"
    else:
        path = name_or_path.resolve()
        # On Windows no relative path leads to another drive.
        same_drive = path.drive == folder.resolve().drive
        place = f"path {Path(os.path.relpath(path, folder.resolve())) if same_drive else path}"
    return hashlib.sha256(os.fsencode(place)).hexdigest()[:16]


def is_same_source(
    folder: Path, earlier: Manifest, new: Manifest, instances: Iterable[Instance]
) -> bool:
    """The same origin, or else the same name and mostly the same sentences, as after a move."""
    if new.origin is not None and earlier.origin == new.origin:
        return True
    # What the card says about a dataset tells a named one from a file that has its name.
    if (earlier.name, earlier.facts.get("About")) != (new.name, new.facts.get("About")):
        return False
    try:
        before = {
            instance.sentence
            for file in earlier.splits.values()
            for instance in read_instances(folder / file)
        }
    except (TinyrelError, FileNotFoundError):
        return False
    now = {instance.sentence for instance in instances}
    return 2 * len(before & now) >= min(len(before), len(now))
