"""Python's garbage collector, kept out of the way while many records are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, and then leave it as it was.

    Records hold no cycles, and looking for some among millions takes as long as making them.
    """
    # Only the caller that turned it off turns it on, so that threads cannot leave it off.
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
