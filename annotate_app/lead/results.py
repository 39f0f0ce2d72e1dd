"""A study's results, and what the lead can do with its answers."""

import streamlit as st

from tinyrel.annotate_app.lead.link import LeadLink
from tinyrel.annotate_app.lead.parts import show
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.study import Study
from tinyrel.campaign.study_answers import count_again, export_answers, leave_out, remove_model
from tinyrel.campaign.study_report import StudyReport, study_report


def show_results(study: Study, t: Translator) -> None:
    report, link = study_report(study), LeadLink(study)
    show("results", t=t, report=report)
    left, right = st.columns(2)
    with left.container(border=True):
        _show_leaving_out(link, report, t)
    with right:
        if report.models:
            with st.container(border=True):
                _show_removal(link, [model.name for model in report.models], t)
        answered = any(person.answers for person in report.participants)
        link.offer_download(t("download_answers"), "answers.csv", export_answers, ready=answered)
        if not answered:
            show("hint", text=t("no_answers"))


def _show_leaving_out(link: LeadLink[Study], report: StudyReport, t: Translator) -> None:
    statuses = {person.name: person.status for person in report.participants}
    name = st.selectbox(
        t("leave_someone_out"), statuses, index=None, placeholder=t("choose_person"), key="left out"
    )
    is_left_out = statuses.get(name or "") == "left out"
    with st.container(horizontal=True):
        st.button(
            t("leave_out"),
            disabled=not name or is_left_out,
            on_click=link.callback(lambda study, _: leave_out(study, name or "")),
        )
        st.button(
            t("count_again"),
            disabled=not is_left_out,
            on_click=link.callback(lambda study, _: count_again(study, name or "")),
        )
    show("hint", text=t("leave_out_hint"))


def _show_removal(link: LeadLink[Study], models: list[str], t: Translator) -> None:
    name = st.selectbox(
        t("remove_a_model"), models, index=None, placeholder=t("choose_model"), key="model"
    )
    st.button(
        t("remove"),
        disabled=not name,
        on_click=link.callback(lambda study, _: remove_model(study, name or "")),
    )
