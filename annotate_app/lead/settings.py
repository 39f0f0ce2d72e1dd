"""The target, the gold checks' rate, steering and the guidelines."""

import streamlit as st

from tinyrel.annotate_app.lead.parts import confirm
from tinyrel.annotate_app.words import LANGUAGES, Translator
from tinyrel.campaign.store import Campaign
from tinyrel.schema import Wording


def show_settings(campaign: Campaign, t: Translator) -> None:
    settings, guide, quorum = campaign.settings, campaign.guide, campaign.schema.quorum
    st.caption(t("rule", **quorum.model_dump(), share=settings.full_share))
    with st.form("settings", border=False):
        left, right = st.columns(2)
        target = left.number_input(t("target"), 1, value=settings.target, key="target")
        every = right.number_input(t("gold_every"), 2, value=settings.gold_every, key="every")
        left, right = st.columns(2, vertical_alignment="bottom")
        steer = left.toggle(t("steer"), settings.steer, key="steer")
        percent = right.number_input(
            t("random_share"), 5, 100, round(100 * settings.random_share), 5, key="random"
        )
        st.caption(t("steer_hint"))
        texts = {
            code: column.text_area(
                t("guidelines", language=name), getattr(guide.guidelines, code), 340, key=code
            )
            for (code, name), column in zip(LANGUAGES.items(), st.columns(2), strict=True)
        }
        st.caption(t("guidelines_hint"))
        if st.form_submit_button(t("save"), type="primary"):
            with campaign.writing():
                campaign.change_settings(
                    target=target, gold_every=every, steer=steer, random_share=percent / 100
                )
                campaign.change_guide(guide.model_copy(update={"guidelines": Wording(**texts)}))
            confirm(t("saved"))
