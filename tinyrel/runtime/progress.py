"""Progress bars and notices, on standard error so that standard output holds results alone."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")

_log = logging.getLogger("tinyrel")


def notice(message: str) -> None:
    """Say how the work is going. A Python caller sees it only after turning logging on."""
    _log.info(message)


def warn(message: str) -> None:
    """Say that something was skipped, guessed or replaced. Python shows warnings by default."""
    _log.warning(message)


class _StandardError(logging.Handler):
    """Looks up `sys.stderr` each time, since a bar replaces it to keep messages above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            print(self.format(record), file=sys.stderr, flush=True)


def messages_shown() -> bool:
    """Whether `show_messages` has been called in this process."""
    return any(isinstance(handler, _StandardError) for handler in _log.handlers)


def show_messages() -> None:
    """Print notices and warnings on standard error. For commands: a library call never does it."""
    if not messages_shown():
        _log.addHandler(_StandardError())
    _log.setLevel(logging.INFO)
    _log.propagate = False


@cache
def _console() -> "Console":
    """One console for all bars, so that a bar within another is drawn below it."""
    from rich.console import Console

    return Console(stderr=True)


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar. The bar shows on a terminal, where notices are on."""
    if not _log.isEnabledFor(logging.INFO) or not _console().is_terminal:
        yield lambda amount: None
        return
    from rich.progress import Progress, TextColumn

    columns = (TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:])
    with Progress(*columns, console=_console(), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)


def tracked(description: str, items: Sequence[T]) -> Iterator[T]:
    """The items, under a bar if there are several."""
    if len(items) < 2:
        yield from items
        return
    with progress_bar(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
