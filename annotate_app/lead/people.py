"""Adding people, and giving and revoking their links."""

from urllib.parse import urljoin

import streamlit as st

from tinyrel.annotate_app.lead.link import LeadLink
from tinyrel.annotate_app.lead.parts import confirm, show
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign import people
from tinyrel.campaign.database import Database
from tinyrel.campaign.people import Person


def show_people(store: Database, t: Translator) -> None:
    team = [person for person in people.everyone(store) if not person.lead]
    address = people.address(store) or urljoin(st.context.url or "", "/").rstrip("/")
    listing, actions = st.columns(2, gap="large")
    with actions:
        _show_actions(LeadLink(store), team, address, t)
    with listing:
        if _new_tokens():
            confirm(t("links_once"))
        for name, token in _new_tokens().items():
            st.text(name)
            st.code(people.link(address, token), language=None, wrap_lines=True)
        show("people", t=t, people=team)


def _show_actions(
    link: LeadLink[Database], team: list[Person], address: str, t: Translator
) -> None:
    with st.container(border=True):
        st.text_area(
            t("add_people"),
            height=96,
            placeholder=t("names_hint"),
            key="names",
            persist_state="session",
        )
        st.button(t("add"), type="primary", on_click=link.callback(_invite))
    with st.container(border=True):
        names = [person.name for person in team]
        name = st.selectbox(
            t("change_link"), names, index=None, placeholder=t("choose_person"), key="person"
        )
        with st.container(horizontal=True):
            st.button(t("new_link"), disabled=not name, on_click=link.callback(_replace_link))
            st.button(t("revoke"), disabled=not name, on_click=link.callback(_revoke))
        show("hint", text=t("link_hint"))
    with st.container(border=True):
        # The key holds the stored address, so that the widget shows a change made anywhere else.
        key = f"address-{address}"
        change = link.callback(lambda store, _: people.set_address(store, st.session_state[key]))
        st.text_input(t("address"), address, key=key, on_change=change)
        show("hint", text=t("address_hint"))


def _new_tokens() -> dict[str, str]:
    """A link cannot be read back, so those made in this visit stay on the page."""
    tokens: dict[str, str] = st.session_state.setdefault("tokens", {})
    return tokens


def _invite(store: Database, _: Person) -> None:
    tokens = people.invite(store, people.split_names(st.session_state["names"]))
    st.session_state["names"] = ""
    _new_tokens().update(tokens)


def _replace_link(store: Database, _: Person) -> None:
    if name := st.session_state["person"]:
        _new_tokens()[name] = people.new_token(store, name)


def _revoke(store: Database, _: Person) -> None:
    if name := st.session_state["person"]:
        people.revoke(store, name)
        _new_tokens().pop(name, None)
