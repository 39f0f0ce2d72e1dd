"""The commands with which a lead checks labels: reviews and gold checks."""

from typing import Annotated, Any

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
        lead = find_person(campaign, LEAD)
        done = adjudication.review(campaign, lead, campaign.number_of(id), label)
    print(f"{id} is {'confirmed' if done.kept else 'adjudicated'} as {done.instance.label}.")


@app.command()
def reviews(folder: Folder, as_json: AsJson = False) -> None:
    """List your reviews, newest first, each with the label before and after."""
    from tinyrel.campaign import adjudication
    from tinyrel.campaign.store import Campaign

    with Campaign(folder) as campaign:
        found = adjudication.reviews(campaign)
    records = [review.instance.to_dict() | {"before": review.before} for review in found]
    _print_list(records, ("id", "before", "label"), as_json, "There are no reviews.")


@app.command()
def undo_review(
    folder: Folder, id: Annotated[str, typer.Argument(help="A reviewed item's id.")]
) -> None:
    """Withdraw a review, so that the item follows its votes again."""
    from tinyrel.campaign import adjudication
    from tinyrel.campaign.people import LEAD, find_person
    from tinyrel.campaign.store import Campaign
    from tinyrel.errors import TinyrelError

    with Campaign(folder) as campaign, campaign.writing():
        number = campaign.number_of(id)
        if all(review.item != number for review in adjudication.reviews(campaign)):
            raise TinyrelError(f"{id} has no review")
        adjudication.unsettle(campaign, find_person(campaign, LEAD), number)
    print(f"{id} follows its votes again.")


@app.command()
def gold(folder: Folder, as_json: AsJson = False) -> None:
    """List the gold checks, with how many annotators saw each and got it right."""
    from tinyrel.campaign.gold import gold_checks
    from tinyrel.campaign.store import Campaign

    with Campaign(folder) as campaign:
        checks = gold_checks(campaign)
    records = [c.instance.to_dict() | {"seen": c.seen, "right": c.right} for c in checks]
    _print_list(records, ("id", "label", "right", "seen"), as_json, "There are no gold checks.")


@app.command()
def change_gold(
    folder: Folder,
    id: Annotated[str, typer.Argument(help="A gold check's id.")],
    label: Annotated[str, typer.Argument(help="A label's name or title, or reject.")],
) -> None:
    """Correct a gold check's answer. Annotators' scores follow."""
    from tinyrel.campaign import gold
    from tinyrel.campaign.store import Campaign

    with Campaign(folder) as campaign:
        changed = gold.change_gold(campaign, campaign.number_of(id), label)
    print(f"The answer to {id} {'is now' if changed else 'was already'} {label}.")


@app.command()
def remove_gold(
    folder: Folder, ids: Annotated[list[str], typer.Argument(help="The gold checks' ids.")]
) -> None:
    """Remove gold checks. The answers to them leave annotators' scores."""
    from tinyrel.campaign import gold
    from tinyrel.campaign.store import Campaign

    with Campaign(folder) as campaign:
        numbers = {campaign.number_of(id) for id in ids}
        gold.remove_gold(campaign, numbers)
    print(f"Gold checks removed: {len(numbers):,}.")


def _print_list(
    records: list[dict[str, Any]], fields: tuple[str, ...], as_json: bool, if_none: str
) -> None:
    """Print instances as JSON, or one a line with these fields, the mentions and the text."""
    from tinyrel.cli.campaign_tables import print_json
    from tinyrel.instance import SPAN_ROLES

    if as_json:
        print_json(records)
    elif not records:
        print(if_none)
    else:
        roles = [role for role in SPAN_ROLES if role in records[0]]
        print(*fields, *roles, "text", sep="\t")
        for record in records:
            texts = (*(record[role]["text"] for role in roles), record["text"])
            cells = [str(cell) for cell in (*(record[name] for name in fields), *texts)]
            print(*(" ".join(cell.split()) for cell in cells), sep="\t")
