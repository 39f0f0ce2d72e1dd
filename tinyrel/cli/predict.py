"""`tinyrel train` and `tinyrel predict`"""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from tinyrel.cli.align import Scheduler, Workers

app = typer.Typer()

Encoder = Annotated[
    str | None, Option(help="A Hugging Face name or folder, or ngrams. [default: by language]")
]
Device = Annotated[str | None, Option(help="cpu or cuda. [default: cuda if present]")]


@app.command()
def train(
    source: Annotated[str, Argument(help="Labelled data: a dataset's name, a file or a folder.")],
    out: Annotated[Path, Option(help="A new folder for the model.")],
    preset: Annotated[
        Literal["fast", "best", "paper"], Option(help="fast, or best to fine-tune as well.")
    ] = "fast",
    encoder: Encoder = None,
    enrich: Annotated[list[str] | None, Option(help="A further source. Repeatable.")] = None,
    steps: Annotated[int | None, Option(min=0, help="Training episodes.")] = None,
    seed: int = 0,
    device: Device = None,
) -> None:
    """Train a model that `tinyrel predict` can use for these classes or new ones."""
    from tinyrel.models.model_folder import train_model

    training = train_model(
        source,
        out,
        preset=preset,
        encoder=encoder,
        enrich=enrich,
        steps=steps,
        seed=seed,
        device=device,
    )
    typer.echo(f"Trained on {training.instances:,} instances of {training.classes} classes: {out}")


@app.command()
def predict(
    queries: Annotated[str, Argument(help="Sentences with marked mentions, such as candidates.")],
    support: Annotated[str, Option(help="Labelled examples: one a class, or more.")],
    out: Annotated[Path, Option(help="A .jsonl, .csv or .xlsx file to write.")],
    model: Annotated[Path | None, Option(help="A folder from `tinyrel train`.")] = None,
    threshold: Annotated[
        float, Option(min=0, max=1, help="Give no label where the best score is lower.")
    ] = 0,
    encoder: Encoder = None,
    device: Device = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
) -> None:
    """Add a label and scores to each query, from a few labelled examples."""
    from tinyrel.models.predict import predict_file

    counts = predict_file(
        queries,
        support,
        out,
        threshold,
        workers=workers,
        scheduler=scheduler,
        model=model,
        encoder=encoder,
        device=device,
    )
    typer.echo(f"Wrote {counts.total():,} queries to {out}")
    for label, count in counts.most_common():
        typer.echo(
            f"{count:>9,}  {label or 'no label: under the threshold, or no examples in its group'}"
        )
