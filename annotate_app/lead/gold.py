"""The gold checks, for the lead to correct or remove."""

from functools import partial

import streamlit as st

from tinyrel.annotate_app.lead.link import LeadLink
from tinyrel.annotate_app.lead.parts import choice_key, first_rows, label_title, show
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.gold import GoldCheck, change_gold, gold_checks, remove_gold
from tinyrel.campaign.people import folded
from tinyrel.campaign.store import Campaign
from tinyrel.schema import REJECT


def show_gold(campaign: Campaign, t: Translator) -> None:
    checks = gold_checks(campaign)
    show(
        "heading",
        title=t("gold_count", n=len(checks)),
        hint=t("gold_hint" if checks else "no_gold"),
    )
    if not checks:
        return
    wanted = folded(st.text_input(t("find_gold"), key="find-gold"))
    found = [c for c in checks if wanted in folded(f"{c.instance.id} {c.instance.text}")]
    with st.container():
        ticked = [
            check.number
            for check in first_rows("gold", found, t)
            if _show_check(campaign, check, t)
        ]
    with st.container(key="actions"):
        st.button(
            t("remove_ticked", n=len(ticked)),
            key="remove-gold",
            on_click=LeadLink(campaign).callback(lambda campaign, _: _remove(campaign, ticked)),
            disabled=not ticked,
        )


def _show_check(campaign: Campaign, check: GoldCheck, t: Translator) -> bool:
    """Returns whether the check is ticked for removal."""
    group = campaign.schema.groups_by_name[check.instance.group or ""]
    labels = [*(label.name for label in group.labels), REJECT]
    # The key holds the stored label, so that the widget shows a change made anywhere else.
    key = choice_key(f"answer-{check.number}-{check.instance.label}")
    change = LeadLink(campaign).callback(
        lambda campaign, _: change_gold(campaign, check.number, st.session_state[key])
    )
    with st.container(border=True, key=f"check-{check.number}"):
        show("gold", t=t, check=check)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.selectbox(
                t("right_answer"),
                labels,
                index=labels.index(check.instance.label or REJECT),
                format_func=partial(label_title, campaign.schema, t, group.name),
                key=key,
                on_change=change,
                label_visibility="collapsed",
                width=170,
            )
            return st.checkbox(t("remove"), key=f"tick-{check.number}")


def _remove(campaign: Campaign, numbers: list[int]) -> None:
    # The second click of a double click finds them gone.
    remove_gold(campaign, filter(campaign.is_gold, numbers))
