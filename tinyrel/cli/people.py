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
_NewUrl = Annotated[
    str | None, typer.Option(help="The app's address, if it has changed since `create`.")
]
_Folder = Annotated[Path, typer.Argument(metavar="DIR")]


def print_links(tokens: dict[str, str], url: str, folder: Path) -> None:
    """Print each person's link, and keep the address for the links that are made later."""
    from tinyrel.campaign.people import link
    from tinyrel.runtime.progress import notice

    for name, token in tokens.items():
        print(f"{name}\t{link(url, token)}", flush=True)
    _keep_address(folder, url)
    notice(
        "Links are shown only once. Send each to its owner alone.\n"
        f"They work while this runs: tinyrel serve {shlex.quote(str(folder))}"
    )


def _keep_address(folder: Path, url: str) -> None:
    from tinyrel.campaign.folders import store_files
    from tinyrel.campaign.people import address, set_address
    from tinyrel.errors import TinyrelError
    from tinyrel.runtime.progress import warn

    for file in store_files([folder]):
        if file.folder == folder:
            with file.kind(folder) as store:
                try:
                    if url != (address(store) or DEFAULT_URL):
                        set_address(store, url)
                except TinyrelError as error:
                    # The links are printed and their tokens work, so the command has not failed.
                    warn(f"The address is not kept for later links: {error}")


def add_people_commands(app: typer.Typer, kind: str) -> None:
    def store_class() -> "type[Database]":
        from tinyrel.campaign.store import Campaign
        from tinyrel.campaign.study import Study

        return Campaign if kind == Campaign.KIND else Study

    def open_store(folder: Path) -> "Database":
        return store_class()(folder)

    def print_new_links(tokens: dict[str, str], url: str | None, store: "Database") -> None:
        from tinyrel.campaign.people import address

        print_links(tokens, url or address(store) or DEFAULT_URL, store.folder)

    @app.command()
    def invite(folder: _Folder, names: str, url: _NewUrl = None) -> None:
        """Add people, named with commas between them, and print their links."""
        from tinyrel.campaign import people
        from tinyrel.campaign.store import Campaign
        from tinyrel.runtime.progress import notice

        with open_store(folder) as store:
            print_new_links(people.invite(store, people.split_names(names)), url, store)
            if isinstance(store, Campaign) and store.quorum_follows_team:
                quorum = store.schema.quorum
                notice(
                    f"For items not yet decided, {quorum.agree} of {quorum.annotators} must agree."
                )

    @app.command()
    def link(folder: _Folder, name: str, url: _NewUrl = None) -> None:
        """Print a new link for someone, or for `lead`. Their old link stops working."""
        from tinyrel.campaign.people import new_token

        with open_store(folder) as store:
            print_new_links({name: new_token(store, name)}, url, store)

    @app.command()
    def revoke(folder: _Folder, name: str) -> None:
        """Stop someone's link from working. Their work is kept."""
        from tinyrel.campaign import people

        with open_store(folder) as store:
            people.revoke(store, name)
        print(f"{name}'s link no longer works.")

    @app.command()
    def backup(folder: _Folder, copy: Path) -> None:
        """Copy everything into a new folder, and check the copy. Safe while people are working."""
        with open_store(folder) as store:
            store.back_up(copy)
        print(f"Copied {folder} to {copy}, and checked the copy.")

    @app.command()
    def restore(
        copy: Annotated[Path, typer.Argument(help="A backup's folder, or its .sqlite file.")],
        folder: _Folder,
    ) -> None:
        """Make a new live folder from a backup."""
        store_class().restore(copy, folder)
        print(
            f"Restored {copy} to {folder}. The links are those of the time of the backup: "
            "revoke again any that you revoked since."
        )
