"""How a command ends when it cannot finish: with one message and no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tinyrel.errors import TinyrelError


@contextmanager
def failures_reported() -> Iterator[None]:
    try:
        yield
    except TinyrelError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}"
        )
