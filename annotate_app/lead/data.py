"""Uploading candidates, gold checks and votes, and downloading the results."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from tinyrel.annotate_app.lead.causes import file_error_in_words, note_in_words
from tinyrel.annotate_app.lead.link import LeadLink
from tinyrel.annotate_app.lead.parts import alert, choice_key, confirm, show
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.adjudication import has_settled_instances
from tinyrel.campaign.candidates import import_candidates
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.status import campaign_progress
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import export_history, export_votes, import_votes
from tinyrel.errors import TinyrelError
from tinyrel.formats import write_instances

_UPLOADS = ("candidates", "gold", "votes")
_SUFFIXES = ("csv", "tsv", "xlsx", "jsonl", "json", "txt")
_IDS_NAMED = 10


def show_data(campaign: Campaign, t: Translator) -> None:
    uploads, downloads = st.columns(2, gap="large")
    with uploads:
        _show_upload(campaign, t)
    with downloads:
        _show_downloads(campaign, t)


def _show_upload(campaign: Campaign, t: Translator) -> None:
    st.subheader(t("upload"), anchor=False)
    hints = {name: f"upload_{name}_hint" for name in _UPLOADS}
    if campaign.schema.is_events:
        hints["candidates"] = "upload_event_candidates_hint"
    kind = st.radio(
        t("upload"),
        _UPLOADS,
        format_func=lambda name: t(f"upload_{name}"),
        captions=[t(hint) for hint in hints.values()],
        label_visibility="collapsed",
        key=choice_key("upload"),
    )
    file = st.file_uploader(t("upload"), type=_SUFFIXES, label_visibility="collapsed", key="file")
    if kind == "votes":
        add_annotators = st.checkbox(t("add_annotators"), key="add annotators")
        replace = st.checkbox(t("replace_votes"), key="replace votes")
        upload = partial(_add_votes, add_annotators=add_annotators, replace=replace)
    else:
        upload = partial(_add_candidates, gold=kind == "gold")
    if not file or not st.button(t("add_file"), type="primary", key=file.file_id):
        return
    with TemporaryDirectory() as scratch, st.spinner(t("working")):
        path = Path(scratch) / Path(file.name).name
        path.write_bytes(file.getvalue())
        try:
            summary, notes = upload(campaign, path, t)
        except TinyrelError as error:
            alert(t("refused", cause=file_error_in_words(t, path, str(error))))
            return
    confirm(summary)
    if notes:
        alert("\n".join(note_in_words(t, note, count) for note, count in notes.items()))


def _add_votes(
    campaign: Campaign, path: Path, t: Translator, *, add_annotators: bool, replace: bool
) -> tuple[str, Mapping[str, int]]:
    done = import_votes(campaign, path, add_annotators=add_annotators, replace=replace)
    summary = t("added", added=done.added, known=done.unchanged)
    if done.replaced:
        summary += "\n" + t("overwritten", n=done.replaced)
    if done.skips or done.rulings:
        summary += "\n" + t("skips_and_rulings", skips=done.skips, rulings=done.rulings)
    return summary, done.skipped


def _add_candidates(
    campaign: Campaign, path: Path, t: Translator, *, gold: bool
) -> tuple[str, Mapping[str, int]]:
    done = import_candidates(campaign, path, gold=gold)
    summary = t("added", added=done.added, known=done.known)
    if done.corrected:
        ids = ", ".join(done.corrected[:_IDS_NAMED])
        if len(done.corrected) > _IDS_NAMED:
            ids += ", …"
        summary += "\n" + t("corrected", n=len(done.corrected), ids=ids)
    return summary, done.notes


def _show_downloads(campaign: Campaign, t: Translator) -> None:
    st.subheader(t("download"), anchor=False)
    adjudicated = st.checkbox(t("with_adjudicated"), key="with adjudicated")
    progress = campaign_progress(campaign)
    has_instances = progress.accepted > 0 or (adjudicated and has_settled_instances(campaign))

    def dataset(campaign: Campaign, path: Path) -> None:
        write_instances(export_dataset(campaign.folder, adjudicated).instances, path)

    def backup(campaign: Campaign, path: Path) -> None:
        campaign.back_up(path.parent)

    offer = LeadLink(campaign).offer_download
    for suffix in ("jsonl", "csv"):
        title = t(f"download_dataset_{suffix}") + (t("adjudicated_too") if adjudicated else "")
        offer(title, f"dataset.{suffix}", dataset, ready=has_instances)
    if not has_instances:
        show("hint", text=t("nothing_accepted"))
    offer(t("download_votes_csv"), "votes.csv", export_votes)
    if not progress.votes:
        show("hint", text=t("no_votes"))
    offer(t("download_history_csv"), "history.csv", export_history)
    offer(t("download_campaign_sqlite"), "campaign.sqlite", backup)
