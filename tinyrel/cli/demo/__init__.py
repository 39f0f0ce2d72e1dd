"""`tinyrel demo`"""

from pathlib import Path
from typing import Annotated

import typer

from tinyrel.cli.people import DEFAULT_HOST, DEFAULT_PORT

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("tinyrel-demo"),
    serve: Annotated[bool, typer.Option(help="Run the browser app at the end.")] = True,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="8501, or any free port if that is taken.")
    ] = None,
) -> None:
    """Run the whole loop offline on bundled material, then label in the browser."""
    from tinyrel.cli.demo.steps import demo_links, run_demo
    from tinyrel.cli.people import DEFAULT_URL
    from tinyrel.errors import TinyrelError

    run_demo(folder)
    if not serve:
        print(demo_links(folder, DEFAULT_URL))
        print(f"The links work while this runs: tinyrel serve {folder}")
        return

    import tinyrel.annotate_app.server as server
    from tinyrel.cli.served_models import served_models

    try:
        listener = server.listen(DEFAULT_HOST, DEFAULT_PORT if port is None else port)
    except TinyrelError:
        if port is not None:
            raise
        listener = server.listen(DEFAULT_HOST, 0)
    print(demo_links(folder, server.address_of(listener)), flush=True)
    server.serve([folder], listener, served_models())
