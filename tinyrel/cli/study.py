"""`tinyrel study ...`"""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tinyrel.cli.people import DEFAULT_URL, AsJson, Url, add_people_commands, print_links

app = typer.Typer(
    name="study", help="Measure how well people do on few-shot episodes.", no_args_is_help=True
)

_AS_BENCHMARK = "As for `tinyrel benchmark`."
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]


@app.command()
def create(
    folder: Folder,
    data: Annotated[str, typer.Option(metavar="SOURCE", help="Labelled instances.")],
    participants: Annotated[str, typer.Option(help="Names, separated by commas.")],
    groups: Annotated[str, typer.Option(help="Only these groups, such as D-D,D-S.")] = "",
    ways: Annotated[
        int | None, typer.Option(help="Classes an episode (all of a group's; 5 if over 10).")
    ] = None,
    shots: Annotated[int, typer.Option(help="Examples of each class.")] = 5,
    episodes: Annotated[int, typer.Option(help="Episodes a group.")] = 2,
    protocol: Annotated[
        Literal["strict", "paper"], typer.Option(help="paper lets episodes share sentences.")
    ] = "strict",
    seed: Annotated[int, typer.Option(min=0, help="Fixes the episodes.")] = 0,
    url: Url = DEFAULT_URL,
) -> None:
    """Start a study, and print a link for each participant and for the lead."""
    from tinyrel.campaign.people import split_names
    from tinyrel.campaign.study import Study, create_study
    from tinyrel.runtime.progress import notice
    from tinyrel.sources import load_source

    source = load_source(data)
    tokens = create_study(
        folder,
        source.instances,
        split_names(participants),
        schema=source.schema,
        groups=split_names(groups),
        ways=ways,
        shots=shots,
        episodes=episodes,
        protocol=protocol,
        seed=seed,
    )
    with Study(folder) as study:
        notice("Each participant gets {} episodes with {} questions.".format(*study.size()))
    print_links(tokens, url, folder)


@app.command()
def report(folder: Folder, as_json: AsJson = False) -> None:
    """Show accuracy by group for people, each participant and any scored models."""
    from tinyrel.campaign.study import Study
    from tinyrel.campaign.study_report import study_report
    from tinyrel.cli.campaign_tables import print_json, print_report

    with Study(folder) as study:
        (print_json if as_json else print_report)(study_report(study))


@app.command()
def score(
    folder: Folder,
    preset: Annotated[str | None, typer.Option(help=_AS_BENCHMARK)] = None,
    method: Annotated[str | None, typer.Option(help=_AS_BENCHMARK)] = None,
    encoder: Annotated[str | None, typer.Option(help=_AS_BENCHMARK)] = None,
    train: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="What to train on (the study's other groups)."),
    ] = None,
    steps: Annotated[int | None, typer.Option(help=_AS_BENCHMARK)] = None,
    seed: Annotated[int | None, typer.Option(help=_AS_BENCHMARK)] = None,
) -> None:
    """Test a model on the study's own questions, and add it to the report."""
    score_model(
        folder, preset=preset, method=method, encoder=encoder, train=train, steps=steps, seed=seed
    )
    report(folder)


def score_model(folder: Path | str, **settings: Any) -> str:
    """Store a model's answers, and return its name. `settings` are those of `run_benchmark`."""
    from tinyrel.campaign.study import Study
    from tinyrel.models.study import score_on_study

    with Study(folder) as study:
        return score_on_study(study, **settings)


@app.command()
def remove_model(
    folder: Folder,
    name: Annotated[str, typer.Argument(help="The model's name in the report, or a part of it.")],
) -> None:
    """Take a scored model out of the report."""
    from tinyrel.campaign import study_answers
    from tinyrel.campaign.study import Study

    with Study(folder) as study:
        print(f"Removed {study_answers.remove_model(study, name)}.")


@app.command()
def leave_out(
    folder: Folder,
    name: Annotated[str, typer.Argument(help="The participant.")],
    undo: Annotated[bool, typer.Option("--undo", help="Count them again.")] = False,
) -> None:
    """Keep a participant out of the figures for People. Their answers are kept."""
    from tinyrel.campaign import study_answers
    from tinyrel.campaign.study import Study

    with Study(folder) as study:
        (study_answers.count_again if undo else study_answers.leave_out)(study, name)
    report(folder)


@app.command()
def export_answers(
    folder: Folder,
    out: Annotated[Path, typer.Argument(help="The table to write: .csv, .tsv or .xlsx.")],
) -> None:
    """Write every participant's answers."""
    from tinyrel.campaign import study_answers
    from tinyrel.campaign.study import Study

    with Study(folder) as study:
        print(f"Wrote {study_answers.export_answers(study, out):,} answers to {out}.")


add_people_commands(app, "study")
