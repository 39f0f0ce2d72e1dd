"""What the owner should do next."""

from typing import Literal

from tinyrel.campaign.people import everyone
from tinyrel.campaign.status import campaign_progress
from tinyrel.project.draft import draft_of, schema_of
from tinyrel.project.facts import FactCounts
from tinyrel.project.finding import Enrolled, Preview, fingerprint, search_of
from tinyrel.project.jobs import submit
from tinyrel.project.refusals import Refusal
from tinyrel.project.results import Published, revision_of
from tinyrel.project.store import Project
from tinyrel.project.tools import Offer
from tinyrel.project.uploads import text_size

NextStep = Literal[
    "add_text",
    "read",
    "choose_start",
    "finish_labels",
    "give_names",
    "preview",
    "find_more",
    "create",
    "extend",
    "invite",
    "label",
    "settle",
    "make_results",
    "update_results",
    "use_results",
]

_FEWEST_IN_A_GROUP = 10


def next_step(project: Project, offer: Offer) -> NextStep:
    size = text_size(project)
    if size.unread:
        return "read"
    if project.has_campaign:
        return _during_the_campaign(project, offer)
    if not size.characters:
        return "add_text"
    if draft_of(project) is None:
        return "choose_start"
    try:
        schema_of(project)
    except Refusal:
        return "finish_labels"
    if (inputs := current_inputs(project, offer)) is None:
        return "give_names"
    preview = project.outcome(Preview)
    if preview is None or preview.inputs != inputs:
        return "preview"
    # A sample may well miss the few candidates of a large text.
    return "find_more" if preview.is_whole and not preview.candidates else "create"


def submit_results(project: Project) -> None:
    """Queue the dataset, with the options that it was last published with, and the facts."""
    earlier = project.outcome(Published)
    options = earlier.model_dump(include={"license", "include_adjudicated"}) if earlier else {}
    submit(project, "dataset", **options)
    submit(project, "facts")


def current_inputs(project: Project, offer: Offer) -> str | None:
    """The fingerprint of what would be searched now. None if nothing could be."""
    try:
        search = search_of(project, offer)
    except Refusal:
        return None
    return fingerprint(project, search) if text_size(project).characters else None


def _during_the_campaign(project: Project, offer: Offer) -> NextStep:
    inputs, enrolled = current_inputs(project, offer), project.outcome(Enrolled)
    if inputs and (enrolled is None or enrolled.inputs != inputs):
        return "extend"
    results = [project.outcome(FactCounts), project.outcome(Published)]
    if any(results):
        revision = revision_of(project)
        is_fresh = all(result and result.revision == revision for result in results)
        return "use_results" if is_fresh else "update_results"
    with project.campaign() as campaign:
        progress = campaign_progress(campaign)
        has_team = any(person.has_link and not person.lead for person in everyone(campaign))
    if not has_team and not progress.accepted:
        return "invite"
    # Annotators get one group at a time, and a model needs examples of each.
    is_early = any(
        waiting and sum(progress.classes[group].values()) < _FEWEST_IN_A_GROUP
        for group, waiting in progress.open_by_group.items()
    )
    if progress.accepted and not is_early:
        return "make_results"
    return "settle" if progress.unresolved and not progress.open else "label"
