"""Step 5: searching the facts, and sending doubtful ones to the annotators."""

import shutil
from functools import partial
from pathlib import Path
from typing import get_args

import streamlit as st

from tinyrel.annotate_app.lead.parts import choice_key, label_title, show, until_refresh
from tinyrel.annotate_app.owner.making import show_making
from tinyrel.annotate_app.owner.visit import Visit
from tinyrel.project import FactCounts, ListedFact, Project, ask_annotators, schema_of, search_facts
from tinyrel.project.facts import FACT_FILES, Showing
from tinyrel.schema import Schema

_AT_FIRST = 15
_MOST_SHOWN = 240


def show_facts(visit: Visit) -> None:
    project, t = visit.project, visit.t
    counts = project.outcome(FactCounts)
    if counts is None:
        show_making(visit, "facts", None, t("facts"), t("facts_hint"))
        return
    summary = t("facts_summary", **counts.model_dump())
    if counts.unjudged:
        summary += f" {t('unjudged', n=counts.unjudged)}"
    show_making(visit, "facts", counts, t("fact_count", n=counts.facts), summary)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        query = st.text_input(
            t("search"), placeholder=t("search"), label_visibility="collapsed", key="search"
        )
        showing: Showing | None = st.segmented_control(
            t("facts"),
            get_args(Showing),
            default="all",
            required=True,
            format_func=lambda name: t(f"showing_{name}"),
            label_visibility="collapsed",
            key=choice_key("showing"),
        )
        with st.popover(t("download")):
            for name in FACT_FILES:
                visit.link.offer_download(t(f"download {name}"), name, _copy)
    memory = until_refresh()
    limit = memory.get("facts shown", _AT_FIRST)
    found, facts = search_facts(project, query, showing or "all", limit)
    if found != counts.facts:
        show("hint", text=t("facts_found", n=found))
    schema = schema_of(project)
    with st.container(gap="xsmall"):
        for fact in facts:
            _show_fact(visit, schema, fact)
    if found > limit and limit < _MOST_SHOWN:
        st.button(t("show_more"), on_click=partial(memory.update, {"facts shown": 2 * limit}))
    elif found > limit:
        show("hint", text=t("search_for_more"))


def _show_fact(visit: Visit, schema: Schema, fact: ListedFact) -> None:
    t = visit.t
    relation = label_title(schema, t, fact.evidence[0].group or "", fact.relation)
    row = st.container(
        horizontal=True, vertical_alignment="center", wrap=False, key=f"row-fact-{fact.number}"
    )
    with row:
        show("owner/fact", t=t, fact=fact, relation=relation)
        if not fact.is_confirmed:
            st.button(
                t("asked" if fact.is_asked else "ask"),
                on_click=visit.callback(partial(ask_annotators, number=fact.number)),
                disabled=fact.is_asked,
                key=f"ask-{fact.number}",
            )


def _copy(project: Project, out: Path) -> None:
    shutil.copyfile(project.facts_folder / out.name, out)
