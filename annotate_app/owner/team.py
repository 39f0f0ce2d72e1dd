"""Step 3: creating the campaign and inviting people; and the owner's own links."""

from urllib.parse import urljoin, urlsplit

import streamlit as st

from tinyrel.annotate_app.lead.parts import confirm, show
from tinyrel.annotate_app.lead.people import show_people
from tinyrel.annotate_app.owner.visit import Visit
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign import people
from tinyrel.campaign.status import campaign_progress
from tinyrel.campaign.team import FULL_TEAM, quorum_for
from tinyrel.project import Project, replace_owner_link, submit
from tinyrel.project.links import labelling_token
from tinyrel.project.steps import current_inputs

_THIS_COMPUTER = ("127.0.0.1", "localhost", "::1")


def show_team(visit: Visit) -> None:
    visit.show_failure("campaign")
    if not visit.project.has_campaign:
        _show_creation(visit)
        return
    t = visit.t
    with visit.project.campaign() as campaign:
        rule = t("quorum_now", **campaign.schema.quorum.model_dump())
        if campaign.schema.quorum.annotators == 1:
            rule = t("quorum_of_one")
        title = t("waiting_for_votes", n=campaign_progress(campaign).open)
        with st.container(horizontal=True, vertical_alignment="center"):
            show("heading", title=title, hint=rule)
            if card := own_card(visit):
                st.link_button(t("my_card"), card)
        if urlsplit(people.address(campaign) or here("")).hostname in _THIS_COMPUTER:
            show("hint", text=t("only_here"))
        show_people(campaign, Translator(t.language))


def _show_creation(visit: Visit) -> None:
    t = visit.t
    form, rule = st.columns(2, gap="large")
    with form:
        show("heading", title=t("create_campaign"), hint=t("create_hint"))
        takes_part = st.checkbox(t("label_too"), value=True, key="label too")
        st.text_input(
            t("own_name"),
            t("me"),
            max_chars=people.MAX_NAME_LENGTH,
            disabled=not takes_part,
            key="own name",
        )
        is_ready = current_inputs(visit.project, visit.offer) is not None
        st.button(
            t("create_campaign"),
            type="primary",
            on_click=visit.callback(lambda project: _create(project, t("me"))),
            disabled=not is_ready or visit.is_busy("campaign"),
        )
        if not is_ready:
            show("hint", text=t("names_first"))
    with rule:
        show("owner/quorum", t=t, quorums=list(map(quorum_for, range(1, FULL_TEAM + 1))))


def _create(project: Project, default_name: str) -> None:
    name = st.session_state["own name"].strip() or default_name
    submit(project, "campaign", labels_as=name if st.session_state["label too"] else "")


def own_card(visit: Visit) -> str | None:
    """The address at which the owner labels, if they are one of the annotators."""
    token = labelling_token(visit.token)
    with visit.project.campaign() as campaign:
        is_annotator = people.authenticate(campaign, token) is not None
    return f"{here(token)}&lang={visit.t.language}" if is_annotator else None


def here(token: str) -> str:
    """A link at the address that the owner is using."""
    return people.link(urljoin(st.context.url or "", "/"), token)


def show_own_link(visit: Visit) -> None:
    t = visit.t

    def replace(project: Project) -> None:
        st.query_params["key"] = st.session_state["new link"] = replace_owner_link(project)

    with st.popover(t("my_link"), type="tertiary"):
        show("hint", text=t("my_link_hint"))
        if st.session_state.get("new link") == visit.token:
            confirm(t("link_replaced"))
            st.code(here(visit.token), language=None, wrap_lines=True)
        st.button(t("replace_my_link"), on_click=visit.callback(replace))
