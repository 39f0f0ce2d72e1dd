"""Trying a sentence: its scores, and the accepted instances that are most like it."""

from functools import partial

import streamlit as st

from tinyrel.annotate_app.assistant import Assistant
from tinyrel.annotate_app.lead.parts import label_title, pair_of_types, show
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.export import accepted_examples
from tinyrel.campaign.status import campaign_progress
from tinyrel.campaign.store import Campaign
from tinyrel.errors import TinyrelError
from tinyrel.formats.mentions import bare_name, occurrences, span_at, unbracket
from tinyrel.instance import Instance
from tinyrel.schema import Group

_EXAMPLES_A_CLASS = 50
_LONGEST_TEXT = 2000


def show_trial(campaign: Campaign, assistant: Assistant, t: Translator) -> None:
    schema, classes = campaign.schema, campaign_progress(campaign).classes
    ready = [name for name, counts in classes.items() if sum(map(bool, counts.values())) > 1]
    show("heading", title=t("try_title"), hint=t("try_hint" if ready else "try_too_soon"))
    if not ready:
        return
    with st.form("trial", border=False):
        text = st.text_input(t("sentence"), max_chars=_LONGEST_TEXT, key="text")
        left, middle, right = st.columns(3)
        head = left.text_input(t("head"), key="head")
        tail = middle.text_input(t("tail"), key="tail")
        name = right.selectbox(
            t("types"), ready, format_func=partial(pair_of_types, schema, t), key="group"
        )
        pretrained = st.checkbox(t("pretrained"), key="pretrained")
        if not st.form_submit_button(t("classify"), type="primary"):
            return
    group = schema.groups_by_name[name]
    try:
        query = _query(text, [head, tail], group, t)
        support = accepted_examples(campaign, group, _EXAMPLES_A_CLASS)
        with st.spinner(t("working"), show_time=True):
            scores, nearest = assistant.classify(support, query, pretrained)
    except (TinyrelError, ValueError) as error:
        show("banner", kind="bad", text=error)
        return
    title = partial(label_title, schema, t, name)
    show("trial", t=t, query=query, scores=scores, nearest=nearest, title=title, n=len(support))


def _query(typed: str, names: list[str], group: Group, t: Translator) -> Instance:
    names = [bare_name(name) for name in names]
    if not typed.strip() or not all(names):
        raise TinyrelError(t("fill_in"))
    text, bracketed = unbracket(typed.strip(), names)
    places = []
    for name, place in zip(names, bracketed, strict=True):
        found = [place] if place else occurrences(text, name)
        if len(found) != 1:
            raise TinyrelError(t("name_repeats" if found else "name_absent", name=name))
        places += found
    if places[0] == places[1]:
        raise TinyrelError(t("same_mention"))
    head, tail = span_at(text, *places[0], group.head), span_at(text, *places[1], group.tail)
    return Instance(text=text, head=head, tail=tail, group=group.name)
