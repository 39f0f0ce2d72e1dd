"""`tinyrel campaign ...`"""

from pathlib import Path
from typing import Annotated

import typer

from tinyrel.cli.people import DEFAULT_URL, AsJson, Url, add_people_commands, print_links

app = typer.Typer(
    name="campaign", help="Label candidates with a team, under a quorum.", no_args_is_help=True
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")]
Out = Annotated[Path, typer.Argument(help="The table to write: .csv, .tsv or .xlsx.")]
Target = Annotated[int | None, typer.Option(help="Accepted instances wanted a class (50).")]
GoldEvery = Annotated[int | None, typer.Option(help="One item in this many is a gold check (20).")]
GuideFile = Annotated[Path | None, typer.Option(help="Guidelines and practice, in TOML.")]
Steer = Annotated[bool | None, typer.Option(help="Let a model pick what to ask about (on).")]
RandomShare = Annotated[
    float | None, typer.Option(help="The share of its picks drawn at random instead (0.2).")
]


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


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
        str | None, typer.Option(metavar="K/N", help="K of at most N must agree (3/5).")
    ] = None,
    target: Target = None,
    full_share: Annotated[
        float | None, typer.Option(help="The share of items that get all N votes (0.1).")
    ] = None,
    steer: Steer = None,
    random_share: RandomShare = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Start a campaign, and print a link for each annotator and for the lead."""
    from tinyrel.campaign.candidates import create_campaign
    from tinyrel.campaign.consensus import parse_quorum
    from tinyrel.campaign.guide import load_guide
    from tinyrel.campaign.people import split_names
    from tinyrel.campaign.store import CampaignSettings
    from tinyrel.progress import notice
    from tinyrel.schema import load_schema
    from tinyrel.sources import load_source

    chosen, instances = load_schema(schema), []
    if candidates is not None:
        source = load_source(candidates, schema=chosen if schema else None)
        chosen, instances = source.schema or chosen, source.instances
    if quorum:
        chosen = chosen.model_copy(update={"quorum": parse_quorum(quorum)})
    names = split_names(annotators)
    changes = _given(target=target, full_share=full_share, steer=steer, random_share=random_share)
    tokens = create_campaign(
        folder,
        instances,
        names,
        schema=chosen,
        guide=load_guide(guide, chosen),
        settings=CampaignSettings().changed(**changes),
    )
    rule = chosen.quorum
    notice(f"{len(instances):,} candidates; {rule.agree} of {rule.annotators} must agree.")
    if len(names) < rule.annotators:
        notice(f"With only {len(names)} annotators, some items will wait for you to settle them.")
    print_links(tokens, url, folder)


@app.command()
def add(
    folder: Folder,
    source: Annotated[str, typer.Argument(help="More candidates.")],
    gold: Annotated[bool, typer.Option("--gold", help="Labelled checks of annotators.")] = False,
) -> None:
    """Add candidates or gold checks. Those already there are passed over."""
    from tinyrel.campaign.candidates import add_candidates
    from tinyrel.campaign.store import Campaign
    from tinyrel.sources import load_source

    with Campaign(folder) as campaign:
        instances = load_source(source, schema=campaign.schema).instances
        added = add_candidates(campaign, instances, gold=gold)
    print(f"Added {added:,}; {len(instances) - added:,} were already there.")


@app.command(name="set")
def change(
    folder: Folder,
    target: Target = None,
    gold_every: GoldEvery = None,
    steer: Steer = None,
    random_share: RandomShare = None,
    guide: GuideFile = None,
) -> None:
    """Change settings or the guide, and print the settings."""
    from tinyrel.campaign.guide import load_guide
    from tinyrel.campaign.store import Campaign

    changes = _given(target=target, gold_every=gold_every, steer=steer, random_share=random_share)
    with Campaign(folder) as campaign, campaign.writing():
        if changes:
            campaign.change_settings(**changes)
        if guide:
            campaign.change_guide(load_guide(guide, campaign.schema))
        print(campaign.settings)


@app.command()
def import_votes(
    folder: Folder,
    file: Annotated[Path, typer.Argument(help="A table, or a Label Studio export (.json).")],
    add_annotators: Annotated[
        bool, typer.Option("--add-annotators", help="Add people whom the campaign lacks.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite a person's earlier vote.")
    ] = False,
) -> None:
    """Add votes made elsewhere, all or none. A table has the columns annotator, id and label."""
    from tinyrel.campaign import vote_tables
    from tinyrel.campaign.store import Campaign

    with Campaign(folder) as campaign:
        done = vote_tables.import_votes(
            campaign, file, add_annotators=add_annotators, replace=replace
        )
    print(f"Votes: {done.added:,} added, {done.replaced:,} replaced, {done.unchanged:,} unchanged.")


@app.command()
def status(folder: Folder, as_json: AsJson = False) -> None:
    """Show progress, agreement and each annotator's figures."""
    from tinyrel.campaign.status import campaign_status
    from tinyrel.campaign.store import Campaign
    from tinyrel.cli.campaign_tables import print_json, print_status

    with Campaign(folder) as campaign:
        (print_json if as_json else print_status)(campaign_status(campaign))


