"""The library's errors and notes, in the page's language and terms.

The library speaks English, and names command-line flags. `causes.toml` recognises each of its usual
messages by a pattern, and words it anew. Any other message is shown as it is.
"""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from tinyrel.annotate_app.words import Translator


class Cause(NamedTuple):
    pattern: str
    zh: str
    en: str | None = None
    """None where the library's own sentence suits the page."""


CAUSES = {
    name: Cause(**fields)
    for name, fields in tomllib.loads(
        (Path(__file__).parent / "causes.toml").read_text("utf-8")
    ).items()
}

_PLACE = re.compile(r"(?P<unit>line|item) (?P<number>\d+)")
_PLACE_AND_CAUSE = re.compile(
    r"(?:, (?P<place>.+?))?: (?P<instance>[^:]+ \(.{0,20}…\): )?(?P<cause>.*)", re.DOTALL
)
_NOTE = re.compile(
    r"(?:(?P<verb>skipped|guessed): )?(?P<cause>.*?)(?: \(first at (?P<place>.+)\))?", re.DOTALL
)
# The columns that a Chinese table has under another name.
_COLUMN = re.compile(r"\b(?:text|head|tail|trigger|label|group|id|annotator)\b")


def cause_in_words(t: Translator, message: str) -> str:
    for cause in CAUSES.values():
        if found := re.search(cause.pattern, message, re.DOTALL):
            wording = cause.zh if t.language == "zh" else cause.en
            values = found.groupdict(default="")
            if "column" in values:
                values["column"] = _COLUMN.sub(lambda c: t(f"column_{c[0]}"), values["column"])
            return message if wording is None else wording.format(**values)
    return message


def file_error_in_words(t: Translator, path: Path, message: str) -> str:
    """An error about an uploaded file: its own name, the row, and the cause."""
    found = _PLACE_AND_CAUSE.fullmatch(message.removeprefix(str(path)))
    if not message.startswith(str(path)) or found is None:
        return cause_in_words(t, message.replace(str(path), path.name))
    where = path.name
    if found["place"]:
        where = t("place_in_file", file=path.name, place=_place_in_words(t, found["place"]))
    cause = (found["instance"] or "") + cause_in_words(t, found["cause"])
    return t("cause_at", where=where, cause=cause)


def note_in_words(t: Translator, note: str, count: int) -> str:
    """A reader's note on the rows that it skipped or had to guess at."""
    found = _NOTE.fullmatch(note)
    assert found, "every part of the pattern is optional"
    words = t(found["verb"] or "skipped", n=count, cause=cause_in_words(t, found["cause"]))
    if found["place"]:
        words += t("first_at", place=_place_in_words(t, found["place"]))
    return words


def _place_in_words(t: Translator, place: str) -> str:
    return _PLACE.sub(lambda found: t(f"{found['unit']}_number", n=found["number"]), place)
