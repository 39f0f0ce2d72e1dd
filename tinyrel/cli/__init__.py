"""The `tinyrel` command. Each module adds its commands and imports its libraries only when run."""

import inspect
import io
import sys
from typing import Annotated

import typer

from tinyrel import __version__
from tinyrel.cli import (
    align,
    benchmark,
    campaign,
    check,
    compare,
    convert,
    crawl,
    demo,
    evaluate,
    experiment,
    extract,
    facts,
    predict,
    propose,
    publish,
    serve,
    study,
)
from tinyrel.cli.encoding import add_encoding_option
from tinyrel.cli.failures import failures_reported
from tinyrel.runtime.progress import show_messages

app = typer.Typer(
    help="Few-shot relation data, from web pages to a published, benchmarked dataset.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
# In the order of the work, which is the order of `--help`.
for module in (
    *(demo, crawl, extract, align, propose, campaign, serve, study),
    *(check, convert, publish, benchmark, compare, experiment, predict, evaluate, facts),
):
    app.add_typer(module.app)
    for command in module.app.registered_commands:
        # A list of commands would otherwise cut each summary short, rather than wrap it.
        command.short_help = (inspect.getdoc(command.callback) or "").partition("\n\n")[0]
add_encoding_option(app)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"tinyrel {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a pipe has a legacy encoding, in which Chinese text would raise.
        sys.stdout.reconfigure(encoding="utf-8")
    show_messages()
    with failures_reported():
        app(prog_name="tinyrel")
