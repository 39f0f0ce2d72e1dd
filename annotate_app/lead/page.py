"""The frame of the lead's pages: title, language and sections."""

from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st

from tinyrel.annotate_app.assistant import Assistant
from tinyrel.annotate_app.component import CARD_FOLDER, show_card
from tinyrel.annotate_app.lead.data import show_data
from tinyrel.annotate_app.lead.figures import show_progress, show_quality
from tinyrel.annotate_app.lead.gold import show_gold
from tinyrel.annotate_app.lead.link import show_refusal
from tinyrel.annotate_app.lead.parts import resend_choices, show, showing_errors, until_refresh
from tinyrel.annotate_app.lead.people import show_people
from tinyrel.annotate_app.lead.results import show_results
from tinyrel.annotate_app.lead.review import show_review
from tinyrel.annotate_app.lead.settings import show_settings
from tinyrel.annotate_app.lead.try_sentence import show_try
from tinyrel.annotate_app.owner.labels import show_labels
from tinyrel.annotate_app.words import LANGUAGES, Translator
from tinyrel.campaign.desk import Json
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study

Sections = Mapping[str, Callable[[], None]]
"""What draws each section, by the key of its title."""


def show_lead_page(
    store: Campaign | Study, assistant: Assistant, briefing: Json, language: str
) -> None:
    st.html(CARD_FOLDER / "lead.css")
    t = Translator(language)
    sections: Sections
    if isinstance(store, Study):
        sections = {
            "results": partial(show_results, store, t),
            "people": partial(show_people, store, t),
        }
    else:
        sections = campaign_sections(store, assistant, lambda: briefing, t)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("title", title=briefing["title"], subtitle=t("lead"))
        show_refresh_and_language(t)
    section = choose_section(sections, Translator(language, "owner"))
    with st.container(key=f"section-{section}"), showing_errors(t):
        sections[section]()
    show_refusal(t)


def campaign_sections(
    campaign: Campaign, assistant: Assistant, briefing: Callable[[], Json], t: Translator
) -> Sections:
    return {
        "progress": partial(show_progress, campaign, t),
        "quality": partial(show_quality, campaign, t),
        "settle": partial(_show_disputes, briefing, t.language),
        "review": partial(show_review, campaign, t),
        "gold_checks": partial(show_gold, campaign, t),
        "labels": partial(show_labels, campaign, Translator(t.language, "owner")),
        "try": partial(show_try, campaign, assistant, t),
        "people": partial(show_people, campaign, t),
        "data": partial(show_data, campaign, t),
        "settings": partial(show_settings, campaign, t),
    }


def show_refresh_and_language(t: Translator) -> None:
    st.button(t("refresh"), type="tertiary", on_click=go)
    other = next(code for code in LANGUAGES if code != t.language)
    st.button(LANGUAGES[other], type="tertiary", on_click=_speak, args=(other,))


def choose_section(sections: Sections, t: Translator) -> str:
    """Show a button for each section, and return the one that is open."""
    section = st.query_params.get("section", "")
    if section not in sections:
        section = next(iter(sections))
    with st.container(horizontal=True, gap="xsmall", key="sections"):
        for name in sections:
            st.button(
                t(name),
                type="primary" if name == section else "secondary",
                on_click=go,
                kwargs={"section": name},
                key=f"go-{name}",
            )
    return section


def go(**place: str) -> None:
    until_refresh().clear()
    # Kept in the address, so that a reload stays where it was.
    st.query_params.update(place)


def _speak(language: str) -> None:
    resend_choices()
    st.query_params["lang"] = language


def _show_disputes(briefing: Callable[[], Json], language: str) -> None:
    st.html(CARD_FOLDER / "card.css")
    show_card(briefing(), language)
