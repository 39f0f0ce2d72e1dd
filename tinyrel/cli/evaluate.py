from pathlib import Path
from typing import Annotated, Any

import typer

from tinyrel.cli.predict import Closed, Device, Encoder, Judge, Model, Preset, Statements

app = typer.Typer()


@app.command()
def evaluate(
    predicted: Annotated[
        str, typer.Argument(help="Predictions; or, with no --gold, labels to cross-validate.")
    ],
    gold: Annotated[str | None, typer.Option(metavar="SOURCE", help="The true labels.")] = None,
    schema: Annotated[
        Path | None, typer.Option(help="Says which labels are symmetric or NA, and what they mean.")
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
    preset: Preset = "fast",
    model: Model = None,
    encoder: Encoder = None,
    statements: Statements = None,
    judge: Judge = None,
    closed: Closed = False,
    device: Device = None,
) -> None:
    """Precision, recall and F1 of predicted facts, and the worst mistakes.

    Given a campaign or a support set alone, it cross-validates `predict` on those labels.
    """
    import orjson

    from tinyrel.convert import input_files
    from tinyrel.evaluation import evaluate
    from tinyrel.evaluation.display import as_text, write_page
    from tinyrel.evaluation.labelled import holds_predictions
    from tinyrel.io.writing import refuse_overwrite
    from tinyrel.runtime.progress import notice

    if out:
        if out.suffix.lower() not in (".html", ".htm"):
            raise typer.BadParameter("name an .html file; --json prints JSON", param_hint="--out")
        refuse_overwrite(out, [*input_files(predicted), *input_files(gold or predicted), schema])
    options: dict[str, Any] = {
        "model": model,
        "encoder": encoder,
        "statements": statements,
        "judge": judge,
        "closed": closed or None,
    }
    if gold is None and not holds_predictions(predicted):
        from tinyrel.models.classifier import cross_validate

        notice("No --gold was given, so these labels are cross-validated, in five folds.")
        evaluation = cross_validate(predicted, schema, preset=preset, device=device, **options)
    elif preset != "fast" or device or any(value is not None for value in options.values()):
        raise typer.BadParameter("a model's settings are for cross-validation, not for predictions")
    else:
        evaluation = evaluate(predicted, gold, schema, partial_gold=partial_gold)
    if out:
        write_page(evaluation, out, mistakes)
    typer.echo(orjson.dumps(evaluation.to_dict()) if json else as_text(evaluation, mistakes))
