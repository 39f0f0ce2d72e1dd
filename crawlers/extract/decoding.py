"""A page's bytes to text: as the page declares or, failing that, by the detector that files use."""

import re
from typing import NamedTuple

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, read_bom, resolve_encoding

from tinyrel.errors import TinyrelError
from tinyrel.io.encodings import count_non_ascii, detect_encoding, is_mostly_utf8
from tinyrel.io.reading import chosen_encoding

# A few unreadable characters are cut ones, as at the end of a shortened teaser.
_FEW_CHARACTERS = 10
_MOST_UNREADABLE = 0.1

_UNREADABLE = re.compile(r"[\ufffd\ue000-\uf8ff\x00-\x08]")
# Five Chinese characters in a row, of two bytes each. No Western word looks like that.
_CHINESE_BYTES = re.compile(rb"(?:([\xa1-\xfe])(?!\1{3})[\x40-\xfe]){5,}")


class Decoded(NamedTuple):
    html: str
    encoding: str
    unreadable: int = 0
    """How many of its characters show that the encoding is wrong."""

    @property
    def is_doubtful(self) -> bool:
        return self.unreadable > max(1, _MOST_UNREADABLE * count_non_ascii(self.html))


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
    if is_mostly_utf8(content):
        return Decoded(content.decode("utf-8-sig", "replace"), "utf-8")
    is_known = content.isascii() or _is_declared(content, charset)
    declared = _decode(content, charset) if is_known else None
    if declared and (declared.unreadable <= _FEW_CHARACTERS or declared.encoding == chosen):
        return declared._replace(unreadable=0)
    encoding = chosen or detect_encoding(content) or detect_encoding(_without_cut_chinese(content))
    other = _decode(content, encoding or "utf-8")
    return declared if declared and declared.unreadable <= other.unreadable else other


def _is_declared(content: bytes, charset: str | None) -> bool:
    in_header = charset and resolve_encoding(charset)
    return bool(read_bom(content)[0] or in_header or html_body_declared_encoding(content))


def _decode(content: bytes, charset: str | None) -> Decoded:
    encoding, html = html_to_unicode(charset and f"text/html; charset={charset}", content)
    unreadable = len(_UNREADABLE.findall(html))
    if encoding == "cp1252":  # It makes a letter of any byte, so it never fails.
        unreadable += sum(len(run[0]) for run in _CHINESE_BYTES.finditer(content))
    return Decoded(html, encoding, unreadable)


def _without_cut_chinese(content: bytes) -> bytes:
    """One cut character rules an encoding out for chardet. Big5's pairs of bytes survive this."""
    return content.decode("gb18030", "ignore").encode("gb18030")
