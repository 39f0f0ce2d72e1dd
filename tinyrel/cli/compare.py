"""`tinyrel compare`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tinyrel.cli.benchmark import print_tables
from tinyrel.errors import TinyrelError

app = typer.Typer()


class Markup(StrEnum):
    markdown = "markdown"
    latex = "latex"


@app.command()
def compare(
    runs: Annotated[
        list[Path],
        Argument(metavar="RUN...", help="Folders of benchmarks. The first is the baseline."),
    ],
    name: Annotated[
        list[str] | None, Option(help="What to call a run. Give one for each, in order.")
    ] = None,
    to: Annotated[Markup | None, Option(help="Print the tables in this markup.")] = None,
    json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Differences between finished benchmarks, paired by episode, with intervals."""
    if to and json:
        raise TinyrelError("choose either --to or --json")
    if name and not len(name) == len(set(name)) == len(runs):
        raise TinyrelError(f"give a different --name for each of the {len(runs)} runs, or none")

    import orjson

    from tinyrel.models.compare import compare_runs

    comparison = compare_runs(dict(zip(name, runs, strict=True)) if name else runs)
    if json:
        typer.echo(orjson.dumps(comparison.to_dict()))
    elif to:
        typer.echo(comparison.to_latex() if to is Markup.latex else comparison.to_markdown())
    else:
        accuracy, differences = comparison.sections()
        for section in (accuracy, differences):
            typer.echo(section.heading)
            print_tables(section.tables)
        typer.echo("\n".join(comparison.notes()))
