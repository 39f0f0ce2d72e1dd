"""Starting a campaign, and adding candidates and gold checks to it.

An item is its text and mentions, whatever its id. It enters a campaign once, as a candidate or as a
gold check, and every id under which it was given names it from then on.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from tinyrel.campaign.consensus import fields_for, spans_of
from tinyrel.campaign.gold import change_gold
from tinyrel.campaign.guide import Guide, load_guide
from tinyrel.campaign.items import (
    StoredItem,
    StoredItems,
    add_aliases,
    insert_items,
    remove_items,
    turned_identity,
)
from tinyrel.campaign.people import LEAD, invite
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.store import FOLLOWS_TEAM, Campaign
from tinyrel.campaign.team import quorum_for
from tinyrel.campaign.vote_tables import label_named
from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats import read_with_places
from tinyrel.formats.records import no_instances, worth_reporting
from tinyrel.instance import Instance, Span
from tinyrel.runtime.collector import collector_paused
from tinyrel.runtime.progress import warn
from tinyrel.schema import Group, Schema, default_schema
from tinyrel.sources import Data, as_instances, load_source


@dataclass
class Additions:
    """What became of the rows that were given to a campaign."""

    added: int = 0
    known: int = 0
    """Already in the campaign, or given twice."""
    corrected: list[str] = field(default_factory=list)
    """The ids of the gold checks that got another answer, and of the items that changed group."""
    notes: Counter[str] = field(default_factory=Counter)
    """Rows that were skipped or guessed at, by reason."""


class _RowError(TinyrelError):
    """A fault in one instance, which `import_candidates` can trace to its place in the file."""

    def __init__(self, instance: Instance, cause: object) -> None:
        self.id = instance.id
        super().__init__(f"{instance.id} ({instance.text[:20]}…): {cause}")


def create_campaign(
    folder: Path | str,
    candidates: Data,
    annotators: Iterable[str],
    *,
    schema: Schema | None = None,
    guide: Guide | None = None,
    settings: CampaignSettings | None = None,
) -> dict[str, str]:
    """Make a campaign folder. Returns the token of each person's link, the lead's first.

    Unless the schema sets a quorum, it is a majority of the annotators, up to 3 of 5.
    """
    schema, annotators = schema or default_schema(), list(annotators)
    with Campaign.creating(folder) as campaign:
        if not schema.sets_quorum:
            campaign.set_meta(FOLLOWS_TEAM, True)
            schema = schema.changed(quorum=quorum_for(len(annotators)))
        campaign.store_schema(schema)
        campaign.set_meta("settings", (settings or CampaignSettings()).model_dump())
        campaign.change_guide(guide or load_guide(None, schema))
        tokens = invite(campaign, [LEAD], lead=True) | invite(campaign, annotators)
        if isinstance(candidates, str | Path):
            import_candidates(campaign, candidates)
        else:
            add_candidates(campaign, candidates)
    return tokens


def add_candidates(campaign: Campaign, instances: Data, *, gold: bool = False) -> int:
    """Add instances, dicts, a frame or a Dataset, all or none, and count the new items.

    A candidate's label is dropped. With `gold`, it is the right answer of a check that is mixed
    into everyone's work and is never part of the dataset.

    An item that the campaign already has is passed over. But a gold check takes its new answer,
    and an item on which nobody has voted takes its new group.
    """
    return _add(campaign, as_instances(instances), gold, Counter()).added


def import_candidates(campaign: Campaign, source: str | Path, *, gold: bool = False) -> Additions:
    """As `add_candidates`, for a SOURCE. An error names the line, and the result says more."""
    notes: Counter[str] = Counter()
    if not Path(source).is_file():
        return _add(campaign, load_source(source).instances, gold, notes)
    # `load_source` would fit the labels to a schema, though here they are titles or are dropped.
    with collector_paused():
        rows = list(read_with_places(Path(source), notes))
    if not rows:
        raise no_instances(source, notes)
    try:
        return _add(campaign, [instance for _, instance in rows], gold, notes)
    except _RowError as error:
        place = next(place for place, instance in rows if instance.id == error.id)
        raise input_error(source, place, error) from None


@collector_paused()
def _add(
    campaign: Campaign, instances: Iterable[Instance], gold: bool, notes: Counter[str]
) -> Additions:
    schema = campaign.schema
    placed = [placed_candidate(instance, schema, gold) for instance in instances]
    with campaign.writing():
        additions = _Merge(campaign, placed, gold).run()
    additions.notes.update(worth_reporting(notes))
    if additions.corrected:
        warn(f"Corrected {len(additions.corrected):,}: {', '.join(additions.corrected[:10])}")
    for note, count in additions.notes.items():
        warn(f"{count:,} {note}")
    return additions


def placed_candidate(instance: Instance, schema: Schema, gold: bool = False) -> Instance:
    """The instance with its group, and that group's order and types. Only gold keeps its label."""
    try:
        schema.check_kind(instance)
    except ValueError as error:
        raise _RowError(instance, error) from None
    group = schema.group_of(instance)
    if group is None:
        raise _RowError(instance, _no_group(instance, schema))
    spans: dict[str, Any] = _typed_spans(instance, group)
    label = _gold_label(instance, group) if gold else None
    if (instance.group, instance.label, instance.spans) == (group.name, label, spans):
        return instance
    extra = fields_for(instance, spans)
    return replace(instance, group=group.name, label=label, extra=extra, **spans)


