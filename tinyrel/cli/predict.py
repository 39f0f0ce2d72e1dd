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
Preset = Annotated[Literal["fast", "best"], Option(help="best reads with larger models too.")]
Model = Annotated[Path | None, Option(help="A folder from `tinyrel train`.")]
Statements = Annotated[
    bool | None,
    Option(help="Read the schema's statements. [default: yes, but not with --encoder or --model]"),
]
Closed = Annotated[bool, Option("--closed", help="Every query has one of the labels: add no NA.")]
Judge = Annotated[
    str | None, Option(help="An entailment model for the statements. [default: by language]")
]


@app.command()
def train(
    source: Annotated[str, Argument(help="Labelled data: a dataset's name, a file or a folder.")],
    out: Annotated[Path, Option(help="A new folder for the model.")],
    preset: Annotated[
        Literal["fast", "best", "paper"],
        Option(help="fast, or best for larger and further models."),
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
    out: Annotated[Path, Option(help="A .jsonl, .csv or .xlsx file to write.")],
    support: Annotated[
        str | None, Option(help="Labelled examples, such as a campaign: one a class, or more.")
    ] = None,
    schema: Annotated[
        Path | None, Option(help="Labels with their statements. With these, no example is needed.")
    ] = None,
    preset: Preset = "fast",
    model: Model = None,
    threshold: Annotated[
        float, Option(min=0, max=1, help="Give no label where the best score is lower.")
    ] = 0,
    encoder: Encoder = None,
    statements: Statements = None,
    judge: Judge = None,
    judge_budget: Annotated[
        int | None,
        Option(min=100, help="Statements to judge. [default: 2,000, or more for many queries]"),
    ] = None,
    closed: Closed = False,
    cache: Annotated[
        bool, Option("--cache", help="Keep the queries' features on disk, for a quick rerun.")
    ] = False,
    method: Annotated[Literal["ridge", "llm"], Option(help="llm asks --server.")] = "ridge",
    server: Annotated[
        str | None, Option(metavar="URL", help="An OpenAI-compatible server, for --method llm.")
    ] = None,
    served_model: Annotated[str | None, Option(help="Which of that server's models.")] = None,
    device: Device = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
) -> None:
    """Add a label and scores to each query, from a few examples, from statements, or from both."""
    from tinyrel.models.predict import predict_file

    counts = predict_file(
        queries,
        support,
        out,
        threshold,
        schema=schema,
        preset=preset,
        model=model,
        encoder=encoder,
        statements=statements,
        judge=judge,
        judge_budget=judge_budget,
        closed=closed,
        cache=cache,
        method=method,
        server=server,
        served_model=served_model,
        device=device,
        workers=workers,
        scheduler=scheduler,
    )
    typer.echo(f"Wrote {counts.total():,} queries to {out}")
    for label, count in counts.most_common():
        typer.echo(f"{count:>9,}  {label or 'no label; the field `unlabelled` says why'}")
