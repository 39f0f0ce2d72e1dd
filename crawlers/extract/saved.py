"""Saved pages to documents, offline."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from tinyrel.crawlers.corpus import list_pages
from tinyrel.crawlers.extract.harvest import Extracted, Harvest
from tinyrel.crawlers.extract.page import MAX_PAGE_BYTES, Page
from tinyrel.crawlers.extract.profile import Profile, built_in_profiles, load_profile
from tinyrel.errors import input_error
from tinyrel.io.reading import MEGABYTE, open_bytes
from tinyrel.io.writing import refuse_overwrite
from tinyrel.runtime.parallel import map_chunks
from tinyrel.runtime.progress import progress_bar


def extract(
    paths: Iterable[Path | str],
    out: Path | str,
    *,
    profile: str | Path | None = None,
    dictionary: Path | str | None = None,
    workers: int = 1,
) -> Harvest:
    """Write a document for each saved page to `out`, and the names found to `dictionary`.

    With no `profile`, a page that gives its address on a built-in site is read by that site's
    profile, and any other by generic extraction.
    """
    out, pages = Path(out), _with_unique_names(list_pages(paths))
    inputs = [*(path for _, path in pages), profile]
    refuse_overwrite(out, inputs)
    if dictionary:
        refuse_overwrite(Path(dictionary), inputs)
        if Path(dictionary).resolve() == out.resolve():
            raise input_error(out, None, "the documents and the dictionary need a file each")
    read = partial(_extract_page, None if profile is None else load_profile(profile))

    def extracted() -> Iterator[Extracted]:
        with progress_bar("Extracting", len(pages)) as advance:
            for page in map_chunks(read, pages, workers):
                advance(1)
                yield page

    harvest = Harvest()
    harvest.write_corpus(out, extracted(), distinct=False)
    if dictionary:
        harvest.write_dictionary(Path(dictionary))
    return harvest


def _with_unique_names(pages: list[tuple[str, Path]]) -> list[tuple[str, Path]]:
    """Files that share a name go by their paths."""
    pages = list({path.resolve(): (name, path) for name, path in pages}.values())
    uses = Counter(name for name, _ in pages)
    return [(name if uses[name] == 1 else path.as_posix(), path) for name, path in pages]


def _extract_page(profile: Profile | None, saved: tuple[str, Path]) -> Extracted:
    name, path = saved
    with open_bytes(path) as file:
        content = file.read(MAX_PAGE_BYTES + 1)
    if len(content) > MAX_PAGE_BYTES:
        raise input_error(path, None, f"this is over the limit of {MAX_PAGE_BYTES // MEGABYTE} MB")
    page = Page(content)
    url = page.url
    if url and not profile:
        for site in built_in_profiles().values():
            if site.covers(url) and ((found := page.extract(site)).text or found.names):
                return name, url, found
    return name, url, page.extract(profile)