def _typed_spans(instance: Instance, group: Group) -> dict[str, Span]:
    """The spans by role, in the group's order and with its types. A trigger has no type."""
    head, tail = instance.head, instance.tail
    if head is None or tail is None:
        return {role: _with_type(span, None) for role, span in instance.spans.items()}
    if not group.takes(head.type, tail.type):
        if not group.takes(tail.type, head.type):
            raise _RowError(
                instance,
                f"it has the types {head.type} and {tail.type}, but {group.name} pairs "
                f"{group.head} with {group.tail}",
            )
        head, tail = tail, head
    return {"head": _with_type(head, group.head), "tail": _with_type(tail, group.tail)}


def _with_type(span: Span, type: str | None) -> Span:
    return span if span.type == type else replace(span, type=type)


def _gold_label(instance: Instance, group: Group) -> str:
    if instance.label is None:
        raise _RowError(instance, "it has no label, which a gold check needs")
    try:
        return label_named(group, instance.label)
    except TinyrelError as error:
        raise _RowError(instance, error) from None


def _no_group(instance: Instance, schema: Schema) -> str:
    found = f"the group {instance.group!r}" if instance.group else "no group"
    types = [span.type for span in instance.spans.values() if span.type]
    if len(types) == 2:
        found += f" and the types {' and '.join(types)}"
    return (
        f"it has {found}, but the schema's groups are {', '.join(schema.groups_by_name)}; give "
        "each candidate one of these as its group, or create the campaign with another schema"
    )


class _Given(NamedTuple):
    """A placed instance. Its identities are worked out once, since hashing is slow."""

    instance: Instance
    identity: str
    turned: str | None
    """The identity with head and tail exchanged. None if no gold check could match it."""


