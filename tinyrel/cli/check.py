from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def check(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Several are checked as one dataset's splits."),
    ],
    json: Annotated[bool, typer.Option("--json", help="Print JSON, with every case.")] = False,
    shots: Annotated[int, typer.Option(min=1, help="Shots that each class must allow.")] = 5,
    queries: Annotated[int, typer.Option(min=1, help="Queries that each class must allow.")] = 5,
    max_length: Annotated[int, typer.Option(min=1, help="Where an encoder would cut.")] = 80,
    schema: Annotated[Path | None, typer.Option(help="The schema that labels must fit.")] = None,
) -> None:
    """Statistics and faults of a dataset."""
    import orjson

    from tinyrel import check
    from tinyrel.schema import load_schema

    report = check.check(
        *sources,
        schema=load_schema(schema) if schema else None,
        shots=shots,
        queries=queries,
        max_length=max_length,
    )
    typer.echo(orjson.dumps(report) if json else check.summary(report))
