"""Saved pages to documents, offline."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import overload

from tinyrel.crawlers.corpus import Document, list_pages
from tinyrel.crawlers.extract.decoding import chosen_page_encoding
from tinyrel.crawlers.extract.harvest import Extracted, Harvest, write_documents
from tinyrel.crawlers.extract.page import MAX_PAGE_BYTES, TOO_DEEP, UNCLEAR_ENCODING, Page
from tinyrel.crawlers.extract.profile import Profile, built_in_profiles, load_profile
from tinyrel.errors import TinyrelError, input_error
from tinyrel.io.reading import open_bytes, over_the_limit
from tinyrel.io.writing import refuse_overwrite
from tinyrel.runtime.parallel import map_chunks
from tinyrel.runtime.progress import progress_bar, warn

Paths = Iterable[Path | str] | Path | str


@overload
def extract(
    paths: Paths,
    out: None = None,
    *,
    profile: str | Path | None = None,
    dictionary: Path | str | None = None,
    workers: int = 1,
) -> list[Document]: ...


@overload
def extract(
    paths: Paths,
    out: Path | str,
    *,
    profile: str | Path | None = None,
    dictionary: Path | str | None = None,
    workers: int = 1,
) -> Harvest: ...


def extract(
    paths: Paths,
    out: Path | str | None = None,
    *,
    profile: str | Path | None = None,
    dictionary: Path | str | None = None,
    workers: int = 1,
) -> list[Document] | Harvest:
    """Turn saved pages, or folders of them, into documents.

    Without `out`, return the documents, and log a warning that names the pages left out. With it,
    stream them into that file and return an account of the run. The names that a profile finds
    are written to `dictionary`. With no `profile`, a page that gives its address on a built-in
    site is read by that site's profile, and any other by generic extraction.
    """
    pages = _with_unique_names(list_pages([paths] if isinstance(paths, str | Path) else paths))
    outputs = [Path(path) for path in (out, dictionary) if path]
    for output in outputs:
        refuse_overwrite(output, [*(path for _, path in pages), profile])
    if len({output.resolve() for output in outputs}) < len(outputs):
        raise input_error(outputs[0], None, "the documents and the dictionary need a file each")
    rules = None if profile is None else load_profile(profile)
    read = partial(_extract_page, rules, chosen_page_encoding())
    harvest = Harvest()

    def documents() -> Iterator[Document]:
        with progress_bar("Extracting", len(pages)) as advance:
            for page in map_chunks(read, pages, workers):
                advance(1)
                yield from harvest.gather([page])
        unreadable = sum(
            len(harvest.left_out.get(reason, [])) for reason in (UNCLEAR_ENCODING, TOO_DEEP)
        )
        if pages and unreadable == len(pages):
            raise TinyrelError("\n".join(["no page could be read.", *harvest.problems()]))

    result: list[Document] | Harvest = harvest
    if out is None:
        result = list(documents())
        if problems := harvest.problems():
            warn("\n".join(problems))
    else:
        write_documents(Path(out), documents())
    if dictionary:
        harvest.write_dictionary(Path(dictionary))
    return result


def _with_unique_names(pages: list[tuple[str, Path]]) -> list[tuple[str, Path]]:
    """Files that share a name go by their paths."""
    pages = list({path.resolve(): (name, path) for name, path in pages}.values())
    uses = Counter(name for name, _ in pages)
    return [(name if uses[name] == 1 else path.as_posix(), path) for name, path in pages]


def _extract_page(
    profile: Profile | None, encoding: str | None, saved: tuple[str, Path]
) -> Extracted:
    name, path = saved
    with open_bytes(path) as file:
        content = file.read(MAX_PAGE_BYTES + 1)
    if len(content) > MAX_PAGE_BYTES:
        raise input_error(path, None, over_the_limit("this", MAX_PAGE_BYTES))
    page = Page(content, chosen_encoding=encoding)
    url = page.url
    if url and not profile:
        for site in built_in_profiles().values():
            if site.covers(url) and ((found := page.extract(site)).text or found.names):
                return name, url, found
    return name, url, page.extract(profile)
