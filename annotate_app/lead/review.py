"""The accepted items that the model doubts, for the lead to keep or overrule."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from tinyrel.annotate_app.lead.parts import label_title, show, showing_errors
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign import adjudication
from tinyrel.campaign.consensus import REJECT
from tinyrel.campaign.people import LEAD, find_person
from tinyrel.campaign.steering import Doubt
from tinyrel.campaign.store import Campaign

_AT_ONCE = 10


def show_review(campaign: Campaign, t: Translator) -> None:
    doubts = adjudication.doubts(campaign)
    show("heading", title=t("doubts", n=len(doubts)), hint=t("doubts_hint"))
    for doubt in doubts[:_AT_ONCE]:
        with st.container(border=True, key=f"doubt-{doubt.item}"):
            _show_doubt(campaign, doubt, t)
    if reviews := [(r.item, r.instance) for r in adjudication.reviews(campaign)][:_AT_ONCE]:
        show("heading", title=t("reviewed"), hint="")
    for number, answer in reviews:
        item = campaign.item(number)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            title = label_title(campaign.schema, t, item.group.name, answer.label)
            show("reviewed", instance=answer, title=title)
            undo = partial(_rule, campaign.folder, t, adjudication.unsettle, number)
            st.button(t("undo"), key=f"undo-{number}", on_click=undo, type="tertiary")


def _show_doubt(campaign: Campaign, doubt: Doubt, t: Translator) -> None:
    item = campaign.item(doubt.item)
    title = partial(label_title, campaign.schema, t, item.group.name)
    responses = [r for r in adjudication.responses_to(campaign, doubt.item) if r.answer]
    instance = adjudication.as_accepted(campaign, doubt.item)
    show("doubt", t=t, doubt=doubt, instance=instance, title=title, responses=responses)
    rule = partial(_rule, campaign.folder, t, adjudication.review, doubt.item)
    others = [x.name for x in item.group.labels if x.name != doubt.label] + [REJECT]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(t("keep"), key=f"keep-{doubt.item}", on_click=rule, args=(doubt.label,))
        key = f"label-{doubt.item}"
        st.button(
            t("change_to"), key=f"change-{doubt.item}", on_click=lambda: rule(st.session_state[key])
        )
        st.selectbox(
            t("change_to"),
            others,
            index=others.index(doubt.guess),
            format_func=title,
            key=key,
            label_visibility="collapsed",
            width=170,
        )


def _rule(folder: Path, t: Translator, rule: Callable[..., None], *arguments: object) -> None:
    """Streamlit calls this on the click, after the page's own connection has closed."""
    with showing_errors(t), Campaign(folder) as campaign:
        rule(campaign, find_person(campaign, LEAD), *arguments)
