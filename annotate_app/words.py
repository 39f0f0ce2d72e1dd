"""The interface's Chinese and English, from the words.toml of each part."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from tinyrel.schema import Wording

LANGUAGES = {"zh": "中文", "en": "English"}
WORDS: dict[str, dict[str, dict[str, str]]] = {
    part: tomllib.loads((Path(__file__).parent / part / "words.toml").read_text("utf-8"))
    for part in ("card", "lead", "owner")
}
"""By part (`card`, `lead` or `owner`), key and language."""


@dataclass(frozen=True)
class Translator:
    """Gives a page a phrase by its key, or a schema's own wording."""

    language: str
    part: str = "lead"
    """The owner's pages have phrases of their own, besides the lead's."""

    def __call__(self, phrase: str | Wording, **values: object) -> str:
        if isinstance(phrase, Wording):
            return phrase.in_language(self.language)
        wordings = WORDS[self.part].get(phrase) or WORDS["lead"][phrase]
        return wordings[self.language].format(**values)
