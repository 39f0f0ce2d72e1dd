"""The interface's Chinese and English, from the words.toml of each part."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from tinyrel.schema import Wording

LANGUAGES = {"zh": "中文", "en": "English"}
WORDS: dict[str, dict[str, dict[str, str]]] = {
    part: tomllib.loads((Path(__file__).parent / part / "words.toml").read_text("utf-8"))
    for part in ("card", "lead")
}
"""By part (`card` or `lead`), key and language."""


@dataclass(frozen=True)
class Translator:
    """Gives the lead's pages a phrase by its key, or a schema's own wording."""

    language: str

    def __call__(self, phrase: str | Wording, **values: object) -> str:
        if isinstance(phrase, Wording):
            return phrase.in_language(self.language)
        return WORDS["lead"][phrase][self.language].format(**values)
