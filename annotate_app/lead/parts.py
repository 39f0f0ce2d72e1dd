"""What the lead's pages share.

Users' text goes on a page only through these templates, which escape it, or through widgets that
take plain text. Markdown would eat the tildes and asterisks of a dose.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import streamlit as st
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tinyrel.annotate_app.words import Translator
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.schema import Schema


def _pieces(instance: Instance) -> Iterator[tuple[str, str]]:
    """The text, cut at the mentions' edges, each piece with the roles that cover it."""
    spans = instance.spans
    edges = {edge for span in spans.values() for edge in (span.start, span.end)}
    for start, end in pairwise(sorted({0, len(instance.text), *edges})):
        roles = (role for role, span in spans.items() if span.start <= start < span.end)
        yield instance.text[start:end], " ".join(roles)


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
)
_TEMPLATES.filters["figure"] = lambda value, form=",": "–" if value is None else format(value, form)
_TEMPLATES.filters["pieces"] = _pieces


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


def label_title(schema: Schema, t: Translator, group: str, name: str) -> str:
    label = schema.label(group, name)
    return (t(label.title) or name) if label else t("reject")


def pair_of_types(schema: Schema, t: Translator, group: str) -> str:
    found = schema.groups_by_name[group]
    return " – ".join(t(schema.types[name]) or name for name in (found.head, found.tail))
