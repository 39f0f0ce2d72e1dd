from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def evaluate(
    predicted: Annotated[str, typer.Argument(help="Predictions, as `tinyrel predict` writes.")],
    gold: Annotated[str, typer.Option(metavar="SOURCE", help="The true labels.")],
    schema: Annotated[
        Path | None, typer.Option(help="Says which labels are symmetric or NA.")
    ] = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with the whole curve and every mistake.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page, with the curve.")
    ] = None,
    mistakes: Annotated[
        int, typer.Option(min=0, help="How many wrong facts, and missed ones, to show.")
    ] = 5,
    partial_gold: Annotated[
        bool,
        typer.Option("--partial-gold", help="Leave out pairs that the gold lacks, as not judged."),
    ] = False,
) -> None:
    """Precision, recall and F1 of predicted facts, and the worst mistakes."""
    import orjson

    from tinyrel.convert import input_files
    from tinyrel.evaluation import evaluate
    from tinyrel.evaluation.display import as_text, write_page
    from tinyrel.io.writing import refuse_overwrite

    if out:
        if out.suffix.lower() not in (".html", ".htm"):
            raise typer.BadParameter("name an .html file; --json prints JSON", param_hint="--out")
        refuse_overwrite(out, [*input_files(predicted), *input_files(gold), schema])
    evaluation = evaluate(predicted, gold, schema, partial_gold=partial_gold)
    if out:
        write_page(evaluation, out, mistakes)
    typer.echo(orjson.dumps(evaluation.to_dict()) if json else as_text(evaluation, mistakes))
