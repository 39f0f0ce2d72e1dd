"""`tinyrel experiment`"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from tinyrel.cli.align import Scheduler
from tinyrel.cli.benchmark import print_tables
from tinyrel.errors import TinyrelError

app = typer.Typer()

Pairs = list[str] | None


@app.command()
def experiment(
    grid: Annotated[
        str,
        Argument(help="mick-table6, mick-figure3, loloss-tables, loloss-noise, or a TOML file."),
    ],
    out: Annotated[Path | None, Option(help="Folder for the runs. [default: runs/GRID]")] = None,
    input: Annotated[Pairs, Option(metavar="NAME=SOURCE", help="Data that the grid needs.")] = None,
    only: Annotated[Pairs, Option(metavar="AXIS=A,B", help="Run a part of the grid.")] = None,
    set: Annotated[
        Pairs, Option(metavar="KEY=VALUE", help="A benchmark setting for every run: steps=500.")
    ] = None,
    preset: Annotated[str | None, Option(help="fast, or paper for the full settings.")] = None,
    seeds: Annotated[int, Option(min=1, help="Repeat each run with this many seeds.")] = 1,
    workers: Annotated[int, Option(min=1, help="Runs at a time, on the cores or one GPU.")] = 1,
    scheduler: Scheduler = None,
) -> None:
    """Run a grid of benchmarks, resuming where it stopped, and compare them."""
    from tinyrel.models.benchmark.design import comma_separated
    from tinyrel.models.experiment import run_experiment

    settings: dict[str, Any] = dict(_pairs("--set", set))
    if "enrich" in settings:
        settings["enrich"] = comma_separated(settings["enrich"])
    sections = run_experiment(
        grid,
        out,
        only={axis: comma_separated(names) for axis, names in _pairs("--only", only).items()},
        inputs=_pairs("--input", input),
        seeds=range(seeds),
        workers=workers,
        scheduler=scheduler,
        **settings | ({"preset": preset} if preset else {}),
    )
    for section in sections:
        if section.tables:
            typer.echo(f"{section.heading}. {section.text}")
            print_tables(section.tables)


def _pairs(flag: str, words: Pairs) -> dict[str, str]:
    pairs = {}
    for word in words or []:
        key, equals, value = word.partition("=")
        if not equals:
            raise TinyrelError(f"{flag} takes NAME=VALUE, not {word!r}")
        pairs[key.replace("-", "_")] = value
    return pairs
