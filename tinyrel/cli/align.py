from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from tinyrel.errors import TinyrelError

app = typer.Typer()

Corpora = Annotated[
    list[Path],
    typer.Argument(metavar="CORPUS...", help="JSON Lines, text files, tables, .gz or folders."),
]
_DICT_OPTION = typer.Option(
    "--dict",
    metavar="[TYPE=]FILE...",
    help="A list of names of one type, or a table of names and types. Takes several.",
)
Dictionaries = Annotated[list[str], _DICT_OPTION]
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
    out: Annotated[Path, typer.Option(help="The candidates, as JSON Lines, best first.")],
    dictionaries: Annotated[list[str] | None, _DICT_OPTION] = None,
    ner: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="Find names with a Hugging Face token-classification model, such as "
            "dslim/bert-base-NER, or with `jieba` for Chinese.",
        ),
    ] = None,
    ner_type: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TAG=TYPE",
            help="The schema's type for a tag, as in ORG=employer,PER=author. "
            "[default: matched by name]",
        ),
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="Where the model runs. [default: cuda if present]")
    ] = None,
    schema: SchemaFile = None,
    text_field: TextFields = None,
    min_score: Annotated[
        float, typer.Option(min=0, max=1, help="Drop candidates that score less.")
    ] = 0,
    limit: Annotated[int | None, typer.Option(min=1, help="Keep only this many.")] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
) -> None:
    """Find sentences that name two entities, or an event, and rank them for annotation."""
    from tinyrel.crawlers.align import align
    from tinyrel.io.writing import refuse_overwrite
    from tinyrel.schema import load_schema

    refuse_overwrite(out, [schema])
    report = align(
        corpora,
        dictionaries,
        out,
        schema=load_schema(schema),
        ner=ner,
        ner_types=_tag_types(split_fields(ner_type)),
        device=device,
        text_fields=split_fields(text_field),
        min_score=min_score,
        limit=limit,
        workers=workers,
        scheduler=scheduler,
    )
    typer.echo(f"{report.summary()}\nWrote {out}")


def _tag_types(pairs: list[str]) -> dict[str, str]:
    types = {}
    for pair in pairs:
        tag, equals, kind = pair.partition("=")
        if not equals:
            raise TinyrelError(f"--ner-type takes TAG=TYPE, as in ORG=employer, not {pair!r}")
        types[tag.strip()] = kind.strip()
    return types


def split_fields(fields: list[str] | None) -> list[str]:
    return [field.strip() for given in fields or [] for field in given.split(",")]
