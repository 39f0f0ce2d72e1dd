"""Step 5: the published dataset, the benchmark and the study."""

import shutil
from pathlib import Path

import streamlit as st

from tinyrel.annotate_app.lead.parts import choice_key, label_title, show
from tinyrel.annotate_app.owner.making import show_making
from tinyrel.annotate_app.owner.team import here
from tinyrel.annotate_app.owner.visit import Visit
from tinyrel.project import Benchmarked, Project, Published, schema_of, submit
from tinyrel.project.results import revision_of, zip_dataset

_NO_LICENCE = "unknown"
_LICENCES = (_NO_LICENCE, "cc-by-4.0", "cc-by-sa-4.0", "cc-by-nc-4.0", "cc0-1.0")
_REPORT = "report.html"


def show_dataset(visit: Visit) -> None:
    project, t = visit.project, visit.t
    published = project.outcome(Published)
    form, result = st.columns(2, gap="large")
    with form:
        show("heading", title=t("dataset_title"), hint=t("dataset_hint"))
        earlier = published.license if published else None
        st.selectbox(
            t("licence"),
            _LICENCES,
            index=_LICENCES.index(earlier) if earlier in _LICENCES else 0,
            format_func=lambda name: t(f"licence {name}"),
            key=choice_key("licence"),
        )
        with_rulings = bool(published and published.include_adjudicated)
        st.checkbox(t("with_adjudicated"), with_rulings, key="publish rulings")
        st.button(
            t("publish_again" if published else "publish"),
            type="secondary" if published else "primary",
            on_click=visit.callback(_publish),
            disabled=visit.is_busy("dataset"),
        )
        visit.show_failure("dataset")
    if published is None:
        return
    with result:
        hint = t("published_hint")
        if published.revision != revision_of(project):
            hint = f"{hint} {t('out_of_date')}"
        show("heading", title=t("published", n=published.instances), hint=hint)
        is_ready = not visit.is_busy("dataset")
        visit.link.offer_download(t("download_zip"), "dataset.zip", zip_dataset, ready=is_ready)
        st.code(f"datasets.load_dataset({project.name!r})", language=None)


def _publish(project: Project) -> None:
    licence = st.session_state[choice_key("licence")]
    submit(
        project,
        "dataset",
        license=licence,
        include_adjudicated=st.session_state["publish rulings"],
    )


def show_benchmark(visit: Visit) -> None:
    project, t = visit.project, visit.t
    done = project.outcome(Benchmarked)
    show_making(visit, "benchmark", done, t("benchmark_title"), t("benchmark_hint"))
    report = project.benchmark_folder / _REPORT
    if done is None or not report.is_file():
        return
    schema = schema_of(project)
    left_out = [(group, label_title(schema, t, group, name)) for group, name in done.left_out]
    show("owner/benchmark", t=t, schema=schema, cells=done.cells, left_out=left_out)
    with st.expander(t("full_report")):
        # The report escapes users' text, and has no script.
        st.iframe(report, height=640)
    with st.container(width=320):
        visit.link.offer_download(t("download_report"), _REPORT, _copy_report)


def _copy_report(project: Project, out: Path) -> None:
    shutil.copyfile(project.benchmark_folder / _REPORT, out)


def show_study(visit: Visit) -> None:
    t = visit.t
    if not visit.project.has_study:
        show_making(visit, "study", None, t("study_title"), t("study_hint"))
        return
    show("heading", title=t("study_title"), hint=t("study_ready"))
    visit.show_failure("study")
    page = f"{here(visit.token)}&view=study&lang={t.language}"
    with st.container(horizontal=True):
        st.link_button(t("invite_participants"), f"{page}&section=people", type="primary")
        st.link_button(t("study_results"), page)
        st.button(
            t("score_study"), on_click=visit.submitting("study"), disabled=visit.is_busy("study")
        )
