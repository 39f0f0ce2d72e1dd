"""The Streamlit script. The link's token decides which page a visitor gets, on every run."""

import streamlit as st

from tinyrel.annotate_app.assistant import Assistant
from tinyrel.annotate_app.component import CARD_FOLDER, show_card
from tinyrel.annotate_app.lead.page import show_lead_page
from tinyrel.annotate_app.lead.parts import show
from tinyrel.annotate_app.stores import Stores
from tinyrel.annotate_app.words import LANGUAGES, WORDS
from tinyrel.campaign.desk import briefing


def show_page(stores: Stores, assistant: Assistant) -> None:
    st.set_page_config(page_title="tinyrel", page_icon="🏷️", layout="wide")
    st.html(CARD_FOLDER / "page.css")
    token, language = st.query_params.get("key", "").strip(), st.query_params.get("lang", "")
    if language not in LANGUAGES:
        language = "zh" if (st.context.locale or "zh").startswith("zh") else "en"
    if folder := stores.project_of(token):
        # Annotators should not wait for this import.
        from tinyrel.annotate_app.owner.page import show_owner_page

        show_owner_page(folder, token, assistant, language)
        return
    with stores.visit(token) as visitor:
        if visitor is None:
            show("message", phrases=WORDS["lead"]["bad_link"])
            return
        store, person = visitor
        introduction = briefing(store, person)
    if not person.lead:
        st.html(CARD_FOLDER / "card.css")
        show_card(introduction, language)
        return
    # The lead's queries can be long, so they get a connection that no vote waits for.
    with type(store)(store.folder) as own:
        show_lead_page(own, assistant, introduction, language)


def show_failure(_: Exception) -> bool:
    """Stands in for a traceback, which Streamlit writes to the server's log instead."""
    show("message", phrases=WORDS["lead"]["failure"])
    return True
