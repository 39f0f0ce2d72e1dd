"""The commands that show and export what a campaign has decided."""

from pathlib import Path
from typing import Annotated

import typer

from tinyrel.cli.campaign.options import Folder
from tinyrel.cli.people import AsJson

app = typer.Typer()


@app.command()
def status(folder: Folder, as_json: AsJson = False) -> None:
    """Show progress, agreement and each annotator's figures."""
    from tinyrel.campaign.status import campaign_status
    from tinyrel.campaign.store import Campaign
    from tinyrel.cli.campaign_tables import print_json, print_status

    with Campaign(folder) as campaign:
        (print_json if as_json else print_status)(campaign_status(campaign))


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
