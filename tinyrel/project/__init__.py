"""A project: one folder that goes from uploaded text to a dataset and a table of facts.

The browser's pages hold no rules, and call this package. Long work is queued with `submit`, and is
done by the server or by `run_jobs`.
"""

from tinyrel.project.draft import (
    STARTERS,
    Draft,
    LabelRow,
    TypeRow,
    blank_draft,
    draft_of,
    save_draft,
    schema_of,
    start_draft,
    starter,
)
from tinyrel.project.facts import FactCounts, ListedFact, ask_annotators, search_facts
from tinyrel.project.finding import Preview
from tinyrel.project.jobs import Job, active_jobs, cancel, submit
from tinyrel.project.links import create_project, replace_owner_link
from tinyrel.project.refusals import Refusal
from tinyrel.project.results import Benchmarked, Curve, Published
from tinyrel.project.steps import next_step
from tinyrel.project.store import Project
from tinyrel.project.tools import Offer, Tools, choose_encoder, choose_recogniser
from tinyrel.project.uploads import add_uploads, list_uploads, remove_upload
from tinyrel.project.work import run_jobs

__all__ = [
    "STARTERS",
    "Benchmarked",
    "Curve",
    "Draft",
    "FactCounts",
    "Job",
    "LabelRow",
    "ListedFact",
    "Offer",
    "Preview",
    "Project",
    "Published",
    "Refusal",
    "Tools",
    "TypeRow",
    "active_jobs",
    "add_uploads",
    "ask_annotators",
    "blank_draft",
    "cancel",
    "choose_encoder",
    "choose_recogniser",
    "create_project",
    "draft_of",
    "list_uploads",
    "next_step",
    "remove_upload",
    "replace_owner_link",
    "run_jobs",
    "save_draft",
    "schema_of",
    "search_facts",
    "start_draft",
    "starter",
    "submit",
]
