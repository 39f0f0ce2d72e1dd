"""The commands that start a campaign and change it."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tinyrel.cli.campaign.options import Folder
from tinyrel.cli.people import DEFAULT_URL, Url, print_links

app = typer.Typer()

Target = Annotated[int | None, typer.Option(help="Accepted instances wanted a class (50).")]
GoldEvery = Annotated[int | None, typer.Option(help="One item in this many is a gold check (20).")]
GuideFile = Annotated[Path | None, typer.Option(help="Guidelines and practice, in TOML.")]
Selection = Annotated[
    Literal["screened", "random", "greedy"] | None,
    typer.Option(
        help="How items are chosen (screened). screened: at random, and one vote can put an item "
        "aside. random: each is voted on until decided. greedy: a model picks, which takes the "
        "fewest votes but makes the dataset easier."
    ),
]
Steer = Annotated[
    bool | None, typer.Option(help="The same as --selection greedy, or --selection random.")
]
RandomShare = Annotated[
    float | None, typer.Option(help="The share of greedy picks drawn at random instead (0.2).")
]


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def _explain_selection(selection: str, changes: dict[str, object]) -> None:
    from tinyrel.runtime.progress import warn

    if selection == "greedy" and changes.keys() & {"selection", "steer"}:
        warn("A model's picks are easier than their source: train on them, but do not test.")
    if selection != "greedy" and "random_share" in changes:
        warn("--random-share takes effect only with --selection greedy.")


@app.command()
def create(
    folder: Folder,
    annotators: Annotated[str, typer.Option(help="Names, separated by commas.")],
    candidates: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="What to label. More can be added later.")
    ] = None,
    schema: Annotated[Path | None, typer.Option(help="Groups and labels, in TOML.")] = None,
    guide: GuideFile = None,
    quorum: Annotated[
        str | None,
        typer.Option(metavar="K/N", help="K of at most N must agree (a majority, up to 3/5)."),
    ] = None,
    target: Target = None,
    full_share: Annotated[
        float | None, typer.Option(help="The share of items that get all N votes (0.1).")
    ] = None,
    selection: Selection = None,
    steer: Steer = None,
    random_share: RandomShare = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Start a campaign, and print a link for each annotator and for the lead."""
    from tinyrel.campaign.candidates import create_campaign
    from tinyrel.campaign.consensus import parse_quorum
    from tinyrel.campaign.guide import load_guide
    from tinyrel.campaign.people import split_names
    from tinyrel.campaign.settings import CampaignSettings
    from tinyrel.campaign.status import campaign_progress
    from tinyrel.campaign.store import Campaign
    from tinyrel.errors import input_error
    from tinyrel.instance import Instance
    from tinyrel.runtime.progress import notice
    from tinyrel.schema import load_schema
    from tinyrel.sources import load_source

    chosen = load_schema(schema)
    given: str | list[Instance] = candidates or []
    if candidates and not schema:
        source = load_source(candidates)
        chosen, given = source.schema or chosen, source.instances
        if source.instances[0].trigger and not chosen.is_events:
            cause = "these are events; give --schema a file that lists their types under [[events]]"
            raise input_error(candidates, None, cause)
    if quorum:
        chosen = chosen.changed(quorum=parse_quorum(quorum))
    names = split_names(annotators)
    changes = _given(
        target=target,
        full_share=full_share,
        selection=selection,
        steer=steer,
        random_share=random_share,
    )
    settings = CampaignSettings().changed(**changes)
    tokens = create_campaign(
        folder,
        given,
        names,
        schema=chosen,
        guide=load_guide(guide, chosen),
        settings=settings,
    )
    with Campaign(folder) as campaign:
        count, rule = campaign_progress(campaign).open, campaign.schema.quorum
    notice(f"{count:,} candidates; {rule.agree} of {rule.annotators} must agree.")
    if len(names) < rule.annotators:
        notice(f"With only {len(names)} annotators, some items will wait for you to settle them.")
    _explain_selection(settings.selection, changes)
    print_links(tokens, url, folder)


@app.command()
def add(
    folder: Folder,
    source: Annotated[str, typer.Argument(help="More candidates.")],
    gold: Annotated[bool, typer.Option("--gold", help="Labelled checks of annotators.")] = False,
) -> None:
    """Add candidates or gold checks. Those already there are passed over."""
    from tinyrel.campaign.candidates import import_candidates
    from tinyrel.campaign.store import Campaign

    with Campaign(folder) as campaign:
        done = import_candidates(campaign, source, gold=gold)
    print(f"Added {done.added:,}; {done.known:,} were already there.")


@app.command()
def ask_first(
    folder: Folder, source: Annotated[str, typer.Argument(help="Candidates or predicted rows.")]
) -> None:
    """Send instances to the front of the annotators' queue, adding those that are new."""
    from tinyrel.campaign import front
    from tinyrel.campaign.store import Campaign

    with Campaign(folder) as campaign:
        sent = front.ask_first(campaign, source)
    waiting = len(sent.added) + len(sent.moved)
    print(f"At the front: {waiting:,}, of which new: {len(sent.added):,}.")
    if sent.closed:
        print(f"No longer open to votes: {len(sent.closed):,} ({', '.join(sent.closed[:10])}).")


@app.command(name="set")
def change(
    folder: Folder,
    target: Target = None,
    gold_every: GoldEvery = None,
    selection: Selection = None,
    steer: Steer = None,
    random_share: RandomShare = None,
    guide: GuideFile = None,
) -> None:
    """Change settings or the guide, and print the settings."""
    from tinyrel.campaign.guide import load_guide
    from tinyrel.campaign.store import Campaign

    changes = _given(
        target=target,
        gold_every=gold_every,
        selection=selection,
        steer=steer,
        random_share=random_share,
    )
    with Campaign(folder) as campaign, campaign.writing():
        if changes:
            campaign.change_settings(**changes)
        if guide:
            campaign.change_guide(load_guide(guide, campaign.schema))
        print(campaign.settings)
        _explain_selection(campaign.settings.selection, changes)
