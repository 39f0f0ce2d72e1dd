"""Votes into and out of a campaign, and its history as a table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import orjson

from tinyrel.campaign.consensus import (
    REJECT,
    Answer,
    Offsets,
    answer_for,
    offsets_of,
    unknown_label,
)
from tinyrel.campaign.people import Person, add_person, everyone, find_person, folded
from tinyrel.campaign.store import Campaign, Item
from tinyrel.campaign.votes import IMPORTED, record, recount
from tinyrel.errors import TinyrelError, input_error
from tinyrel.instance import Instance
from tinyrel.io.tables import read_table, write_table
from tinyrel.runtime.progress import warn
from tinyrel.schema import Group

_OFFSET_COLUMNS = ("head_start", "head_end", "tail_start", "tail_end")
_REJECT_SPELLINGS = (REJECT, "剔除", "拒绝")
_UNCHANGED = (None,) * len(_OFFSET_COLUMNS)
_MARK_IMPORTED = (
    "UPDATE items SET chosen = 'import' "
    "WHERE id = ? AND NOT EXISTS (SELECT 1 FROM responses WHERE item = items.id)"
)


class _Vote(NamedTuple):
    place: int | str
    annotator: str
    id: str
    label: str
    offsets: Offsets | None
    note: str = ""


@dataclass(frozen=True)
class ImportReport:
    added: int
    replaced: int
    unchanged: int
    skipped: dict[str, int] = field(default_factory=dict)
    """How much of the file was passed over, by reason."""


def import_votes(
    campaign: Campaign, path: Path | str, *, add_annotators: bool = False, replace: bool = False
) -> ImportReport:
    """Add the votes in a table or a Label Studio export, all or none.

    A vote that the campaign already has changes nothing. An unknown annotator is refused unless
    `add_annotators`, and a vote that differs from that person's earlier one unless `replace`.
    """
    path = Path(path)
    is_json = path.suffix.lower() == ".json"
    skipped: Counter[str] = Counter()
    votes = list(_label_studio_votes(campaign, path, skipped) if is_json else _table_votes(path))
    spellings = {group.name: _spellings(group) for group in campaign.schema.groups}

    @cache
    def annotator(name: str) -> Person:
        if folded(name) in {folded(person.name) for person in everyone(campaign)}:
            return find_person(campaign, name)
        if add_annotators:
            return add_person(campaign, name)
        names = ", ".join(person.name for person in everyone(campaign) if not person.lead)
        raise TinyrelError(
            f"{name!r} is not among the annotators ({names}); mend the name, or add the person "
            "first (--add-annotators does so)"
        )

    @lru_cache(maxsize=16)
    def item_of(candidate_id: str) -> Item:
        return campaign.item(campaign.number_of(candidate_id))

    counts: Counter[str] = Counter()
    seen: dict[tuple[int, int], Answer] = {}
    changed = set()
    with campaign.writing():
        for vote in votes:
            try:
                person, item = annotator(vote.annotator), item_of(vote.id)
                if not (label := spellings[item.group.name].get(folded(vote.label))):
                    raise unknown_label(item.group, vote.label)
                answer = answer_for(item.candidate, item.group, label, vote.offsets)
                if seen.setdefault((item.number, person.id), answer) != answer:
                    raise TinyrelError(f"the file gives {person.name} two votes on {vote.id}")
                effect = _effect(campaign, person, item, answer, replace)
                if effect != "unchanged":
                    campaign.rows(_MARK_IMPORTED, item.number)
                    record(campaign, person, item.number, answer, vote.note, None, IMPORTED)
                    changed.add(item.number)
                counts[effect] += 1
            except TinyrelError as error:
                raise input_error(path, vote.place, f"{error}. No vote was imported") from None
        for number in sorted(changed):
            recount(campaign, number)
    return ImportReport(counts["added"], counts["replaced"], counts["unchanged"], dict(skipped))


def _effect(campaign: Campaign, person: Person, item: Item, answer: Answer, replace: bool) -> str:
    rows = campaign.rows("SELECT person, label, spans FROM votes WHERE item = ?", item.number)
    earlier = next((Answer(*row[1:]) for row in rows if row[0] == person.id), None)
    if earlier == answer:
        return "unchanged"
    if earlier and not replace:
        raise TinyrelError(
            f"{person.name} already has a different vote on {item.candidate.id} "
            f"({earlier.label}); --replace overwrites it"
        )
    most = campaign.schema.quorum.annotators
    if not earlier and len(rows) >= most and not campaign.is_gold(item.number):
        raise TinyrelError(f"{item.candidate.id} already has the most votes allowed, {most}")
    return "replaced" if earlier else "added"


def label_named(group: Group, text: str) -> str:
    """The label that someone meant by its name, one of its titles, or a word for reject."""
    if label := _spellings(group).get(folded(text)):
        return label
    raise unknown_label(group, text)


def _spellings(group: Group) -> dict[str, str]:
    """Each label by its name and, where that is unambiguous, by its titles."""
    titles = [(folded(t), x.name) for x in group.labels for t in {x.title.zh, x.title.en} if t]
    uses = Counter(title for title, _ in set(titles))
    return (
        {title: name for title, name in titles if uses[title] == 1}
        | dict.fromkeys(_REJECT_SPELLINGS, REJECT)
        | {folded(label.name): label.name for label in group.labels}
    )


def _table_votes(path: Path) -> Iterator[_Vote]:
    required = ("annotator", "id", "label")
    optional = (*_OFFSET_COLUMNS, "note")
    for line, row in read_table(path, required, optional, aliases={"note": ["备注"]}):
        for column in required:
            if not row[column]:
                raise input_error(path, line, f"the {column} is empty")
        offsets = None
        if any(cells := [row[column] for column in _OFFSET_COLUMNS]):
            if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
                raise input_error(path, line, "give all four offsets as whole numbers, or none")
            offsets = (int(cells[0]), int(cells[1]), int(cells[2]), int(cells[3]))
        yield _Vote(line, row["annotator"], row["id"], row["label"], offsets, row["note"])


def _label_studio_votes(campaign: Campaign, path: Path, notes: Counter[str]) -> Iterator[_Vote]:
    from tinyrel.formats.label_studio import read_votes

    pairs = list(read_votes(path, notes))
    for note, count in notes.items():
        warn(f"{path}: {count:,} {note}")
    texts = {instance.text for _, instance in pairs}
    by_text: dict[str, list[Instance]] = {}
    for row in campaign.sql.execute("SELECT id, record FROM items"):
        if (candidate := campaign.item_from(*row).candidate).text in texts:
            by_text.setdefault(candidate.text, []).append(candidate)
    for name, instance in pairs:
        place = f"{name}'s relation in {instance.text[:20]!r}"
        # A task that began in another tool has no id of ours, but has the same mentions.
        near = by_text.get(instance.text, [])
        matches = [c for c in near if c.id == instance.id] or [
            c for c in near if _extents(c) == _extents(instance)
        ]
        if len(matches) != 1:
            raise input_error(path, place, f"it matches {len(matches)} candidates, not one")
        if instance.label is None:
            raise input_error(path, place, "it has no label")
        yield _Vote(place, name, matches[0].id, instance.label, offsets_of(instance))


def _extents(instance: Instance) -> set[tuple[int, int]]:
    return {(span.start, span.end) for span in instance.spans.values()}


def export_votes(campaign: Campaign, path: Path | str) -> None:
    """Write every vote as a table that `import_votes` reads. Offsets mark swaps and mends."""
    columns = ("annotator", "id", "label", *_OFFSET_COLUMNS, "note", "seconds", "time", "group")
    rows = campaign.sql.execute(
        "SELECT name, key, votes.label, votes.spans, note, seconds, at, grp, state, chosen, "
        "json_extract(CAST(record AS TEXT), '$.text', '$.head.text', '$.tail.text') FROM votes "
        "JOIN people ON people.id = person JOIN items ON items.id = item ORDER BY votes.id"
    )
    write_table(
        Path(path),
        (*columns, "state", "chosen_by", "text", "head", "tail"),
        (
            (
                *(name, key, label, *(Answer(label, spans).offsets or _UNCHANGED)),
                *(note, seconds, _timestamp(at), group, state, chosen, *orjson.loads(texts)),
            )
            for name, key, label, spans, note, seconds, at, group, state, chosen, texts in rows
        ),
    )


def export_history(campaign: Campaign, path: Path | str) -> None:
    """Write every change ever made, oldest first."""
    rows = campaign.sql.execute(
        "SELECT at, name, action, key, detail FROM history "
        "LEFT JOIN people ON people.id = person LEFT JOIN items ON items.id = item "
        "ORDER BY history.id"
    )
    columns = ("time", "person", "action", "id", "detail")
    write_table(Path(path), columns, ((_timestamp(at), *rest) for at, *rest in rows))


def _timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
