"""Adding or rewording a label, after seeing what that means for earlier votes.

Any campaign's lead gets this section too.
"""

from functools import partial
from typing import Any

import streamlit as st

from tinyrel.annotate_app.lead.link import LeadLink
from tinyrel.annotate_app.lead.parts import (
    alert,
    choice_key,
    confirm,
    label_title,
    pair_of_types,
    show,
    until_refresh,
)
from tinyrel.annotate_app.owner.causes import in_words
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.label_changes import label_changes, preview_label, set_label
from tinyrel.campaign.store import Campaign
from tinyrel.errors import TinyrelError
from tinyrel.project.draft import MAX_NAME_LENGTH, MAX_STATEMENT_LENGTH
from tinyrel.project.labels import typed_label
from tinyrel.schema import Group, Label

_NEW = ""


def show_labels(campaign: Campaign, t: Translator) -> None:
    memory = until_refresh()
    form, effect = st.columns(2, gap="large")
    schema, changes = campaign.schema, len(label_changes(campaign))
    with form:
        left, right = st.columns(2)
        group_name = left.selectbox(
            t("which_group"),
            schema.groups_by_name,
            format_func=partial(pair_of_types, schema, t),
            key=choice_key("changed group"),
        )
        group, title = schema.groups_by_name[group_name], partial(label_title, schema, t)
        name = right.selectbox(
            t("which_label"),
            [_NEW, *(label.name for label in group.labels)],
            format_func=lambda name: title(group.name, name) if name else t("a_new_label"),
            key=choice_key(f"changed label-{group.name}-{changes}"),
        )
        old, place = (
            schema.label(group.name, name),
            f"{group.name}-{name}-{changes}-{t.language}",
        )
        if typed := _show_form(t, group, old, place):
            memory["typed label"] = (place, typed)
    with effect:
        typed_in, typed = memory.get("typed label", ("", {}))
        try:
            if typed_in == place:
                _show_effect(t, campaign, group, typed_label(group, old, t.language, **typed))
            elif memory.get("label saved"):
                confirm(t("trigger_words_needed" if group.is_events else "label_saved"))
            else:
                show("heading", title=t("effect"), hint=t("effect_hint"))
        except TinyrelError as error:
            alert(t("to_mend", cause=in_words(t, error)))


def _show_form(t: Translator, group: Group, old: Label | None, place: str) -> dict[str, Any] | None:
    """What was typed, in the run in which it is submitted."""
    typed = {}
    kind = "event" if group.is_events else "relation"
    with st.form(f"label-{place}", border=False):
        for field in ("title", "explanation", "statement"):
            typed[field] = st.text_input(
                t(f"label_{field}"),
                t(getattr(old, field)) if old else "",
                max_chars=MAX_NAME_LENGTH if field == "title" else MAX_STATEMENT_LENGTH,
                placeholder=t(f"{kind}_statement_example") if field == "statement" else None,
            )
        can_be_symmetric = old is None and not group.is_events and group.head == group.tail
        symmetric = can_be_symmetric and st.checkbox(t("column_of_both_ways"))
        return typed | {"symmetric": symmetric} if st.form_submit_button(t("see_effect")) else None


def _show_effect(t: Translator, campaign: Campaign, group: Group, label: dict[str, Any]) -> None:
    change = preview_label(campaign, group.name, label)
    show("owner/effect", t=t, change=change, title=partial(label_title, campaign.schema, t))
    key = choice_key("ask again")
    if change.affected_items:
        st.radio(
            t("effect"),
            (False, True),
            format_func=lambda again: t("ask_again" if again else "keep_votes"),
            captions=[t("keep_votes_hint"), t("ask_again_hint", n=change.affected_votes)],
            label_visibility="collapsed",
            key=key,
        )

    def save(campaign: Campaign, _: object) -> None:
        # A second click finds the change made, and must not withdraw votes again.
        if until_refresh().pop("typed label", None):
            set_label(campaign, group.name, label, ask_again=st.session_state.get(key, False))
            until_refresh()["label saved"] = True

    st.button(t("save_label"), type="primary", on_click=LeadLink(campaign).callback(save))
