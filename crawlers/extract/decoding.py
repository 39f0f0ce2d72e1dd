"""A page's bytes to text, as a browser does it, with a check that the result is readable."""

import re
from typing import NamedTuple

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, read_bom, resolve_encoding

from tinyrel.errors import TinyrelError
from tinyrel.io.reading import chosen_encoding

# A few unreadable characters are cut ones, as at the end of a shortened teaser.
_FEW_CHARACTERS = 10
_MOST_UNREADABLE = 0.1
# For a short or cut Chinese page, w3lib may guess Thai or Cyrillic.
_BELIEVABLE_GUESSES = ("utf-8", "gbk", "big5hkscs", "cp1252")

_UNREADABLE = re.compile(r"[\ufffd\ue000-\uf8ff\x00-\x08]")
# Five Chinese characters in a row, of two bytes each. No Western word looks like that.
_CHINESE_BYTES = re.compile(rb"(?:([\xa1-\xfe])(?!\1{3})[\x40-\xfe]){5,}")


class Decoded(NamedTuple):
    html: str
    encoding: str
    is_doubtful: bool = False


def chosen_page_encoding() -> str | None:
    """The encoding that `--encoding` names, which must be one that browsers know."""
    chosen = chosen_encoding()
    if chosen and not resolve_encoding(chosen):
        raise TinyrelError(f"--encoding: web pages do not use {chosen}; try gb18030 or big5")
    return chosen and resolve_encoding(chosen)


def decode_page(content: bytes, charset: str | None = None, chosen: str | None = None) -> Decoded:
    """Decode a page by its BOM, the `charset` of its HTTP header, its <meta> or its bytes.

    The encoding that the user has `chosen` is for a page that declares none, or a wrong one.
    """
    # Tools that save a page as UTF-8 leave its old <meta> in place.
    if _is_utf8(content):
        return _decode(content, "utf-8")
    page = _checked(_decode(content, charset), content)
    if page.encoding == chosen:
        return page._replace(is_doubtful=False)
    is_declared = _is_declared(content, charset)
    if chosen and (page.is_doubtful or not is_declared):
        return _checked(_decode(content, chosen), content)
    if not is_declared and page.encoding not in _BELIEVABLE_GUESSES:
        return page._replace(is_doubtful=True)
    return page


def _is_declared(content: bytes, charset: str | None) -> bool:
    in_header = charset and resolve_encoding(charset)
    return bool(read_bom(content)[0] or in_header or html_body_declared_encoding(content))


def _decode(content: bytes, charset: str | None) -> Decoded:
    encoding, html = html_to_unicode(charset and f"text/html; charset={charset}", content)
    return Decoded(html, encoding)


def _checked(page: Decoded, content: bytes) -> Decoded:
    """The page, marked as doubtful if more than a few of its characters are unreadable."""
    unreadable = len(_UNREADABLE.findall(page.html))
    if page.encoding == "cp1252":  # It makes a letter of any byte, so it never fails.
        unreadable += sum(len(run[0]) for run in _CHINESE_BYTES.finditer(content))
    tolerated = max(_FEW_CHARACTERS, _MOST_UNREADABLE * _count_non_ascii(page.html))
    return page._replace(is_doubtful=unreadable > tolerated)


def _is_utf8(content: bytes) -> bool:
    """Whether the bytes are UTF-8, apart from cut characters."""
    whole = _count_non_ascii(content.decode(errors="ignore"))
    cut = _count_non_ascii(content.decode(errors="replace")) - whole
    return cut < _MOST_UNREADABLE * whole


def _count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))
