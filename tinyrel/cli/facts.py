"""`tinyrel facts`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from tinyrel.facts import Facts

app = typer.Typer()


@app.command()
def facts(
    predicted: Annotated[str, Argument(help="Predictions, as `tinyrel predict` writes.")],
    out: Annotated[
        list[Path],
        Option(help="A .csv, .tsv, .xlsx, .jsonl, .graphml or .html file to write. Repeatable."),
    ],
    precision: Annotated[
        float | None,
        Option(help="Pick the threshold that gives this precision. [default: 0.8, if in reach]"),
    ] = None,
    gold: Annotated[
        str | None,
        Option(metavar="SOURCE", help="Labels for some of the predictions, for --precision."),
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Leave out predictions with a lower confidence. 0 keeps all.")
    ] = None,
    min_count: Annotated[
        int, Option(min=1, help="Leave out facts in fewer independent sentences.")
    ] = 1,
    schema: Annotated[Path | None, Option(help="Says which labels are symmetric or NA.")] = None,
    check_mentions: Annotated[bool, Option(help="Leave out broken and nested mentions.")] = True,
) -> None:
    """Merge predictions into one row for each fact, with its evidence."""
    from tinyrel.convert import input_files
    from tinyrel.facts import find_facts, write_facts
    from tinyrel.facts.precision import USUAL_PRECISION
    from tinyrel.facts.writing import writer_for
    from tinyrel.io.writing import refuse_overwrite

    inputs = [*input_files(predicted), *(input_files(gold) if gold else ()), schema]
    for path in out:
        writer_for(path)
        refuse_overwrite(path, inputs)
    found = find_facts(
        predicted,
        schema=schema,
        precision=precision,
        gold=gold,
        threshold=threshold,
        min_count=min_count,
        check_mentions=check_mentions,
    )
    for path in out:
        write_facts(found, path)
    typer.echo(_summary(found, out, precision or USUAL_PRECISION))


def _summary(found: "Facts", out: list[Path], precision: float) -> str:
    merged = found.predictions - found.left_out.total()
    lines = [
        f"Merged {merged:,} of {found.predictions:,} predictions into {len(found):,} facts: "
        + ", ".join(map(str, out))
    ]
    if found.basis and found.threshold is not None:
        lines.append(
            f"For a precision of {precision:g} the threshold is {found.threshold:.4g}, "
            f"by {found.basis}."
        )
    if conflicting := sum(1 for fact in found if fact.conflicts):
        lines.append(f"{conflicting:,} facts conflict with another, and are marked.")
    if found.left_out:
        lines.append("Predictions left out:")
        lines += [f"{count:>9,}  {reason}" for reason, count in found.left_out.most_common()]
    return "\n".join(lines)
