"""The errors of a project, in both languages, since its owner reads them in the browser."""

import tomllib
from functools import cache
from pathlib import Path

from tinyrel.errors import TinyrelError
from tinyrel.schema import Wording


class Refusal(TinyrelError):
    """Its message is the English of its `wording`."""

    def __init__(self, wording: Wording) -> None:
        super().__init__(wording.en)
        self.wording = wording


def refusal(name: str, /, **values: object) -> Refusal:
    """The error of this name in refusals.toml. A value that is a Wording is translated too."""
    texts = {}
    for language, template in _templates()[name].items():
        translated = {
            key: value.in_language(language) if isinstance(value, Wording) else value
            for key, value in values.items()
        }
        texts[language] = template.format(**translated)
    return Refusal(Wording(**texts))


@cache
def _templates() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
