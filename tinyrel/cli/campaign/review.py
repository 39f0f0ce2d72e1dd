"""The commands with which a lead checks labels."""

from typing import Annotated

import typer

from tinyrel.cli.campaign.options import Folder
from tinyrel.cli.people import AsJson

app = typer.Typer()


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
