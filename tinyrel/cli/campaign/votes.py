"""The commands that move votes into and out of a campaign."""

from pathlib import Path
from typing import Annotated

import typer

from tinyrel.cli.campaign.options import Folder

app = typer.Typer()

Out = Annotated[Path, typer.Argument(help="The table to write: .csv, .tsv or .xlsx.")]


@app.command()
def import_votes(
    folder: Folder,
    file: Annotated[Path, typer.Argument(help="A table, or a Label Studio export (.json).")],
    add_annotators: Annotated[
        bool, typer.Option("--add-annotators", help="Add people whom the campaign lacks.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite a person's earlier vote, or a ruling.")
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
    if done.skips or done.rulings:
        print(f"Also imported: {done.skips:,} skips and {done.rulings:,} of the lead's rulings.")


@app.command()
def export_votes(folder: Folder, out: Out) -> None:
    """Write every vote and skip, with the lead's rulings, as a table that imports again."""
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
