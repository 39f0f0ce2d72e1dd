"""Adding people, and giving and revoking their links."""

from urllib.parse import urljoin

import streamlit as st

from tinyrel.annotate_app.lead.parts import show, showing_errors
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign import people
from tinyrel.campaign.database import Database


def show_people(store: Database, t: Translator) -> None:
    # A link cannot be read back, so those made in this visit stay on the page.
    fresh: dict[str, str] = st.session_state.setdefault("tokens", {})
    listing, actions = st.columns(2, gap="large")
    with actions:
        with st.form("invite", clear_on_submit=True):
            names = st.text_input(t("add_people"), placeholder=t("names_hint"))
            if st.form_submit_button(t("add"), type="primary"):
                with showing_errors(t):
                    fresh |= people.invite(store, people.split_names(names))
        with st.container(border=True):
            team = [person.name for person in people.everyone(store) if not person.lead]
            name = st.selectbox(t("change_link"), team, index=None, placeholder=t("choose_person"))
            with st.container(horizontal=True):
                if st.button(t("new_link"), disabled=not name) and name:
                    fresh[name] = people.new_token(store, name)
                if st.button(t("revoke"), disabled=not name) and name:
                    people.revoke(store, name)
                    fresh.pop(name, None)
            st.caption(t("link_hint"))
    with listing:
        if fresh:
            show("banner", kind="good", text=t("links_once"))
        for name, token in fresh.items():
            st.text(name)
            url = urljoin(st.context.url or "", "/")
            st.code(people.link(url, token), language=None, wrap_lines=True)
        show("people", t=t, people=[p for p in people.everyone(store) if not p.lead])
