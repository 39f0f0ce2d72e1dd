"""Step 2: the types, labels and statements. Every change is saved as it is made."""

from functools import partial
from typing import Any

import streamlit as st

from tinyrel.annotate_app.lead.page import go
from tinyrel.annotate_app.lead.parts import alert, show
from tinyrel.annotate_app.owner.visit import Visit, stored_field
from tinyrel.project import (
    STARTERS,
    Draft,
    LabelRow,
    Refusal,
    TypeRow,
    blank_draft,
    draft_of,
    save_draft,
    schema_of,
    start_draft,
    starter,
)
from tinyrel.project.draft import MAX_NAME_LENGTH, MAX_STATEMENT_LENGTH, Row
from tinyrel.project.uploads import text_size

# Each column's width.
_RELATION_COLUMNS = {"first": 2.1, "relation": 2.4, "second": 2.1, "statement": 4.4, "both_ways": 1}
_EVENT_COLUMNS = {"event": 3.0, "statement": 9.0}
_REMOVE_WIDTH = 0.45


def show_form(visit: Visit) -> None:
    t, draft = visit.t, draft_of(visit.project)
    if visit.project.has_campaign:
        show("heading", title=t("labels_in_use"), hint=t("labels_in_use_hint"))
        st.button(t("change_labels"), on_click=partial(go, step="4", section="labels"))
        show("owner/schema", t=t, schema=schema_of(visit.project))
    elif draft is None:
        _show_starters(visit)
    else:
        if not draft.is_events:
            _show_types(visit, draft)
        _show_labels(visit, draft)


def _show_starters(visit: Visit) -> None:
    t, size = visit.t, text_size(visit.project)
    language = size.language if size.characters else t.language
    show("heading", title=t("choose_start"), hint=t("choose_start_hint"))
    for name, column in zip(STARTERS, st.columns(len(STARTERS)), strict=True):
        draft = starter(name, language)
        with column.container(border=True, height="stretch", key=f"starter-{name}"):
            show("owner/starter", t=t, name=name, draft=draft)
            st.space("stretch")
            start = visit.callback(partial(start_draft, draft=draft))
            st.button(t("use_this"), type="primary", on_click=start, key=f"use-{name}")
    with st.container(horizontal=True):
        for is_events, title in ((False, "own_relations"), (True, "own_events")):
            start = visit.callback(partial(start_draft, draft=blank_draft(is_events)))
            st.button(t(title), on_click=start)


def _show_types(visit: Visit, draft: Draft) -> None:
    t = visit.t
    show("owner/subheading", title=t("types_title"), hint=t("types_hint"))
    with st.container(horizontal=True, vertical_alignment="center"):
        for number, row in enumerate(draft.types, 1):
            with st.container(horizontal=True, gap="xxsmall", width=200, wrap=False):
                _wording_field(visit, row, "title", t("type_number", n=number), t("type_example"))
                _remove_button(visit, row)
        add = visit.editing(lambda draft: draft.with_row(TypeRow()))
        st.button(t("add_type"), on_click=add)


def _show_labels(visit: Visit, draft: Draft) -> None:
    t = visit.t
    kind = "event" if draft.is_events else "relation"
    show("owner/subheading", title=t(f"{kind}s_title"), hint=t(f"{kind}s_hint"))
    layout = _EVENT_COLUMNS if draft.is_events else _RELATION_COLUMNS
    widths, headers = [*layout.values(), _REMOVE_WIDTH], list(layout)
    with st.container(gap="xsmall"):
        for column, header in zip(st.columns(widths, gap="xsmall"), headers, strict=False):
            with column:
                show("hint", text=t(f"column_of_{header}"))
        for number, row in enumerate(draft.labels, 1):
            columns = st.columns(widths, gap="xsmall", vertical_alignment="center")
            cells = dict(zip((*headers, "remove"), columns, strict=True))
            _show_label(visit, draft, row, number, cells)
    with st.container(horizontal=True, vertical_alignment="center", key="actions"):
        add = visit.editing(lambda draft: draft.with_row(LabelRow()))
        st.button(t("add_label"), on_click=add)
        with st.popover(t("start_again"), type="tertiary"):
            again = visit.callback(partial(save_draft, draft=None))
            st.button(t("discard_form"), on_click=again)
        try:
            draft.to_schema()
        except Refusal as error:
            alert(t("to_mend", cause=visit.in_words(error)))
        else:
            show("hint", text=t("form_saved"))


def _show_label(
    visit: Visit, draft: Draft, row: LabelRow, number: int, cells: dict[str, Any]
) -> None:
    t = visit.t
    kind = "event" if draft.is_events else "relation"
    with cells[kind]:
        _wording_field(visit, row, "title", t("label_number", n=number), t(f"{kind}_example"))
    with cells["statement"]:
        name = t("statement_number", n=number)
        _wording_field(visit, row, "statement", name, t(f"{kind}_statement_example"))
    with cells["remove"]:
        _remove_button(visit, row)
    if draft.is_events:
        return
    for role, cell in (("head", "first"), ("tail", "second")):
        with cells[cell]:
            _type_field(visit, draft, row, role, t(f"{cell}_type_number", n=number))
    if row.symmetric or (row.head and row.head == row.tail):
        key = f"symmetric-{row.key}"
        save = visit.editing(lambda draft: draft.changed(row.key, symmetric=st.session_state[key]))
        cells["both_ways"].checkbox(
            t("column_of_both_ways"),
            label_visibility="collapsed",
            **stored_field(key, row.symmetric, save),
        )


def _wording_field(visit: Visit, row: Row, field: str, label: str, example: str) -> None:
    """Edits the page's language. The other language's wording goes, since it would be stale."""
    language = visit.t.language
    key = f"{field}-{row.key}-{language}"
    save = visit.editing(
        lambda draft: draft.changed(row.key, **{field: {language: st.session_state[key]}})
    )
    st.text_input(
        label,
        placeholder=example,
        label_visibility="collapsed",
        max_chars=MAX_NAME_LENGTH if field == "title" else MAX_STATEMENT_LENGTH,
        **stored_field(key, visit.t(getattr(row, field)), save),
    )


def _type_field(visit: Visit, draft: Draft, row: LabelRow, role: str, label: str) -> None:
    titles = {kind.key: visit.t(kind.title) for kind in draft.types if kind.name}
    # A browser knows a choice by its words, so a reworded type needs a new widget.
    key = f"{role}-{row.key}-{hash(tuple(titles.items()))}"
    save = visit.editing(lambda draft: draft.changed(row.key, **{role: st.session_state[key]}))
    chosen = getattr(row, role)
    st.selectbox(
        label,
        titles,
        format_func=titles.__getitem__,
        placeholder=visit.t("choose_type"),
        label_visibility="collapsed",
        **stored_field(key, chosen if chosen in titles else None, save),
    )


def _remove_button(visit: Visit, row: Row) -> None:
    remove = visit.editing(lambda draft: draft.without(row.key))
    st.button("✕", type="tertiary", on_click=remove, key=f"remove-{row.key}")
