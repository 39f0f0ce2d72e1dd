"""Sitemaps, as sitemaps.org defines them: XML or one address a line, plain or gzipped."""

import codecs
import io
import re
from contextlib import suppress
from typing import NamedTuple

from lxml import etree

from tinyrel.crawlers.extract.urls import canonical
from tinyrel.io.reading import MEGABYTE

MAX_SITEMAP_BYTES = 50 * MEGABYTE
USUAL_PATH = "/sitemap.xml"

_CDATA_OR_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[[^<]*)|&(?!#?\w+;)")


class Listing(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


def read_sitemap(content: bytes, url: str) -> Listing:
    """The addresses that a sitemap lists. Anything else, such as an error page, lists none."""
    content = content.removeprefix(codecs.BOM_UTF8).strip()
    if not content.startswith(b"<"):
        lines = content.decode(errors="replace").splitlines()
        return Listing(list(filter(None, map(canonical, lines))), [])
    listing = Listing([], [])
    # Many sitemaps leave the & in an address unescaped, and the parser would drop what follows.
    content = _CDATA_OR_BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", content)
    entries = etree.iterparse(
        io.BytesIO(content), tag=("{*}url", "{*}sitemap"), recover=True, resolve_entities=False
    )
    with suppress(etree.XMLSyntaxError):
        for _, entry in entries:
            link = entry.findtext("{*}loc")
            if link and (address := canonical(link, url)):
                (listing.pages if entry.tag.endswith("url") else listing.sitemaps).append(address)
            entry.clear()
    return listing
