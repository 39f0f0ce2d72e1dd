"""Step 2: real candidates from the owner's text, and the terms that are proposed."""

from functools import partial

import streamlit as st

from tinyrel.annotate_app.lead.parts import alert, first_rows, show
from tinyrel.annotate_app.owner.visit import Visit
from tinyrel.instance import Instance
from tinyrel.project import Draft, Preview, draft_of, schema_of
from tinyrel.project.steps import current_inputs
from tinyrel.project.tools import Term


def show_candidates(visit: Visit) -> None:
    project, t = visit.project, visit.t
    preview, inputs = project.outcome(Preview), current_inputs(project, visit.offer)
    visit.show_failure("preview")
    if preview is None or inputs is None:
        show("heading", title=t("preview"), hint=t("preview_hint" if inputs else "names_first"))
        if inputs and project.has_campaign:
            _show_button(visit)
        return
    columns = st.columns((3, 2), gap="large") if preview.terms else [st.container()]
    with columns[0]:
        found = t("found_whole" if preview.is_whole else "found_sample", n=preview.sentences)
        show("heading", title=t("candidate_count", n=preview.candidates), hint=found)
        if preview.inputs != inputs and not visit.is_busy("preview"):
            with st.container(horizontal=True, vertical_alignment="center"):
                alert(t("preview_is_old"))
                if project.has_campaign:
                    _show_button(visit)
        schema = schema_of(project)
        instances = list(map(Instance.from_dict, preview.examples))
        if len(preview.groups) > 1:
            show("owner/groups", t=t, schema=schema, counts=preview.groups)
        with st.container(gap="xsmall"):
            for instance in first_rows("examples", instances, t):
                show("owner/example", t=t, schema=schema, instance=instance)
    if preview.terms:
        with columns[1]:
            _show_terms(visit, draft_of(project) or Draft(), preview.terms)


def _show_button(visit: Visit) -> None:
    busy = visit.is_busy("preview")
    st.button(visit.t("do_preview"), on_click=visit.submitting("preview"), disabled=busy)


def _show_terms(visit: Visit, draft: Draft, terms: list[Term]) -> None:
    t, rows = visit.t, {row.name: row for row in draft.sought}
    terms = [term for term in terms if term.type in rows]
    show("heading", title=t("terms"), hint=t("terms_hint"))
    with st.container(gap="xsmall"):
        # An added term keeps its place, so that a second click cannot land on the next one.
        for number, term in first_rows("terms", list(enumerate(terms)), t):
            row = rows[term.type]
            is_added = term.name in row.word_list
            with st.container(
                horizontal=True, vertical_alignment="center", wrap=False, key=f"row-term-{number}"
            ):
                show("owner/term", term=term, type=t(row.title))
                st.button(
                    t("term_added" if is_added else "add"),
                    disabled=is_added,
                    on_click=visit.editing(
                        partial(Draft.with_words, key=row.key, words=[term.name])
                    ),
                    key=f"term-{number}",
                )
