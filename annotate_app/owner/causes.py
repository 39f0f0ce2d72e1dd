"""The aligner's and the models' messages, in the owner's language and terms."""

import re
import tomllib
from pathlib import Path

from tinyrel.annotate_app.words import Translator

_CAUSES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).values()


def own_cause(t: Translator, message: str) -> str | None:
    """None for a message that is not in causes.toml. The lead's pages may know it."""
    for cause in _CAUSES:
        if found := re.match(cause["pattern"], message, re.DOTALL):
            return str(cause[t.language]).format(**found.groupdict())
    return None
