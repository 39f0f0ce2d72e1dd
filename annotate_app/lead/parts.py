"""What the lead's pages share.

Users' text goes on a page only through these templates, which escape it, or through widgets that
take plain text. Markdown would eat the tildes and asterisks of a dose.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tinyrel.annotate_app.lead.causes import cause_in_words
from tinyrel.annotate_app.words import Translator
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.schema import Schema

T = TypeVar("T")

_ROWS_AT_FIRST = 10
_CHOICE = "choice-"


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


def alert(text: str) -> None:
    show("banner", kind="bad", text=text)


def refusal(t: Translator, error: TinyrelError) -> str:
    return t("refused", cause=cause_in_words(t, str(error)))


@contextmanager
def showing_errors(t: Translator) -> Iterator[None]:
    try:
        yield
    except TinyrelError as error:
        alert(refusal(t, error))


def until_refresh() -> dict[str, Any]:
    """What a section remembers until the lead presses Refresh or chooses a section."""
    memory: dict[str, Any] = st.session_state.setdefault("until refresh", {})
    return memory


def choice_key(name: str) -> str:
    """The key for a widget whose options are translated. See `resend_choices`."""
    return f"{_CHOICE}{name}"


def resend_choices() -> None:
    """A browser knows a choice by its words, so it must be told again when the language changes."""
    for key in list(st.session_state):
        if str(key).startswith(_CHOICE):
            st.session_state[key] = st.session_state[key]


def first_rows(name: str, rows: Sequence[T], t: Translator) -> Iterator[T]:
    """The start of a long list, and below it a button that shows more."""
    memory, key = until_refresh(), f"more-{name}"
    count = memory.get(key, _ROWS_AT_FIRST)
    yield from rows[:count]
    if len(rows) > count:
        st.button(t("show_more"), key=key, on_click=lambda: memory.update({key: 2 * count}))


def label_title(schema: Schema, t: Translator, group: str, name: str) -> str:
    label = schema.label(group, name)
    return (t(label.title) or name) if label else t("reject")


def pair_of_types(schema: Schema, t: Translator, group: str) -> str:
    """A group's heading: its two entity types, or the word for events."""
    found = schema.groups_by_name[group]
    if found.is_events:
        return t("events")
    return " – ".join(t(schema.types[name]) or name for name in (found.head, found.tail))
