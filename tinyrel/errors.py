"""Errors that a user can act on. The command line prints them without a traceback."""

from pathlib import Path


class TinyrelError(Exception):
    """A fault in the user's input or settings. The message gives the cause and the fix."""


def input_error(path: Path | str, place: int | str | None, cause: object) -> TinyrelError:
    """An error naming the file, the place in it (a line number, or words) and the cause."""
    if place is None:
        return TinyrelError(f"{path}: {cause}")
    return TinyrelError(f"{path}, {f'line {place}' if isinstance(place, int) else place}: {cause}")


def sqlite_code(error: Exception) -> int:
    """SQLite's primary result code, which is the low byte of the extended one."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
