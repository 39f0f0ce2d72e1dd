"""Starting a campaign, and adding candidates and gold checks to it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import orjson

from tinyrel.campaign.consensus import answer_for, mentions, offsets_of
from tinyrel.campaign.guide import Guide, load_guide
from tinyrel.campaign.people import LEAD, invite
from tinyrel.campaign.queue import starting_ranks
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.store import Campaign
from tinyrel.episodes import seeded_rng
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.schema import Group, Schema, default_schema


def create_campaign(
    folder: Path | str,
    candidates: Iterable[Instance],
    annotators: Iterable[str],
    *,
    schema: Schema | None = None,
    guide: Guide | None = None,
    settings: CampaignSettings | None = None,
) -> dict[str, str]:
    """Make a campaign folder. Returns the token of each person's link, the lead's first."""
    schema = schema or default_schema()
    with Campaign.creating(folder) as campaign:
        campaign.set_meta("schema", schema.model_dump())
        campaign.set_meta("settings", (settings or CampaignSettings()).model_dump())
        campaign.change_guide(guide or load_guide(None, schema))
        tokens = invite(campaign, [LEAD], lead=True) | invite(campaign, annotators)
        add_candidates(campaign, candidates)
    return tokens


def add_candidates(campaign: Campaign, instances: Iterable[Instance], *, gold: bool = False) -> int:
    """Add instances, all or none, and count the new ones. Those already present are passed over.

    A candidate's label is dropped. With `gold`, it is the right answer of a check that is mixed
    into everyone's work and is never part of the dataset.
    """
    given: dict[str, tuple[Instance, str | None]] = {}
    for instance in instances:
        group, candidate = _placed(instance, campaign.schema)
        if gold and instance.label is None:
            raise TinyrelError(f"{_describe(instance)} has no label, which a gold check needs")
        if candidate.id in given:
            raise TinyrelError(f"the id {candidate.id!r} is used twice")
        label = answer_for(candidate, group, instance.label or "").label if gold else None
        given[candidate.id] = (candidate, label)
    state, needed = ("gold", 0) if gold else ("open", campaign.schema.quorum.agree)
    with campaign.writing():
        new = [candidate for candidate, _ in given.values() if _is_new(campaign, candidate, gold)]
        rng = seeded_rng(campaign.value("SELECT count(*) FROM items"), "campaign")
        ranks = starting_ranks(new, rng)
        share = 0 if gold else campaign.settings.full_share
        drawn = rng.permutation(len(new)) < round(len(new) * share)
        campaign.sql.executemany(
            "INSERT INTO items (key, grp, rank, place, sampled, state, needed, label, record) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (c.id, c.group, rank, rank, sampled, state, needed, given[c.id][1], _record(c))
                for c, rank, sampled in zip(new, ranks, drawn.tolist(), strict=True)
            ),
        )
        if new:
            campaign.log("add gold" if gold else "add candidates", detail=str(len(new)))
    return len(new)


def _record(candidate: Instance) -> bytes:
    return orjson.dumps(candidate.to_dict())


def _is_new(campaign: Campaign, candidate: Instance, gold: bool) -> bool:
    number = campaign.value("SELECT id FROM items WHERE key = ?", candidate.id)
    if number is None:
        return True
    kept = campaign.item(number).candidate
    if (kept.text, offsets_of(kept)) != (candidate.text, offsets_of(candidate)):
        raise TinyrelError(
            f"the id {kept.id!r} already belongs to another candidate; give new ones new ids"
        )
    if gold and not campaign.is_gold(number):
        raise TinyrelError(f"{_describe(kept)} is being labelled, so it cannot be a gold check")
    return False


def _placed(instance: Instance, schema: Schema) -> tuple[Group, Instance]:
    """The instance's group, and the instance with that group's order and types and no label."""
    head, tail = mentions(instance)
    if instance.group is not None:
        group = schema.groups_by_name.get(instance.group)
    else:
        group = (
            schema.group_of_types(head.type, tail.type)
            or schema.group_of_types(tail.type, head.type)
            or schema.group_of_label(instance.label or "")
            or (schema.groups[0] if len(schema.groups) == 1 else None)
        )
    if group is None:
        found = f"the group {instance.group!r}" if instance.group else "no group"
        if head.type and tail.type:
            found += f" and the types {head.type} and {tail.type}"
        raise TinyrelError(
            f"{_describe(instance)} has {found}, but the schema's groups are "
            f"{', '.join(schema.groups_by_name)}; give each candidate one of these as its group, "
            "or use another schema (--schema)"
        )
    wanted = (group.name, group.head, group.tail, None)
    if (instance.group, head.type, tail.type, instance.label) == wanted:
        return group, instance
    if group.head != group.tail and (tail.type, head.type) == (group.head, group.tail):
        head, tail = tail, head
    if head.type not in {None, group.head} or tail.type not in {None, group.tail}:
        raise TinyrelError(
            f"{_describe(instance)} has the types {head.type} and {tail.type}, but "
            f"{group.name} pairs {group.head} with {group.tail}"
        )
    head, tail = replace(head, type=group.head), replace(tail, type=group.tail)
    return group, replace(instance, head=head, tail=tail, group=group.name, label=None)


def _describe(instance: Instance) -> str:
    return f"candidate {instance.id} ({instance.text[:20]}…)"
