"""The marks and words that show where a sentence starts or stops, as parts of patterns."""

import re

STOPS = "。！？!?"
"""The marks that end a sentence, apart from the full stop, which has other uses."""
CLOSERS = "”’」』\"')）"
"""The quotation marks and brackets that may follow a sentence's stop."""

_NUMERAL = "一二三四五六七八九十"
LIST_MARK = rf"""
    \d{{1,2}} (?: [ ]?[.．、](?!\d) | [)）] ) | [(（][\d{_NUMERAL}]{{1,2}}[)）][、.]?
    | [{_NUMERAL}]{{1,3}}、(?![{_NUMERAL}]) | [①-⒛][、.]? | [•·●○◆◇■□▲△★☆※] | [-*][ ]
"""
# These are seldom part of a name, so with a capital they open a sentence.
OPENING_WORD = (
    r"(?:The|A|An|It|Its|He|She|We|They|You|This|That|These|Those|There|His|Her|Our|Their|In|On|At"
    r"|For|By|As|If|When|While|After|Before|But|And|However|Some|Most|Many|What|How|Why)[ ,]"
)
_ABBREVIATIONS = (
    "Dr Mr Mrs Ms Prof St Mt Jr Sr Lt Gen Col Sgt Capt Sen Rep Gov Rev Co Corp Inc Ltd Fig No "  # noqa: SIM905
    "Jan Feb Aug Sept Oct Nov Dec vs al approx cf e.g i.e".split()
)
NOT_AFTER_AN_ABBREVIATION = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS)
