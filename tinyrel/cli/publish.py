from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def publish(
    source: Annotated[str, typer.Argument(help="A dataset's name, a file or a campaign folder.")],
    out: Annotated[Path | None, typer.Option(help="The folder; by default ./NAME.")] = None,
    schema: Annotated[Path | None, typer.Option(help="The schema of your own labels.")] = None,
    license: Annotated[
        str | None, typer.Option(help="The Hub's identifier, such as cc-by-4.0.")
    ] = None,
    file: Annotated[
        list[str] | None,
        typer.Option(metavar="SPLIT=FILE", help="A file of yours that stands in for a split."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Draws FewRel's shrunken training sets.")] = 0,
    include_adjudicated: Annotated[
        bool, typer.Option("--include-adjudicated", help="Add what a campaign's lead settled.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace another source's dataset in the folder.")
    ] = False,
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also publish this further field or column of yours."),
    ] = None,
) -> None:
    """Write a folder that datasets.load_dataset and the Hugging Face Hub take."""
    from tinyrel.publish import publish
    from tinyrel.schema import load_schema

    stand_ins = {split: path for split, _, path in (pair.partition("=") for pair in file or [])}
    if not all(stand_ins.values()):
        raise typer.BadParameter("write SPLIT=FILE, as in train_wiki=my.json", param_hint="--file")
    folder = publish(
        source,
        out,
        schema=load_schema(schema) if schema else None,
        license=license,
        files=stand_ins,
        seed=seed,
        include_adjudicated=include_adjudicated,
        replace=replace,
        fields=field or (),
    )
    typer.echo(f"Published {folder}. Load it with datasets.load_dataset({folder.as_posix()!r})")
