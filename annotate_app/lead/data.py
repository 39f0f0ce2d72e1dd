"""Uploading candidates, gold checks and votes, and downloading the results."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from tinyrel.annotate_app.lead.parts import confirm, showing_errors
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.candidates import add_candidates
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import export_history, export_votes, import_votes
from tinyrel.errors import TinyrelError
from tinyrel.formats import write_instances
from tinyrel.sources import load_source

_UPLOADS = ("candidates", "gold", "votes")
_SUFFIXES = ("csv", "tsv", "xlsx", "jsonl", "json", "txt")


def show_data(campaign: Campaign, t: Translator) -> None:
    uploads, downloads = st.columns(2, gap="large")
    with uploads:
        _show_upload(campaign, t)
    with downloads:
        _show_downloads(campaign.folder, t)


def _show_upload(campaign: Campaign, t: Translator) -> None:
    st.subheader(t("upload"), anchor=False)
    kind = st.radio(
        t("upload"),
        _UPLOADS,
        format_func=lambda name: t(f"upload_{name}"),
        captions=[t(f"upload_{name}_hint") for name in _UPLOADS],
        label_visibility="collapsed",
    )
    file = st.file_uploader(t("upload"), type=_SUFFIXES, label_visibility="collapsed")
    add_annotators = kind == "votes" and st.checkbox(t("add_annotators"))
    replace = kind == "votes" and st.checkbox(t("replace_votes"))
    if not file or not st.button(t("add_file"), type="primary", key=file.file_id):
        return
    with showing_errors(t), TemporaryDirectory() as scratch, st.spinner(t("working")):
        path = Path(scratch) / Path(file.name).name
        path.write_bytes(file.getvalue())
        try:
            if kind == "votes":
                done = import_votes(campaign, path, add_annotators=add_annotators, replace=replace)
                added, known, notes = done.added + done.replaced, done.unchanged, []
            else:
                source = load_source(path, schema=campaign.schema)
                added = add_candidates(campaign, source.instances, gold=kind == "gold")
                known = len(source.instances) - added
                notes = [f"{reason}: {count}" for reason, count in source.notes.items()]
        except TinyrelError as error:
            raise TinyrelError(str(error).replace(scratch + os.sep, "")) from None
        confirm("\n".join([t("added", added=added, known=known), *notes]))


def _show_downloads(folder: Path, t: Translator) -> None:
    st.subheader(t("download"), anchor=False)
    adjudicated = st.checkbox(t("with_adjudicated"))

    def dataset(campaign: Campaign, path: Path) -> None:
        write_instances(export_dataset(campaign.folder, adjudicated).instances, path)

    files: dict[str, Callable[[Campaign, Path], None]] = {
        "dataset.jsonl": dataset,
        "dataset.csv": dataset,
        "votes.csv": export_votes,
        "history.csv": export_history,
        "campaign.sqlite": lambda campaign, path: campaign.back_up(path.parent),
    }
    for name, write in files.items():
        st.download_button(
            t(f"download_{name.replace('.', '_')}")
            + (t("adjudicated_too") if adjudicated and write is dataset else ""),
            partial(_contents, folder, name, write),
            file_name=name,
            on_click="ignore",
            width="stretch",
        )


def _contents(folder: Path, name: str, write: Callable[[Campaign, Path], None]) -> bytes:
    """Streamlit calls this on the click, after the page's own connection has closed."""
    with Campaign(folder) as campaign, TemporaryDirectory() as scratch:
        write(campaign, path := Path(scratch) / name)
        return path.read_bytes()
