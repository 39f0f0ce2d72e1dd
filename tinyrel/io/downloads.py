"""Files pinned to a commit on GitHub: from the mirror, from the cache, or downloaded once."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from tinyrel.errors import TinyrelError, input_error
from tinyrel.io.cache import cache_dir
from tinyrel.io.reading import MAX_FILE_BYTES
from tinyrel.io.writing import atomic_write
from tinyrel.runtime.progress import progress_bar

HOST = "https://raw.githubusercontent.com"


class UnavailableError(TinyrelError):
    """A pinned file is neither at hand nor to be downloaded."""


@dataclass(frozen=True)
class Pin:
    repository: str
    commit: str
    path: str
    blob_id: str
    """The checksum, as `git hash-object` prints it."""

    @property
    def url(self) -> str:
        return f"{HOST}/{self.repository}/{self.commit}/{self.path}"

    def matches(self, content: bytes | bytearray) -> bool:
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == self.blob_id


def fetch(pin: Pin) -> Path:
    """The file on this machine, checked. With TINYREL_MIRROR set, the network is never used."""
    mirror = os.environ.get("TINYREL_MIRROR")
    if mirror and (mirrored := Path(mirror, pin.repository, pin.path)).is_file():
        if not pin.matches(mirrored.read_bytes()):
            raise input_error(
                mirrored, None, f"the checksum is wrong; copy it again from {pin.url}"
            )
        return mirrored
    cached = cache_dir() / "downloads" / pin.blob_id / Path(pin.path).name
    if cached.is_file() and pin.matches(cached.read_bytes()):
        return cached
    if mirror:
        raise UnavailableError(
            f"{mirrored} is not in the mirror; save {pin.url} there, or unset TINYREL_MIRROR to "
            "download it. The dataset `sample` needs no download"
        )
    content = _download(pin)
    with atomic_write(cached, keep=False) as file:
        file.write(content)
    return cached


def _download(pin: Pin) -> bytearray:
    import requests

    content = bytearray()
    try:
        with requests.get(pin.url, stream=True, timeout=(10, 30)) as response:
            response.raise_for_status()
            size = response.headers.get("Content-Length", "")
            total = int(size) if size.isdigit() else None
            with progress_bar(f"Downloading {Path(pin.path).name}", total) as advance:
                received = 0
                for chunk in response.iter_content(2**16):
                    content += chunk
                    if len(content) > MAX_FILE_BYTES:
                        break
                    # Content-Length counts the bytes on the wire, which may be compressed.
                    advance(response.raw.tell() - received)
                    received = response.raw.tell()
        cause = None if pin.matches(content) else "what arrived has the wrong checksum"
    except requests.HTTPError as error:
        cause = f"the server answered {error.response.status_code}"
    except requests.exceptions.ChunkedEncodingError:
        cause = "the transfer was cut off"
    except requests.RequestException as error:
        cause = f"no connection: {type(error).__name__}"
    if cause:
        raise UnavailableError(
            f"could not download {pin.url} ({cause}). Try again, or set TINYREL_MIRROR to a folder "
            f"that holds {pin.repository}/{pin.path}. The dataset `sample` needs no download"
        )
    return content
