"""Where sentences end, in Chinese and English."""

import re
from functools import cache

from tinyrel.text.punctuation import (
    CLOSERS,
    LIST_MARK,
    NOT_AFTER_AN_ABBREVIATION,
    OPENING_WORD,
    STOPS,
)
from tinyrel.text.scripts import CAPITALS, CHINESE
from tinyrel.text.wrapping import wrapped_lines

# Only a short quotation or aside is kept whole: a long one is prose in its own right.
_QUOTATION = r"""“[^“”\n]{0,80}” | 「[^「」\n]{0,80}」 | (?<![^\s：:])"[^"\n]{1,160}" """
_ASIDE = r"（[^（）\n]{0,80}） | \([^()\n]{0,80}\) | 《[^《》\n]{0,80}》"
_FULL_STOP = rf"""
    \. (?: (?=[{CLOSERS}]*[ ]+["“‘'(]?[{CAPITALS}\d]) (?<![:;][ ]\d\.)
           (?: (?<!\b[A-Z]\.) {NOT_AFTER_AN_ABBREVIATION}
             | (?=[ ]+{OPENING_WORD})
             | (?<=itamin[ ][A-Z]\.) | (?<=epatitis[ ][A-Z]\.) )  # These letters are no initials.
         | (?<=[{CHINESE}]\.) (?=[ ]) )
"""


@cache
def sentence_pattern() -> re.Pattern[str]:
    """Matches one sentence after another, in text whose every line break ends a sentence.

    Its group is the sentence without its list number. That may be empty, or end in white space.
    """
    return re.compile(
        rf"""
        \s* (?: (?:{LIST_MARK}) \s* )?
        (
          (?: [^{STOPS}.\n“「"（(《]+
            | (?:{_ASIDE}) (?<!。.)
            | (?:{_QUOTATION}) (?: (?<![{STOPS}.].) | (?=[，、；,的等]|[ ][a-z]) )
            | (?!{_QUOTATION}|{_FULL_STOP}) [.“「"（(《]
            | (?<=[A-Za-z]) [!?] (?=,?[ ][a-z]|['’]s\b)  # as in "Yahoo! was founded"
          )*
          (?: {_QUOTATION} | [{STOPS}.]+[{CLOSERS}]* )?
        )
        """,
        re.VERBOSE,
    )


def sentence_ends(text: str) -> list[int]:
    """The offsets at which sentences end, in rising order. The last is the length of the text."""
    lines = text.replace("\r\n", " \n").replace("\r", "\n").split("\n")
    # A space takes the place of each wrapped line's break, so that offsets stay as they are.
    wrapped = wrapped_lines(lines)
    flat = "".join(line + (" " if n in wrapped else "\n") for n, line in enumerate(lines))[:-1]
    return sorted({found.end() for found in sentence_pattern().finditer(flat)})
