"""The `tinyrel` command. Each module adds its commands and imports its libraries only when run."""

import io
import sys

import typer

from tinyrel.cli import (
    align,
    benchmark,
    campaign,
    check,
    convert,
    crawl,
    demo,
    experiment,
    extract,
    predict,
    propose,
    publish,
    serve,
    study,
)
from tinyrel.errors import TinyrelError

app = typer.Typer(
    help="Few-shot relation data, from web pages to a published, benchmarked dataset.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
# In the order of the work, which is the order of `--help`.
for module in (
    *(demo, crawl, extract, align, propose, campaign, serve, study),
    *(check, convert, publish, benchmark, experiment, predict),
):
    app.add_typer(module.app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a pipe has a legacy encoding, in which Chinese text would raise.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="tinyrel")
    except TinyrelError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}"
        )
