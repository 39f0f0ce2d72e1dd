"""The aligner's and the models' messages, in the owner's language and terms."""

import re
import tomllib
from pathlib import Path

from tinyrel.annotate_app.lead.causes import cause_in_words
from tinyrel.annotate_app.words import Translator
from tinyrel.errors import TinyrelError
from tinyrel.project.refusals import Refusal
from tinyrel.schema import Wording

_CAUSES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).values()


def in_words(t: Translator, cause: TinyrelError | Wording) -> str:
    """An error, or a job's failure, in the page's language as far as that is known."""
    if isinstance(cause, Refusal):
        return t(cause.wording)
    if isinstance(cause, Wording) and cause.zh:
        return t(cause)
    message = cause.en if isinstance(cause, Wording) else str(cause)
    return own_cause(t, message) or cause_in_words(t, message)


def own_cause(t: Translator, message: str) -> str | None:
    """None for a message that is not in causes.toml. The lead's pages may know it."""
    for cause in _CAUSES:
        if found := re.match(cause["pattern"], message, re.DOTALL):
            return str(cause[t.language]).format(**found.groupdict())
    return None
