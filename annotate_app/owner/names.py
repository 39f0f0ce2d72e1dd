"""Step 2: how each type's names, or each event's trigger words, are found in the text."""

from functools import partial
from typing import get_args

import streamlit as st

from tinyrel.annotate_app.lead.parts import choice_key, first_rows, show
from tinyrel.annotate_app.owner.text import show_added, show_uploader
from tinyrel.annotate_app.owner.visit import Visit, stored_field
from tinyrel.annotate_app.words import WORDS, Translator
from tinyrel.project import Draft, TypeRow, choose_recogniser, draft_of, list_uploads
from tinyrel.project.draft import Recognised, Row
from tinyrel.project.finding import recogniser_of, type_of_dictionary
from tinyrel.project.tools import NO_RECOGNISER
from tinyrel.project.uploads import Upload, set_dictionary_type

# Stands for None among a widget's options, where None means that nothing is chosen.
_NEITHER = ""


def show_names(visit: Visit) -> None:
    t, draft = visit.t, draft_of(visit.project)
    if draft is None or not draft.sought:
        show("heading", title=t("names"), hint=t("labels_first"))
        return
    rows, sources = st.columns((3, 2), gap="large")
    with sources:
        has_recogniser = not draft.is_events and _show_recogniser(visit)
        show("heading", title=t("add_dictionaries"), hint=t("add_dictionaries_hint"))
        show_uploader(visit, "dictionary", t("choose_dictionaries"))
        show_added(visit)
        for upload in first_rows("dictionaries", list_uploads(visit.project, "dictionary"), t):
            _show_dictionary(visit, draft, upload)
    with rows:
        kind = "triggers" if draft.is_events else "names"
        show("heading", title=t(f"{kind}_title"), hint=t(f"{kind}_title_hint"))
        for row in draft.sought:
            _show_row(visit, row, has_recogniser)


def model_title(t: Translator, name: str) -> str:
    """Plain words for a model that is offered by default, and otherwise its name."""
    return t(f"model {name}") if f"model {name}" in WORDS["owner"] else name


def _show_recogniser(visit: Visit) -> bool:
    t, offer, key = visit.t, visit.offer, choice_key("recogniser")
    chosen = recogniser_of(visit.project, offer)
    show("heading", title=t("recogniser"), hint=t("recogniser_hint"))
    save = visit.callback(lambda project: choose_recogniser(project, offer, st.session_state[key]))
    st.selectbox(
        t("recogniser"),
        [NO_RECOGNISER, *offer.recognisers],
        format_func=partial(model_title, t),
        label_visibility="collapsed",
        **stored_field(key, chosen or NO_RECOGNISER, save),
    )
    return chosen is not None


def _show_row(visit: Visit, row: Row, has_recogniser: bool) -> None:
    t = visit.t
    title, words = st.columns((1, 2.2), gap="small")
    with title, st.container(gap="xsmall"):
        count = t("word_count", n=len(row.word_list)) if row.word_list else ""
        show("owner/sought", title=t(row.title), count=count)
        if has_recogniser and isinstance(row, TypeRow):
            _show_recognised_as(visit, row)
    key = f"words-{row.key}"
    save = visit.editing(lambda draft: draft.changed(row.key, words=st.session_state[key]))
    words.text_area(
        t("words"),
        height=72,
        placeholder=t("words_example"),
        label_visibility="collapsed",
        **stored_field(key, row.words, save),
    )


def _show_recognised_as(visit: Visit, row: TypeRow) -> None:
    t, key = visit.t, choice_key(f"recognised-{row.key}")
    save = visit.editing(
        lambda draft: draft.with_recognised(row.key, st.session_state[key] or None)
    )
    st.selectbox(
        t("recogniser"),
        [_NEITHER, *get_args(Recognised)],
        format_func=lambda kind: t(f"recognised_{kind or 'not'}"),
        label_visibility="collapsed",
        **stored_field(key, row.recognised_as or _NEITHER, save),
    )


def _show_dictionary(visit: Visit, draft: Draft, upload: Upload) -> None:
    t, row = visit.t, type_of_dictionary(upload, draft)
    titles = {_NEITHER: t("types_in_file")} | {one.key: t(one.title) for one in draft.sought}
    key = f"dictionary-{upload.number}-{hash(tuple(titles.items()))}"
    save = visit.callback(
        lambda project: set_dictionary_type(project, upload.number, st.session_state[key] or None)
    )
    name, choice = st.columns(2, vertical_alignment="center")
    name.text(upload.name)
    choice.selectbox(
        t("choose_type"),
        titles,
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        **stored_field(key, row.key if row else _NEITHER, save),
    )
