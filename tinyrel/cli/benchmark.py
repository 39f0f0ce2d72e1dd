"""`tinyrel benchmark`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from tinyrel.models.benchmark.summary import ScoreTable

app = typer.Typer()

Text = str | None
Count = int | None
Number = float | None


@app.command()
def benchmark(
    source: Annotated[str, Argument(help="A dataset's name, a file or a folder.")] = "tinyrel_cm",
    out: Annotated[Path | None, Option(help="Folder for the results. [default: in runs/]")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace another run in --out.")] = False,
    preset: Annotated[str, Option(help="fast, best, or paper for the paper's settings.")] = "fast",
    protocol: Annotated[
        Text,
        Option(
            help="strict; paper, to allow shared sentences; or disjoint, to train on no relation "
            "that is tested. [default: strict]"
        ),
    ] = None,
    statements: Annotated[
        bool, Option("--statements", help="Let the model read what each label means.")
    ] = False,
    schema: Annotated[
        Path | None, Option(help="A schema that gives the labels' statements and relations.")
    ] = None,
    judge: Annotated[Text, Option(help="The entailment model that reads statements.")] = None,
    nota: Annotated[
        Number, Option(metavar="SHARE", help="Share of queries that are none of the above.")
    ] = None,
    method: Annotated[
        Text,
        Option(
            help="ridge, proto, hatt, mlman, gnn, snail, bert-pair, matching, proto-att, relation, "
            "llm, or module:Class."
        ),
    ] = None,
    encoder: Annotated[
        Text, Option(help="cnn, lstm, transformer, ngrams, a Hugging Face model, or module:Class.")
    ] = None,
    server: Annotated[
        Text, Option(metavar="URL", help="For llm: an OpenAI-compatible server's address.")
    ] = None,
    served_model: Annotated[
        Text, Option(metavar="NAME", help="For llm: the model's name on that server.")
    ] = None,
    vectors: Annotated[Text, Option(help="A GloVe or word2vec file, a model, or random.")] = None,
    layers: Annotated[Count, Option(help="Layers of a pretrained encoder to keep.")] = None,
    support_classifier: Annotated[bool | None, Option(help="MICK's fast learner.")] = None,
    enrich: Annotated[list[str] | None, Option(help="A cross-domain source. Repeatable.")] = None,
    loloss: Annotated[Number, Option(help="The weight of LoLoss.")] = None,
    label_noise: Annotated[Number, Option(help="Share of training labels to shuffle.")] = None,
    train: Annotated[Text, Option(help="Train on this source.")] = None,
    test: Annotated[Text, Option(help="Test on this source.")] = None,
    train_size: Annotated[Number, Option(help="Shrink training data: 0.22, 1, 2.23 or 7.")] = None,
    groups: Annotated[Text, Option(help="Test groups, such as D-D,D-S.")] = None,
    ways: Annotated[Text, Option(help="Classes in a test episode, such as 5,10.")] = None,
    shots: Annotated[
        Text, Option(help="Examples a class; 0 with --statements. [default: 5,10,15]")
    ] = None,
    episodes: Annotated[Count, Option(help="Test episodes in each cell. [default: 2000]")] = None,
    per_class: Annotated[Count, Option(help="Test on this many instances of each class.")] = None,
    skip_small_classes: Annotated[
        bool, Option("--skip-small-classes", help="Leave out test classes too small for --shots.")
    ] = False,
    episodes_from: Annotated[
        Path | None, Option(help="Replay an episodes.jsonl, or one of FewRel's input files.")
    ] = None,
    predictions: Annotated[
        Path | None, Option(help="Score these choices, made elsewhere, and run no model.")
    ] = None,
    steps: Annotated[Count, Option(help="Training episodes for each model.")] = None,
    train_ways: Annotated[Count, Option(help="Classes in a training episode.")] = None,
    train_shots: Annotated[Count, Option(help="Examples a class in training.")] = None,
    learning_rate: Annotated[Number, Option(help="The slow learner's rate.")] = None,
    slow_every: Annotated[Count, Option(help="Episodes to a step of the slow learner.")] = None,
    max_tokens: Annotated[Count, Option(help="The window around the mentions.")] = None,
    seed: Annotated[int, Option(help="Fixes the split, the episodes and the training.")] = 0,
    device: Annotated[Text, Option(help="cpu or cuda. [default: cuda if present]")] = None,
    stack: Annotated[Count, Option(help="Models to train as one. [default: 72 on a GPU]")] = None,
) -> None:
    """Train a few-shot model, and test it on classes that it has not seen."""
    settings = dict(locals())

    from tinyrel.models.benchmark import run_benchmark
    from tinyrel.models.benchmark.summary import benchmark_tables, conditions

    results = run_benchmark(runs="runs", **settings)
    print_tables(benchmark_tables(results))
    typer.echo(conditions(results))


def print_tables(tables: "Sequence[ScoreTable]") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    for table in tables:
        columns = (
            Column("\n".join(name.rsplit(" ", 1)), justify="right") for name in table.columns
        )
        shown = Table(table.title, *columns, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1))
        for name, scores in table.rows.items():
            cells = [
                table.text(score) + (f"\n±{100 * score.ci95:.1f}" if score and score.ci95 else "")
                for score in scores
            ]
            shown.add_row(name, *cells)
        console.print(shown)
