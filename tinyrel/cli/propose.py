from pathlib import Path
from typing import Annotated

import typer

from tinyrel.cli.align import (
    Corpora,
    Dictionaries,
    SchemaFile,
    TakesSeveralDictionaries,
    TextFields,
    split_fields,
)

app = typer.Typer()


@app.command(cls=TakesSeveralDictionaries)
def propose(
    corpora: Corpora,
    dictionaries: Dictionaries,
    out: Annotated[Path, typer.Option(help="A new .xlsx, .csv or .tsv table, best first.")],
    schema: SchemaFile = None,
    text_field: TextFields = None,
    limit: Annotated[int, typer.Option(min=1, help="Most terms to propose.")] = 1000,
) -> None:
    """Propose terms that the dictionaries lack, for a person to accept."""
    from tinyrel.crawlers.propose import propose
    from tinyrel.schema import load_schema

    proposals = propose(
        corpora,
        dictionaries,
        out,
        schema=load_schema(schema),
        text_fields=split_fields(text_field),
        limit=limit,
    )
    typer.echo(f"Wrote {len(proposals):,} proposed terms to {out}")
    if proposals:
        typer.echo(f"Delete the wrong rows and mend the types, then add `--dict {out}` to align.")
    else:
        typer.echo("No list in the corpus has an unknown item beside a known name.")
