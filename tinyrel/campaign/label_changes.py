"""Adding a label, or rewording one, while a campaign runs.

Votes name their label, so no label is ever renamed or removed. Earlier votes stand, unless the lead
chooses to ask again about the items that the change may affect.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import orjson

from tinyrel.campaign.queue import put_first
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import label_named
from tinyrel.campaign.votes import recount
from tinyrel.errors import TinyrelError
from tinyrel.schema import REJECT, Group, Label, Schema
from tinyrel.settings import validated

_WORDINGS = ("title", "explanation", "statement")
_CHANGES = "label changes"


@dataclass(frozen=True)
class LabelChange:
    """A change of one label, and what it means for the votes that were cast before it."""

    group: str
    label: str
    kind: Literal["added", "reworded"]
    fields: list[str]
    """Those of `title`, `explanation` and `statement` that were reworded."""
    earlier_votes: int
    """Cast in the group without the new label, or under the old wording."""
    among: list[str]
    """The labels whose items the change may affect."""
    affected_items: int
    """With a vote or a ruling for one of those labels, and not rejected."""
    affected_votes: int
    """On those items. Asking again withdraws them."""
    affected_accepted: dict[str, int]
    """How many of those items each label has accepted. Asking again reopens them."""
    gold_checks: int
    """With one of those labels. They never change by themselves, so the lead should reread them."""
    asked_again: bool
    date: str

    @property
    def is_seen_by_annotators(self) -> bool:
        """Only models read a statement."""
        return self.kind == "added" or self.fields != ["statement"]


def preview_label(
    campaign: Campaign,
    group: str | None,
    label: Label | Mapping[str, Any],
    *,
    among: Collection[str] | None = None,
) -> LabelChange:
    """What `set_label` would mean for earlier votes. Nothing is changed."""
    with campaign.reading():
        return _Revision(campaign, group, label).describe(among, ask_again=False)[0]


def set_label(
    campaign: Campaign,
    group: str | None,
    label: Label | Mapping[str, Any],
    *,
    ask_again: bool = False,
    among: Collection[str] | None = None,
) -> LabelChange:
    """Add a label to the end of a group, or reword the group's label of that name.

    In a rewording, the fields that are not given stay. `group` may be None where it is clear.

    `ask_again` withdraws the votes and rulings on the affected items, which then go to the front of
    the queue. The history keeps what was withdrawn. `among` names the labels whose items may be
    affected: by default all the group's for a new label, and its own for a reworded one.
    """
    with campaign.writing():
        revision = _Revision(campaign, group, label)
        change, affected = revision.describe(among, ask_again)
        campaign.store_schema(revision.schema)
        campaign.set_meta(_CHANGES, [*(campaign.meta(_CHANGES) or []), asdict(change)])
        detail = {
            "group": change.group,
            "before": revision.old and revision.old.model_dump(exclude_defaults=True),
            "after": revision.new.model_dump(exclude_defaults=True),
        }
        action = "reword label" if revision.old else "add label"
        campaign.log(action, detail=orjson.dumps(detail).decode())
        if ask_again:
            _ask_again(campaign, affected)
    return change


def label_changes(campaign: Campaign) -> list[LabelChange]:
    """Every change so far, oldest first."""
    return [LabelChange(**fields) for fields in campaign.meta(_CHANGES) or []]


def describe_change(change: LabelChange) -> str:
    """A change that has been made, for the dataset card."""
    if change.kind == "added":
        text = f"On {change.date}, the label {change.label} was added to {change.group}."
    else:
        what = " and ".join(change.fields)
        text = f"On {change.date}, the {what} of {change.label} in {change.group} changed."
    if not change.is_seen_by_annotators:
        return f"{text} Annotators do not see statements."
    how = "without it" if change.kind == "added" else "under the old wording"
    text += f" Votes cast in that group {how}: {change.earlier_votes:,}."
    if change.asked_again:
        return (
            f"{text} Of those, withdrawn: {change.affected_votes:,}. Items asked about again: "
            f"{change.affected_items:,}, those with a vote for {' or '.join(change.among)}."
        )
    return f"{text} They were kept." if change.earlier_votes else text


class _Revision:
    """A checked change of one label. Making it writes nothing."""

    def __init__(
        self, campaign: Campaign, group: str | None, label: Label | Mapping[str, Any]
    ) -> None:
        self._campaign = campaign
        schema, given = campaign.schema, validated(Label, label)
        self._group = group_for_label(schema, group, given.name)
        self.old = schema.label(self._group.name, given.name)
        if self.old:
            self.new = _reworded(self.old, given)
            labels = [self.new if one is self.old else one for one in self._group.labels]
        else:
            self.new = given.model_copy(update={"event": self._group.is_events})
            _refuse_lookalike(self._group, given.name)
            # At the end, so that the keys of the others stay where people's fingers know them.
            labels = [*self._group.labels, self.new]
        for title in filter(None, (given.title.zh.strip(), given.title.en.strip())):
            _refuse_lookalike(self._group, title, but=given.name)
        revised = self._group.model_dump() | {"labels": labels}
        groups = [revised if one is self._group else one for one in schema.groups]
        self.schema = schema.changed(groups=groups)

    def describe(
        self, among: Collection[str] | None, ask_again: bool
    ) -> tuple[LabelChange, list[int]]:
        """The change, and the numbers of the items that it may affect."""
        campaign, group = self._campaign, self._group.name
        fields = [
            name
            for name in _WORDINGS
            if self.old and getattr(self.old, name) != getattr(self.new, name)
        ]
        labels = self._labels_affected(among, fields)
        listed = orjson.dumps(labels).decode()
        affected = campaign.rows(
            "WITH named AS (SELECT value FROM json_each(?)) "
            "SELECT id, state, label, (SELECT count(*) FROM votes WHERE item = items.id) "
            "FROM items WHERE grp = ? AND state != 'gold' AND label IS NOT ? AND id IN ("
            "SELECT item FROM votes WHERE label IN named "
            "UNION SELECT item FROM rulings WHERE label IN named)",
            *(listed, group, REJECT),
        )
        change = LabelChange(
            group=group,
            label=self.new.name,
            kind="reworded" if self.old else "added",
            fields=fields,
            earlier_votes=campaign.value(
                "SELECT count(*) FROM items CROSS JOIN votes ON item = items.id "
                "WHERE grp = ? AND state != 'gold'",
                group,
            ),
            among=labels,
            affected_items=len(affected),
            affected_votes=sum(votes for *_, votes in affected),
            affected_accepted=dict(
                Counter(label for _, state, label, _ in affected if state == "accepted")
            ),
            gold_checks=campaign.value(
                "SELECT count(*) FROM items WHERE state = 'gold' AND grp = ? "
                "AND label IN (SELECT value FROM json_each(?))",
                *(group, listed),
            ),
            asked_again=ask_again and bool(affected),
            date=datetime.now(UTC).date().isoformat(),
        )
        return change, [number for number, *_ in affected]

    def _labels_affected(self, among: Collection[str] | None, fields: list[str]) -> list[str]:
        if among is not None:
            return list(dict.fromkeys(label_named(self._group, name) for name in among))
        if self.old is None:
            return [label.name for label in self._group.labels]
        return [] if fields == ["statement"] else [self.old.name]


def group_for_label(schema: Schema, group: str | None, label: str) -> Group:
    """The named group, or else the only one that has the label, or else the schema's only one."""
    if group is not None:
        found = schema.groups_by_name.get(group)
    elif len(schema.groups) == 1:
        found = schema.groups[0]
    else:
        found = schema.group_of_label(label)
    if found is None:
        raise TinyrelError(f"name the label's group, one of {', '.join(schema.groups_by_name)}")
    return found


