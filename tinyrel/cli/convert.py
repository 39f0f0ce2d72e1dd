from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def convert(
    source: Annotated[str, typer.Argument(help="A dataset's name, a file or a folder.")],
    out: Annotated[Path, typer.Argument(help="The file to write; for brat, a new folder.")],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="jsonl, csv, tsv, xlsx, tinyrel-cm, fewrel, opennre, doccano, label-studio or "
            "brat. By default a table if OUT is named like one, and otherwise jsonl.",
        ),
    ] = None,
    schema: Annotated[Path | None, typer.Option(help="Fill in groups and types from this.")] = None,
    include_adjudicated: Annotated[
        bool, typer.Option("--include-adjudicated", help="Add what a campaign's lead settled.")
    ] = False,
) -> None:
    """Write a dataset in another format."""
    from tinyrel.convert import convert
    from tinyrel.io.writing import refuse_overwrite
    from tinyrel.schema import load_schema

    refuse_overwrite(out, [schema])
    instances = convert(
        source,
        out,
        to,
        schema=load_schema(schema) if schema else None,
        include_adjudicated=include_adjudicated,
    ).instances
    unlabelled = sum(instance.label is None for instance in instances)
    remark = f" ({unlabelled:,} without a label)" if unlabelled else ""
    typer.echo(f"Wrote {len(instances):,} instances{remark} to {out}")