class _Merge:
    """Sorts placed instances into new, known and corrected items, in the caller's transaction."""

    def __init__(self, campaign: Campaign, instances: list[Instance], gold: bool) -> None:
        self._campaign, self._gold = campaign, gold
        # Annotators can turn a pair round, so a gold check matches its pair in either order.
        any_gold = gold or campaign.value("SELECT 1 FROM items WHERE state = 'gold' LIMIT 1")
        self._given = [
            _Given(instance, instance.identity, turned_identity(instance) if any_gold else None)
            for instance in instances
        ]
        identities = [given.identity for given in self._given]
        identities += [given.turned for given in self._given if given.turned]
        self._stored = StoredItems(campaign, [instance.id for instance in instances], identities)
        self._additions = Additions()
        self._to_insert: dict[str, Instance] = {}
        self._to_remove: list[int] = []
        self._aliases: dict[str, str] = {}

    def run(self) -> Additions:
        # By identity: the item's own id, and the first instance that was given for it.
        firsts: dict[str | None, tuple[str, Instance]] = {}
        ids: set[str] = set()
        for given in self._given:
            instance, identity, turned = given
            if instance.id in ids and instance.id not in (identity, turned_identity(instance)):
                raise _RowError(instance, f"the id {instance.id!r} is used twice")
            ids.add(instance.id)
            stored = self._stored_twin(given)
            if identity in firsts or (self._gold and turned in firsts):
                own_id, first = firsts.get(identity) or firsts[turned]
                self._repeat(instance, first)
            else:
                own_id = stored.id if stored else instance.id
                firsts[identity] = (own_id, instance)
                if stored:
                    self._meet(instance, stored)
                else:
                    self._to_insert[identity] = instance
                    self._additions.added += 1
            if instance.id != own_id and instance.id not in self._stored.by_id:
                self._aliases[instance.id] = own_id
        self._write()
        return self._additions

    def _stored_twin(self, given: _Given) -> StoredItem | None:
        instance, identity, turned = given
        if stored := self._stored.by_id.get(instance.id):
            if stored.identity != identity and stored.identity != turned_identity(instance):
                cause = "the id already belongs to another candidate; give new ones new ids"
                raise _RowError(instance, cause)
            return stored
        twins = self._stored.with_identity(identity) + [
            item for item in self._stored.with_identity(turned) if self._gold or item.gold
        ]
        if not twins:
            return None
        # An older campaign may hold the pair several times. Take the copy that fits best.
        return max(twins, key=lambda item: (item.gold == self._gold, item.group == instance.group))

    def _repeat(self, instance: Instance, first: Instance) -> None:
        """The instance is a second row for one item. The first row counts."""
        if self._gold and (instance.group, instance.label) != (first.group, first.label):
            raise _RowError(instance, f"it repeats the gold check {first.id} with another answer")
        self._additions.known += 1
        self._additions.notes["skipped: the same sentence and mentions as an earlier row"] += 1

    def _meet(self, instance: Instance, stored: StoredItem) -> None:
        """The instance is an item that the campaign already has."""
        if self._gold and not stored.gold:
            cause = f"it is being labelled as {stored.id}, so it cannot be a gold check"
            raise _RowError(instance, cause)
        if stored.gold and not self._gold:
            self._additions.known += 1
            self._additions.notes["skipped: a gold check, which cannot be a candidate too"] += 1
        elif instance.group != stored.group:
            self._regroup(instance, stored)
            self._additions.corrected.append(stored.id)
        elif instance.label and change_gold(
            self._campaign, stored.number, instance.label, spans_of(instance)
        ):
            self._additions.corrected.append(stored.id)
        else:
            self._additions.known += 1

    def _regroup(self, instance: Instance, stored: StoredItem) -> None:
        """Browsers and models know an item's group by its number, so it gets a new number."""
        answered = "SELECT 1 FROM votes WHERE item = ?1 UNION SELECT 1 FROM rulings WHERE item = ?1"
        if self._campaign.value(answered, stored.number):
            raise _RowError(
                instance,
                f"it already has votes in the group {stored.group}, so it cannot move to "
                f"{instance.group}",
            )
        detail = f"{stored.group} to {instance.group}"
        self._campaign.log("change group", item=stored.number, detail=detail)
        self._to_remove.append(stored.number)
        self._to_insert[instance.identity] = replace(instance, id=stored.id)

    def _write(self) -> None:
        remove_items(self._campaign, self._to_remove)
        insert_items(self._campaign, self._to_insert, self._gold)
        add_aliases(self._campaign, self._aliases)
        if added := self._additions.added:
            self._campaign.log("add gold" if self._gold else "add candidates", detail=str(added))
