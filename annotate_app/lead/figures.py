"""The lead's read-only sections."""

from functools import partial

from tinyrel.annotate_app.lead.parts import show
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.adjudication import latest_notes
from tinyrel.campaign.status import campaign_progress, campaign_status
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study
from tinyrel.campaign.study_report import study_report
from tinyrel.schema import Schema

_NOTES_SHOWN = 30


def show_progress(campaign: Campaign, t: Translator) -> None:
    show("progress", t=t, status=campaign_progress(campaign), **_names(campaign.schema, t))


def show_quality(campaign: Campaign, t: Translator) -> None:
    status, notes = campaign_status(campaign), latest_notes(campaign, _NOTES_SHOWN)
    show("quality", t=t, status=status, notes=notes, **_names(campaign.schema, t))


def show_results(study: Study, t: Translator) -> None:
    show("results", t=t, report=study_report(study))


def _names(schema: Schema, t: Translator) -> dict[str, object]:
    pairs = {
        group.name: " – ".join(t(schema.types[name]) or name for name in (group.head, group.tail))
        for group in schema.groups
    }
    return {"pairs": pairs, "title": partial(_label_title, schema, t)}


def _label_title(schema: Schema, t: Translator, group: str, name: str) -> str:
    label = schema.label(group, name)
    return (t(label.title) or name) if label else t("reject")
