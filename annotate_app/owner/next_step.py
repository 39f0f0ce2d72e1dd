"""The line under the steps: the work that is under way, or else what to do next."""

import time
from collections.abc import Callable
from functools import partial

import streamlit as st

from tinyrel.annotate_app.lead.page import go
from tinyrel.annotate_app.lead.parts import show
from tinyrel.annotate_app.owner.team import own_card
from tinyrel.annotate_app.owner.visit import Visit
from tinyrel.errors import TinyrelError
from tinyrel.project import Project, active_jobs, cancel, submit
from tinyrel.project.steps import NextStep, submit_results

PLACES: dict[NextStep, dict[str, str]] = {
    "add_text": {"step": "1", "section": ""},
    "read": {"step": "1", "section": ""},
    "choose_start": {"step": "2", "section": "form"},
    "finish_labels": {"step": "2", "section": "form"},
    "give_names": {"step": "2", "section": "names"},
    "preview": {"step": "2", "section": "preview"},
    "find_more": {"step": "2", "section": "names"},
    "create": {"step": "3", "section": ""},
    "extend": {"step": "3", "section": ""},
    "invite": {"step": "3", "section": ""},
    "label": {"step": "4", "section": "progress"},
    "settle": {"step": "4", "section": "settle"},
    "make_results": {"step": "5", "section": "facts"},
    "update_results": {"step": "5", "section": "facts"},
    "use_results": {"step": "5", "section": "facts"},
}
"""Where each next step is taken."""

_ACTIONS: dict[NextStep, Callable[[Project], object]] = {
    "read": partial(submit, kind="read"),
    "preview": partial(submit, kind="preview"),
    "extend": partial(submit, kind="campaign"),
    "make_results": submit_results,
    "update_results": submit_results,
}
_SECONDS_BETWEEN_LOOKS = 1


def show_next_step(visit: Visit, advice: NextStep) -> None:
    with st.container(key="next"):
        if any(map(visit.is_busy, visit.jobs)):
            _show_work(visit, [job.number for job in active_jobs(visit.project)])
        else:
            with st.container(horizontal=True, vertical_alignment="center"):
                _show_advice(visit, advice)


def _show_advice(visit: Visit, advice: NextStep) -> None:
    t, place = visit.t, PLACES[advice]
    card = own_card(visit) if advice == "label" else None
    show("owner/next", label=t("next"), text=t("next_label_yourself" if card else f"next_{advice}"))
    if card:
        st.link_button(t("start_labelling"), card, type="primary")
    elif action := _ACTIONS.get(advice):
        act = visit.callback(action)

        def act_and_go() -> None:
            act()
            # Results are updated in place, so whoever is reading one stays there.
            if st.query_params.get("step") != "5" or place["step"] != "5":
                go(**place)

        st.button(t(f"do_{advice}"), type="primary", on_click=act_and_go, key=f"do-{advice}")
    elif not _is_open(place):
        st.button(t(f"go_{advice}"), type="primary", on_click=go, kwargs=place, key=f"to-{advice}")


def _is_open(place: dict[str, str]) -> bool:
    if st.query_params.get("step") != place["step"]:
        return False
    if place["section"] in ("progress", "facts"):
        return True  # Any section of these steps will do.
    return st.query_params.get("section", "") == place["section"]


@st.fragment(run_every=_SECONDS_BETWEEN_LOOKS)
def _show_work(visit: Visit, shown: list[int]) -> None:
    """Redraws itself alone, and the whole page once a job has ended."""
    t = visit.t
    try:
        with visit.link.open() as (project, _):
            jobs = active_jobs(project)
    except TinyrelError:
        jobs = []
    if not jobs or [job.number for job in jobs] != shown:
        st.rerun()
    job = jobs[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        show(
            "owner/work",
            t=t,
            job=job,
            seconds=int(time.time() - job.started) if job.started else 0,
            waiting=[t(f"job_{other.kind}") for other in jobs[1:]],
        )
        st.button(t("cancel"), on_click=visit.callback(partial(_cancel, shown)), key="cancel")


def _cancel(numbers: list[int], project: Project) -> None:
    for number in numbers:
        cancel(project, number)
