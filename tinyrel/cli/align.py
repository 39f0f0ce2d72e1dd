from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

app = typer.Typer()

Corpora = Annotated[
    list[Path],
    typer.Argument(metavar="CORPUS...", help="JSON Lines, text files, tables, .gz or folders."),
]
Dictionaries = Annotated[
    list[str],
    typer.Option(
        "--dict",
        metavar="[TYPE=]FILE...",
        help="A list of names of one type, or a table of names and types. Takes several.",
    ),
]
SchemaFile = Annotated[
    Path | None, typer.Option(help="Entity types and groups. [default: TinyRel-CM's]")
]
TextFields = Annotated[
    list[str] | None,
    typer.Option(
        help="The fields that hold a document's text, "
        "as in desc,cause. [default: text, or else those that hold sentences]"
    ),
]
Workers = Annotated[int, typer.Option(min=1, help="Processes to use. The output is the same.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on the Dask cluster of this scheduler.")
]


class TakesSeveralDictionaries(TyperCommand):
    """Reads `--dict A B` as `--dict A --dict B`. The parser alone would take B for a corpus."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        option = ""
        for argument in args:
            if argument.startswith("-"):
                option = argument.partition("=")[0]
            elif option == "--dict" and spelled_out[-1] != "--dict":
                spelled_out.append("--dict")
            spelled_out.append(argument)
        return super().parse_args(ctx, spelled_out)


@app.command(cls=TakesSeveralDictionaries)
def align(
    corpora: Corpora,
    dictionaries: Dictionaries,
    out: Annotated[Path, typer.Option(help="The candidates, as JSON Lines, best first.")],
    schema: SchemaFile = None,
    text_field: TextFields = None,
    min_score: Annotated[
        float, typer.Option(min=0, max=1, help="Drop candidates that score less.")
    ] = 0,
    limit: Annotated[int | None, typer.Option(min=1, help="Keep only this many.")] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
) -> None:
    """Find sentences that name two entities, and rank them for annotation."""
    from tinyrel.crawlers.align import align
    from tinyrel.io.writing import refuse_overwrite
    from tinyrel.schema import load_schema

    refuse_overwrite(out, [schema])
    report = align(
        corpora,
        dictionaries,
        out,
        schema=load_schema(schema),
        text_fields=split_fields(text_field),
        min_score=min_score,
        limit=limit,
        workers=workers,
        scheduler=scheduler,
    )
    typer.echo(f"{report.summary()}\nWrote {out}")


def split_fields(fields: list[str] | None) -> list[str]:
    return [field.strip() for given in fields or [] for field in given.split(",")]
