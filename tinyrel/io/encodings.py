"""Which encoding some bytes are in. Files and web pages share this."""

import io
import re
from itertools import islice

_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs", "cp1252")
_SAMPLE_BYTES = 2**20
_SAMPLE_WORDS = 2000
# A word in another script, GBK's punctuation, or UTF-8's accents and quotation marks.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}|\xa1[\xa1-\xbf]|[\xc2\xc3][\x80-\xbf]|\xe2\x80")


def detect_encoding(content: bytes) -> str | None:
    """What chardet takes the bytes for, or None if they are damaged or in another encoding."""
    import chardet

    is_utf16_or_binary = b"\0" in content
    if not is_utf16_or_binary and is_mostly_utf8(content[:_SAMPLE_BYTES]):
        return "utf-8"
    sample = content if is_utf16_or_binary else _words_beyond_ascii(content)
    # On a few words chardet confuses Big5 with GBK. Big5 of any length strays outside GB2312.
    is_gb2312 = "\ufffd" not in sample.decode("gb2312", "replace")
    encoding = chardet.detect(
        sample,
        include_encodings=_ENCODINGS,
        exclude_encodings=["big5hkscs"] if is_gb2312 else None,
        compat_names=False,
    )["encoding"]
    # Windows-1252 decodes nearly any bytes, so it is also chardet's answer when nothing fits.
    return None if encoding == "cp1252" and _NOT_WESTERN.search(sample) else encoding


def is_mostly_utf8(content: bytes) -> bool:
    """Whether the bytes are UTF-8 beyond ASCII, with under a tenth of those characters cut."""
    whole = count_non_ascii(content.decode(errors="ignore"))
    cut = count_non_ascii(content.decode(errors="replace")) - whole
    return cut < whole / 10


def count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _words_beyond_ascii(content: bytes) -> bytes:
    """chardet scores only the first 16 KB, in which ids and English would drown the evidence."""
    lines = (line for line in io.BytesIO(content) if not line.isascii())
    words = (word[0] for line in lines for word in re.finditer(rb"[0-\xff]+", line))
    sample = islice((word for word in words if not word.isascii()), _SAMPLE_WORDS)
    return b" ".join(dict.fromkeys(sample))
