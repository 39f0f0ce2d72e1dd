"""The frame of the owner's pages: the five steps, what to do next, and the open section."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import streamlit as st

from tinyrel.annotate_app.assistant import Assistant
from tinyrel.annotate_app.component import CARD_FOLDER
from tinyrel.annotate_app.lead import page as lead
from tinyrel.annotate_app.lead.parts import alert, show
from tinyrel.annotate_app.owner.candidates import show_candidates
from tinyrel.annotate_app.owner.curve import show_curve
from tinyrel.annotate_app.owner.facts import show_facts
from tinyrel.annotate_app.owner.form import show_form
from tinyrel.annotate_app.owner.names import show_names
from tinyrel.annotate_app.owner.next_step import PLACES, show_next_step
from tinyrel.annotate_app.owner.results import show_benchmark, show_dataset, show_study
from tinyrel.annotate_app.owner.team import show_own_link, show_team
from tinyrel.annotate_app.owner.text import show_text
from tinyrel.annotate_app.owner.visit import Visit
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.desk import briefing
from tinyrel.campaign.people import find_person
from tinyrel.campaign.study import Study
from tinyrel.errors import TinyrelError
from tinyrel.project import Project, next_step
from tinyrel.project.links import OWNER, share_link

_STEPS = ("1", "2", "3", "4", "5")
_AFTER_THE_CAMPAIGN_BEGINS = ("4", "5")


def show_owner_page(folder: Path, token: str, assistant: Assistant, language: str) -> None:
    with Project(folder) as project:
        share_link(project, token)
        if st.query_params.get("view") == "study" and project.has_study:
            with Study(project.study_folder) as study:
                introduction = briefing(study, find_person(study, OWNER))
                lead.show_lead_page(study, assistant, introduction, language)
            return
        st.html(CARD_FOLDER / "lead.css")
        st.html(Path(__file__).with_name("owner.css"))
        visit = Visit(project, token, assistant.offer, Translator(language, "owner"))
        with st.container(key=f"owner-{language}"):
            _show_steps(visit, assistant)
        if error := st.session_state.pop("refusal", None):
            with st.container(key="floating"):
                alert(visit.t("refused", cause=visit.in_words(error)))


def _show_steps(visit: Visit, assistant: Assistant) -> None:
    project, t = visit.project, visit.t
    # The jobs are read first. If one ends meanwhile, the page is then drawn again.
    _ = visit.jobs
    advice = next_step(project, visit.offer)
    closed = () if project.has_campaign else _AFTER_THE_CAMPAIGN_BEGINS
    if st.query_params.get("step") not in set(_STEPS) - set(closed):
        st.query_params.update(PLACES[advice])
    step = st.query_params["step"]
    with st.container(key="masthead", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            show("title", title=project.name, subtitle="")
            with st.container(horizontal=True, gap="xsmall", key="steps", width="content"):
                for number in _STEPS:
                    st.button(
                        t(f"step_{number}"),
                        type="primary" if number == step else "secondary",
                        disabled=number in closed,
                        on_click=partial(
                            lead.go, step=number, section="form" if number == "2" else ""
                        ),
                    )
            show_own_link(visit)
            lead.show_refresh_and_language(t)
        show_next_step(visit, advice)
    with _sections(step, visit, assistant) as sections:
        section = lead.choose_section(sections, t) if len(sections) > 1 else next(iter(sections))
        with st.container(key=f"section-{section}"):
            try:
                sections[section]()
            except TinyrelError as error:
                alert(visit.in_words(error))


@contextmanager
def _sections(step: str, visit: Visit, assistant: Assistant) -> Iterator[lead.Sections]:
    own = {
        "1": {"your_text": show_text},
        "2": {"form": show_form, "names": show_names, "preview": show_candidates},
        "3": {"team": show_team},
        "4": {"curve": show_curve},
        "5": {
            "facts": show_facts,
            "dataset": show_dataset,
            "benchmark": show_benchmark,
            "study": show_study,
        },
    }
    sections: lead.Sections = {name: partial(draw, visit) for name, draw in own[step].items()}
    with ExitStack() as stack:
        if step == "4":
            campaign = stack.enter_context(visit.project.campaign())
            introduction = partial(briefing, campaign, find_person(campaign, OWNER))
            t = Translator(visit.t.language)
            leads = dict(lead.campaign_sections(campaign, assistant, introduction, t))
            del leads["people"]  # That is step 3.
            sections = {"progress": leads["progress"], **sections, **leads}
        yield sections
