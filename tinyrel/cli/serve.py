"""`tinyrel serve`"""

from pathlib import Path
from typing import Annotated

import typer

from tinyrel.cli.people import DEFAULT_HOST, DEFAULT_PORT

app = typer.Typer()


@app.command()
def serve(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Campaigns, studies, or their parent.")
    ],
    host: Annotated[
        str, typer.Option(help="The address to listen on. The default is this computer only.")
    ] = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=0, max=65535)] = DEFAULT_PORT,
    model: Annotated[
        Path | None,
        typer.Option(exists=True, help="A folder from `tinyrel train`, for the lead's Try page."),
    ] = None,
) -> None:
    """Run the browser app for annotators, leads and study participants."""
    import tinyrel.annotate_app.server as server
    from tinyrel.cli.served_models import served_models

    server.serve(folders, server.listen(host, port), served_models(model))
