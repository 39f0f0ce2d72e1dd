"""The commands and options that campaigns and studies share."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tinyrel.campaign.database import Database

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8501
DEFAULT_URL = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"

Url = Annotated[str, typer.Option(help="The address at which people will reach the app.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_Folder = Annotated[Path, typer.Argument(metavar="DIR")]


def print_links(tokens: dict[str, str], url: str, folder: Path) -> None:
    from tinyrel.campaign.people import link
    from tinyrel.runtime.progress import notice

    for name, token in tokens.items():
        print(f"{name}\t{link(url, token)}", flush=True)
    notice(
        "Links are shown only once. Send each to its owner alone.\n"
        f"They work while this runs: tinyrel serve {shlex.quote(str(folder))}"
    )


def add_people_commands(app: typer.Typer, kind: str) -> None:
    def open_store(folder: Path) -> "Database":
        from tinyrel.campaign.store import Campaign
        from tinyrel.campaign.study import Study

        return Campaign(folder) if kind == Campaign.KIND else Study(folder)

    @app.command()
    def invite(folder: _Folder, names: str, url: Url = DEFAULT_URL) -> None:
        """Add people, named with commas between them, and print their links."""
        from tinyrel.campaign import people

        with open_store(folder) as store:
            print_links(people.invite(store, people.split_names(names)), url, folder)

    @app.command()
    def link(folder: _Folder, name: str, url: Url = DEFAULT_URL) -> None:
        """Print a new link for someone, or for `lead`. Their old link stops working."""
        from tinyrel.campaign.people import new_token

        with open_store(folder) as store:
            print_links({name: new_token(store, name)}, url, folder)

    @app.command()
    def revoke(folder: _Folder, name: str) -> None:
        """Stop someone's link from working. Their work is kept."""
        from tinyrel.campaign import people

        with open_store(folder) as store:
            people.revoke(store, name)
        print(f"{name}'s link no longer works.")

    @app.command()
    def backup(folder: _Folder, copy: Path) -> None:
        """Copy everything into a new folder. Safe while people are working."""
        with open_store(folder) as store:
            store.back_up(copy)
        print(f"Copied {folder} to {copy}.")
