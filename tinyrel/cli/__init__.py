"""The `tinyrel` command. Each module adds its commands and imports its libraries only when run."""

import importlib
import pkgutil
import sys

import typer

from tinyrel.errors import TinyrelError

app = typer.Typer(
    help="Few-shot relation data, from web pages to a published, benchmarked dataset.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(__path__):
    if commands := getattr(importlib.import_module(f"{__name__}.{module.name}"), "app", None):
        app.add_typer(commands)


def main() -> None:
    try:
        app(prog_name="tinyrel")
    except TinyrelError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}"
        )
