"""The Try section: a typed sentence, its scores, and the accepted instances most like it."""

from functools import partial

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
        left, middle, right = st.columns(3)
        head = left.text_input(t("head"), key="head", persist_state="session")
        tail = middle.text_input(t("tail"), key="tail", persist_state="session")
        name = right.selectbox(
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
        query = _query(text, head, tail, group, t)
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


def _query(typed: str, head: str, tail: str, group: Group, t: Translator) -> Instance:
    if not (typed.strip() and bare_name(head) and bare_name(tail)):
        raise TinyrelError(t("fill_in"))
    try:
        text, places = locate(typed, {"head": head, "tail": tail})
    except UnclearName as error:
        phrase = "name_repeats" if error.count else "name_absent"
        raise TinyrelError(t(phrase, name=error.name)) from None
    if places["head"] == places["tail"]:
        raise TinyrelError(t("same_mention"))

    def mention(role: str, type: str) -> Span:
        start, end = places[role]
        return Span(start, end, text[start:end], type)

    return Instance(
        text=text,
        head=mention("head", group.head),
        tail=mention("tail", group.tail),
        group=group.name,
    )