def _reworded(old: Label, given: Label) -> Label:
    changes = {name: getattr(given, name) for name in given.model_fields_set}
    for name, value in changes.items():
        if name not in _WORDINGS and value != getattr(old, name):
            raise TinyrelError(
                f"{old.name} already exists, and only its title, explanation and statement can "
                f"change, not `{name}`"
            )
    new = old.model_copy(update=changes)
    if new == old:
        raise TinyrelError(f"{old.name} is already worded in that way")
    return new


def _refuse_lookalike(group: Group, name: str, but: str | None = None) -> None:
    """A table of votes may name a label by its title, or in another case."""
    if name != name.strip():
        raise TinyrelError(f"the name {name!r} starts or ends with white space")
    try:
        taken = label_named(group, name)
    except TinyrelError:
        return
    if taken != but:
        raise TinyrelError(f"in {group.name}, {name!r} already means {taken}; choose another name")


def _ask_again(campaign: Campaign, numbers: list[int]) -> None:
    put_first(campaign, numbers)
    for number in numbers:
        # A skip stays, with its note: its author can go back to it.
        campaign.rows("DELETE FROM responses WHERE item = ? AND label IS NOT NULL", number)
        campaign.rows("DELETE FROM rulings WHERE item = ?", number)
        campaign.log("ask again", item=number)
        recount(campaign, number)
    # An undo must not bring a withdrawn vote back.
    campaign.rows(
        "DELETE FROM replaced WHERE item IN (SELECT value FROM json_each(?))",
        orjson.dumps(numbers).decode(),
    )
