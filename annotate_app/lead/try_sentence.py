"""The Try section: a typed sentence, its scores, and the accepted instances most like it."""

from functools import partial
from typing import Any

import streamlit as st

from tinyrel.annotate_app.assistant import Assistant
from tinyrel.annotate_app.lead.causes import cause_in_words
from tinyrel.annotate_app.lead.parts import alert, choice_key, label_title, pair_of_types, show
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.export import accepted_examples
from tinyrel.campaign.status import campaign_progress
from tinyrel.campaign.store import Campaign
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.schema import Group
from tinyrel.text import UnclearName, bare_name, locate

_EXAMPLES_A_CLASS = 50
_LONGEST_TEXT = 2000


def show_try(campaign: Campaign, assistant: Assistant, t: Translator) -> None:
    schema, classes = campaign.schema, campaign_progress(campaign).classes
    ready = [name for name, counts in classes.items() if sum(map(bool, counts.values())) > 1]
    show("heading", title=t("try_title"), hint=t("try_hint" if ready else "try_too_soon"))
    if not ready:
        return
    with st.form("try", border=False):
        text = st.text_input(
            t("sentence"), max_chars=_LONGEST_TEXT, key="text", persist_state="session"
        )
        columns = st.columns(1 if schema.is_events else 3)
        names = {
            role: column.text_input(t(role), key=role, persist_state="session")
            for role, column in zip(schema.roles, columns, strict=False)
        }
        name = ready[0]
        if not schema.is_events:
            name = columns[-1].selectbox(
                t("types"),
                ready,
                format_func=partial(pair_of_types, schema, t),
                key=choice_key("group"),
            )
        pretrained = st.checkbox(t("pretrained"), key="pretrained")
        if not st.form_submit_button(t("classify"), type="primary"):
            return
    group = schema.groups_by_name[name]
    try:
        query = _query(text, names, group, t)
        support = accepted_examples(campaign, group, _EXAMPLES_A_CLASS)
        with st.spinner(t("working"), show_time=True):
            scores, nearest = assistant.classify(support, query, pretrained)
    except (TinyrelError, ValueError) as error:
        alert(cause_in_words(t, str(error)))
        return
    title = partial(label_title, schema, t, name)
    show(
        "classified", t=t, query=query, scores=scores, nearest=nearest, title=title, n=len(support)
    )


def _query(typed: str, names: dict[str, str], group: Group, t: Translator) -> Instance:
    if not (typed.strip() and all(map(bare_name, names.values()))):
        raise TinyrelError(t("fill_in_event" if group.is_events else "fill_in"))
    try:
        text, places = locate(typed, names)
    except UnclearName as error:
        phrase = "name_repeats" if error.count else "name_absent"
        raise TinyrelError(t(phrase, name=error.name)) from None
    if len(set(places.values())) < len(places):
        raise TinyrelError(t("same_mention"))
    types = {"head": group.head, "tail": group.tail}
    spans: dict[str, Any] = {
        role: Span(start, end, text[start:end], types.get(role))
        for role, (start, end) in places.items()
    }
    return Instance(text=text, group=group.name, **spans)
