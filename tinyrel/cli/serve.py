"""`tinyrel serve`"""

from pathlib import Path
from typing import Annotated

import typer

from tinyrel.cli.people import DEFAULT_HOST, DEFAULT_PORT

app = typer.Typer()


@app.command()
def serve(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="DIR...",
            help="Projects, campaigns, studies, or the parent of campaigns and studies. "
            "A new or empty folder, named alone, becomes a project.",
        ),
    ],
    host: Annotated[
        str, typer.Option(help="The address to listen on. The default is this computer only.")
    ] = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=0, max=65535)] = DEFAULT_PORT,
    model: Annotated[
        Path | None,
        typer.Option(exists=True, help="A folder from `tinyrel train`, for the lead's Try page."),
    ] = None,
    ner: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="Offer an owner this recogniser of names. Repeatable."),
    ] = None,
    encoder: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="Offer an owner this encoder. Repeatable."),
    ] = None,
    new_link: Annotated[
        bool, typer.Option("--new-link", help="Replace a project's owner's link, and print it.")
    ] = False,
) -> None:
    """Run the browser app. An empty folder becomes a project, which is set up in the browser."""
    import tinyrel.annotate_app.server as server
    from tinyrel.cli.project_tools import ProjectTools
    from tinyrel.cli.served_models import served_models

    with server.listen(host, port) as listener:
        _print_owner_links(folders, server.address_of(listener), new_link)
        server.serve(folders, listener, served_models(model, ProjectTools(ner, encoder)))


def _print_owner_links(folders: list[Path], address: str, replace: bool) -> None:
    from tinyrel.campaign import people
    from tinyrel.errors import TinyrelError
    from tinyrel.project.links import create_project, replace_owner_link
    from tinyrel.project.store import Project, is_project, is_vacant
    from tinyrel.runtime.progress import notice

    # Among several folders, one that is missing is more likely misspelt than meant to be new.
    if len(folders) == 1 and is_vacant(folders[0]):
        print(f"owner\t{people.link(address, create_project(folders[0]))}", flush=True)
        notice("Open this link to set up the project. It is a password, and is shown only once.")
        return
    projects = list(filter(is_project, folders))
    if replace and len(projects) != 1:
        raise TinyrelError(
            "--new-link needs exactly one project; for a campaign, run `tinyrel campaign link`"
        )
    if replace:
        with Project(projects[0]) as project:
            if project.has_campaign:
                with project.campaign() as campaign:
                    address = people.address(campaign) or address
            print(f"owner\t{people.link(address, replace_owner_link(project))}", flush=True)
    elif projects:
        notice("The owner's link is as before. If it is lost, serve again with --new-link.")
