"""Which script a text is in.

Each string of characters here goes between the brackets of a regular expression.
"""

import re
from functools import cache

CHINESE_RANGES = ((0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF))
"""The first and last code point of each block of Chinese characters."""
CHINESE = "".join(f"{chr(first)}-{chr(last)}" for first, last in CHINESE_RANGES)
UNSPACED = f"{CHINESE}\u3001-\u30ff\uff01-\uff9f"
"""Chinese, kana and their punctuation: the scripts that put no spaces between words."""
CJK = f"{CHINESE}\u2e80-\u33ff\uac00-\ud7af"
"""Chinese, Japanese and Korean. Stored models split their words by this, so it cannot change."""
CAPITALS = "".join(filter(str.isupper, map(chr, range(0x530))))
"""Latin, Greek and Cyrillic."""

# Such wide ranges take milliseconds to compile, which only the commands that use them should pay.
_compiled = cache(re.compile)
_A_CHINESE_CHARACTER = f"[{CHINESE}]"
_AN_UNSPACED_CHARACTER = f"[{UNSPACED}]"


def has_chinese(text: str) -> bool:
    return _compiled(_A_CHINESE_CHARACTER).search(text) is not None


def is_unspaced(text: str) -> bool:
    """Whether the text is Chinese or Japanese, rather than quoting a word of them."""
    if text.isascii():
        return False
    return len(_compiled(_AN_UNSPACED_CHARACTER).findall(text)) > len(text) / 4


def has_unspaced(text: str) -> bool:
    return _compiled(_AN_UNSPACED_CHARACTER).search(text) is not None
