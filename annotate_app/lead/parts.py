"""What the lead's pages share.

Users' text goes on a page only through these templates, which escape it, or through widgets that
take plain text. Markdown would eat the tildes and asterisks of a dose.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tinyrel.annotate_app.words import Translator
from tinyrel.errors import TinyrelError

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
)
_TEMPLATES.filters["figure"] = lambda value, form=",": "–" if value is None else format(value, form)


def show(template: str, **values: object) -> None:
    st.html(_TEMPLATES.get_template(f"{template}.html").render(values))


def confirm(text: str) -> None:
    show("banner", kind="good", text=text)


@contextmanager
def showing_errors(t: Translator) -> Iterator[None]:
    try:
        yield
    except TinyrelError as error:
        show("banner", kind="bad", text=t("refused", cause=error))
