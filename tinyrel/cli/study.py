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
    steps: Annotated[int | None, typer.Option(help=_AS_BENCHMARK)] = None,
    seed: Annotated[int | None, typer.Option(help=_AS_BENCHMARK)] = None,
) -> None:
    """Test a model on the study's own questions, and add it to the report."""
    score_model(folder, preset=preset, method=method, encoder=encoder, steps=steps, seed=seed)
    report(folder)


def score_model(folder: Path | str, **settings: Any) -> None:
    """Store a model's answers, named after `settings`, which are those of `run_benchmark`.

    For each group, the model is trained on the source's other groups.
    """
    from tinyrel.campaign.study import Study
    from tinyrel.models.benchmark import predict_episodes

    settings = {name: value for name, value in settings.items() if value is not None}
    name = ", ".join(f"{key} {value}" for key, value in settings.items()) or "default"
    with Study(folder) as study:
        settings["protocol"] = study.meta("protocol")
        instances = study.instances()
        predicted = [
            predict_episodes(instances, group.name, group.episodes, study.schema, **settings)
            for group in study.groups
        ]
        study.record_model(f"Model ({name})", predicted)


add_people_commands(app, "study")
