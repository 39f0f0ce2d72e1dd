from pathlib import Path
from typing import Annotated

import typer

from tinyrel.cli.align import Workers

app = typer.Typer()


@app.command()
def extract(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Saved HTML pages, or folders of them.")
    ],
    out: Annotated[Path, typer.Option(help="The documents, as JSON Lines.")],
    profile: Annotated[
        str | None, typer.Option(help="A built-in profile or a profile's TOML file.")
    ] = None,
    dictionary: Annotated[
        Path | None, typer.Option(help="A table for the names that the profile finds.")
    ] = None,
    workers: Workers = 1,
) -> None:
    """Turn saved pages into documents, offline."""
    from tinyrel.crawlers.extract import extract

    harvest = extract(paths, out, profile=profile, dictionary=dictionary, workers=workers)
    typer.echo(f"{harvest.summary()}\nWrote {out}")
