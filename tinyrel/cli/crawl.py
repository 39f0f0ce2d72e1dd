from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def crawl(
    site: Annotated[
        str, typer.Argument(help="9939.com, 39.net, xywy.com, a profile's TOML file or a URL.")
    ],
    out: Annotated[Path, typer.Option(help="The crawl's folder. A rerun resumes.")],
    max_pages: Annotated[
        int | None, typer.Option(min=1, help="Most addresses over all runs. [default: 10000]")
    ] = None,
    delay: Annotated[
        float | None,
        typer.Option(
            min=0, help="Seconds between requests to a host. [default: the profile's, or 1]"
        ),
    ] = None,
    timeout: Annotated[float, typer.Option(min=0.1, max=3600, help="Seconds for a reply.")] = 20,
    contact: Annotated[
        str | None, typer.Option(help="Your e-mail or web address, for the User-Agent.")
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Only apply the profile to the stored pages.")
    ] = False,
) -> None:
    """Crawl a site politely into a corpus and a typed dictionary."""
    from tinyrel.crawlers.crawl import crawl

    report = crawl(
        site,
        out,
        max_pages=max_pages,
        delay=delay,
        timeout=timeout,
        contact=contact,
        offline=offline,
    )
    typer.echo(f"{report.summary()}\nWrote {report.corpus} and {report.dictionary}")
