"""The lead's read-only sections."""

from functools import partial

from tinyrel.annotate_app.lead.parts import label_title, pair_of_types, show
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.adjudication import latest_notes
from tinyrel.campaign.status import campaign_progress, campaign_status
from tinyrel.campaign.steering import latest_advice
from tinyrel.campaign.store import Campaign
from tinyrel.schema import Schema

_NOTES_SHOWN = 30


def show_progress(campaign: Campaign, t: Translator) -> None:
    steering = {"selection": campaign.settings.selection, "advice": latest_advice(campaign)}
    names = _names(campaign.schema, t)
    show("progress", t=t, status=campaign_progress(campaign), **steering, **names)


def show_quality(campaign: Campaign, t: Translator) -> None:
    status, notes = campaign_status(campaign), latest_notes(campaign, _NOTES_SHOWN)
    show("quality", t=t, status=status, notes=notes, **_names(campaign.schema, t))


def _names(schema: Schema, t: Translator) -> dict[str, object]:
    pairs = {name: pair_of_types(schema, t, name) for name in schema.groups_by_name}
    return {"pairs": pairs, "title": partial(label_title, schema, t)}
