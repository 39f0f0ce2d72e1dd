"""What the owner's pages share: the open project, the check of the link, and stored fields."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import streamlit as st

from tinyrel.annotate_app.lead.causes import file_error_in_words
from tinyrel.annotate_app.lead.link import LeadLink
from tinyrel.annotate_app.lead.parts import alert
from tinyrel.annotate_app.owner.causes import in_words, own_cause
from tinyrel.annotate_app.words import Translator
from tinyrel.errors import TinyrelError
from tinyrel.project import Draft, Offer, Project, draft_of, save_draft, submit
from tinyrel.project.jobs import Job, JobKind, latest_jobs
from tinyrel.schema import Wording

Callback = Callable[[], None]


@dataclass
class Visit:
    """One run of an owner's page. Its `project` is closed by the time that a callback runs."""

    project: Project
    token: str
    offer: Offer
    t: Translator

    @cached_property
    def link(self) -> LeadLink[Project]:
        return LeadLink(self.project)

    @cached_property
    def jobs(self) -> dict[JobKind, Job]:
        return latest_jobs(self.project)

    def callback(self, action: Callable[[Project], object]) -> Callback:
        """Checks the link again, and does all of `action` or none."""
        return self.link.callback(lambda project, _: action(project))

    def submitting(self, kind: JobKind, **options: object) -> Callback:
        return self.callback(lambda project: submit(project, kind, **options))

    def editing(self, edit: Callable[[Draft], Draft]) -> Callback:
        """Edits the draft as it is stored by then, so that another tab's changes are kept."""
        return self.callback(lambda p: save_draft(p, edit(draft_of(p) or Draft())))

    def is_busy(self, kind: JobKind) -> bool:
        return kind in self.jobs and self.jobs[kind].state in ("queued", "running")

    def show_failure(self, kind: JobKind) -> None:
        """Say why the last job of this kind failed, if it did."""
        if kind in self.jobs and (failure := self.jobs[kind].failure):
            alert(self.t("job_failed", cause=self.in_words(failure)))

    def in_words(self, cause: TinyrelError | Wording) -> str:
        return in_words(self.t, cause)

    def about_file(self, name: str, message: str) -> str:
        return own_cause(self.t, message) or file_error_in_words(self.t, Path(name), message)


def stored_field(key: str, value: object, on_change: Callback) -> dict[str, Any]:
    """The arguments for a widget that shows a stored value, and saves every change at once."""
    # Setting a field wipes what is being typed into it, so it is done only if need be.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": on_change}
