"""Progress bars and notices, on standard error so that standard output holds results alone."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def notice(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar. The bar shows on a terminal only."""
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:])
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