@app.command()
def doubts(folder: Folder, as_json: AsJson = False) -> None:
    """List the accepted items that look mislabelled to a model, the surest first."""
    from tinyrel.campaign.adjudication import as_accepted
    from tinyrel.campaign.store import Campaign
    from tinyrel.cli.campaign_tables import print_doubts, print_json
    from tinyrel.models.adviser import Adviser

    with Campaign(folder) as campaign:
        found = [
            as_accepted(campaign, doubt.item).to_dict()
            | {"guess": doubt.guess, "probability": doubt.probability}
            for doubt in Adviser().advise(campaign).doubts
        ]
    (print_json if as_json else print_doubts)(found)


@app.command()
def review(
    folder: Folder,
    id: Annotated[str, typer.Argument(help="An accepted item's id.")],
    label: Annotated[str, typer.Argument(help="Its own label to confirm it, another, or reject.")],
) -> None:
    """Confirm an accepted item, or overrule its quorum."""
    from tinyrel.campaign import adjudication
    from tinyrel.campaign.people import LEAD, find_person
    from tinyrel.campaign.store import Campaign

    with Campaign(folder) as campaign:
        number = campaign.number_of(id)
        adjudication.review(campaign, find_person(campaign, LEAD), number, label)
        confirmed = adjudication.as_accepted(campaign, number).label == label
    print(f"{id} is {'confirmed' if confirmed else 'adjudicated'} as {label}.")


@app.command()
def export(
    folder: Folder,
    out: Annotated[Path, typer.Argument(help="The file to write: .jsonl, .csv or .xlsx.")],
    adjudicated: Annotated[
        bool, typer.Option("--include-adjudicated", help="Add the items that the lead settled.")
    ] = False,
) -> None:
    """Write the accepted instances."""
    from tinyrel.campaign.export import export_dataset
    from tinyrel.formats import write_instances

    instances = export_dataset(folder, adjudicated).instances
    write_instances(instances, out)
    print(f"Wrote {len(instances):,} instances to {out}.")


@app.command()
def export_votes(folder: Folder, out: Out) -> None:
    """Write every vote."""
    from tinyrel.campaign import vote_tables
    from tinyrel.campaign.store import Campaign

    with Campaign(folder) as campaign:
        vote_tables.export_votes(campaign, out)
    print(f"Wrote the votes to {out}.")


@app.command()
def history(folder: Folder, out: Out) -> None:
    """Write every change ever made."""
    from tinyrel.campaign.store import Campaign
    from tinyrel.campaign.vote_tables import export_history

    with Campaign(folder) as campaign:
        export_history(campaign, out)
    print(f"Wrote the history to {out}.")


add_people_commands(app, "campaign")
