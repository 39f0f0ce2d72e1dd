"""Checking a file of votes against a campaign, and importing all of it or none."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tinyrel.campaign.consensus import Answer, Offsets, answer_for, to_spans
from tinyrel.campaign.pending_import import (
    ItemChanges,
    NewResponse,
    Ruling,
    commit_import,
    only_import,
    pack,
)
from tinyrel.campaign.people import add_person, everyone, folded
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.team import most_votes
from tinyrel.campaign.vote_tables.finder import Found, ItemFinder, NoSuchItemError
from tinyrel.campaign.vote_tables.labels import label_named, skip_spellings
from tinyrel.campaign.vote_tables.rows import RulingCells, VoteRow, read_vote_rows
from tinyrel.campaign.votes import MAX_NOTE_LENGTH
from tinyrel.errors import TinyrelError, input_error
from tinyrel.runtime.progress import warn

_GOLD_ELSEWHERE = "skipped: an answer to a gold check that this campaign does not have"
_VOTED_SINCE = "skipped: a skip by someone who has a vote on that item"
_REPEATED_PAIR = "skipped: it clashes with an earlier row that has the same pair under another id"
_OTHER_NOTE = "skipped: another note on a vote that is already there"


@dataclass(frozen=True)
class ImportReport:
    """The first three count votes."""

    added: int
    replaced: int
    unchanged: int
    skipped: dict[str, int] = field(default_factory=dict)
    """How much of the file was passed over, by reason."""
    skips: int = 0
    """The annotators' skips that were added or replaced."""
    rulings: int = 0
    """The lead's rulings and reviews that were added or replaced."""


def import_votes(
    campaign: Campaign, path: Path | str, *, add_annotators: bool = False, replace: bool = False
) -> ImportReport:
    """Add the votes in a table or a Label Studio export, all or none. People can go on voting.

    A vote that the campaign already has changes nothing. An unknown annotator is refused unless
    `add_annotators`, and a vote or ruling that differs from the earlier one unless `replace`.
    """
    path = Path(path)
    with only_import(campaign):
        # Checking takes no lock. Votes that are cast meanwhile count as cast after the import.
        with campaign.reading():
            plan = _Plan(campaign, path, add_annotators, replace)
            for row in read_vote_rows(path, campaign.schema.roles, plan.skipped):
                plan.add(row)
        parts = pack(plan.take_changes())
        commit_import(campaign, parts, plan.enrol_people)
    for reason, count in plan.skipped.items():
        warn(f"{path}: {count:,} {reason}")
    counts = plan.counts
    return ImportReport(
        *(counts["added"], counts["replaced"], counts["unchanged"], dict(plan.skipped)),
        skips=counts["skips"],
        rulings=counts["rulings"],
    )


class _ClashError(TinyrelError):
    """A row does not fit in with the earlier ones on its item."""


class _Stored(NamedTuple):
    answer: Answer | None
    note: str
    at: float


@dataclass(slots=True)
class _ItemPlan:
    found: Found
    stored: dict[str, _Stored]
    """The campaign's responses, by annotator."""
    votes: int
    """How many votes count toward the most that the item may have."""
    chosen: str | None
    sampled: bool | None
    first_id: str
    """The id under which the file first names the item."""
    has_other_ids: bool = False
    in_file: dict[str, Answer | None] = field(default_factory=dict)
    responses: list[NewResponse] = field(default_factory=list)
    past_limit: list[NewResponse] = field(default_factory=list)
    """These must arrive last again, however the file is sorted."""
    ruling_in_file: Ruling | None = None
    new_ruling: Ruling | None = None
    replaces_ruling: bool = False


class _Plan:
    """What a file would change. Making the plan writes nothing."""

    def __init__(self, campaign: Campaign, path: Path, add_annotators: bool, replace: bool) -> None:
        self.counts: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self._campaign, self._path = campaign, path
        self._add_annotators, self._replace = add_annotators, replace
        self._most_votes = most_votes(campaign)
        self._finder = ItemFinder(campaign)
        self._items: dict[int, _ItemPlan] = {}
        self._people = {folded(person.name): person for person in everyone(campaign)}
        self._newcomers: dict[str, VoteRow] = {}
        """The first row of each, by folded name."""
        self._names: dict[str, str] = {}
        """Each person's name, by the ways in which the file writes it."""
        self._simulated: set[str] = set()
        self._plain_answer = cache(self._read_label)

    def add(self, row: VoteRow) -> None:
        try:
            self._add_to(self._item(row), row)
        except TinyrelError as error:
            if not (row.on_gold and isinstance(error, NoSuchItemError)):
                raise self._refusal(row, error) from None
            self.skipped[_GOLD_ELSEWHERE] += 1

    def _add_to(self, item: _ItemPlan, row: VoteRow) -> None:
        try:
            if row.annotator:
                self._add_response(item, row)
            if row.ruling:
                self._add_ruling(item, row.ruling)
        except _ClashError:
            # Where a source repeats a pair, people may have voted on each repeat. The file is
            # not at fault then, but here the pair is one item.
            if not item.has_other_ids:
                raise
            self.skipped[_REPEATED_PAIR] += 1

    def take_changes(self) -> list[ItemChanges]:
        """The plan forgets them, or the garbage collector would walk them with the lock held."""
        items, self._items = self._items, {}
        return [
            ItemChanges(
                *(number, item.found.group, item.chosen or "import", item.sampled),
                *(item.responses + item.past_limit, item.new_ruling, item.replaces_ruling),
            )
            for number, item in sorted(items.items())
            if item.responses or item.past_limit or item.new_ruling
        ]

    def enrol_people(self) -> None:
        """Add the newcomers, and mark those whom the file calls simulated. This does write."""
        for row in self._newcomers.values():
            try:
                add_person(self._campaign, row.annotator)
            except TinyrelError as error:
                raise self._refusal(row, error) from None
        for name in self._simulated:
            self._campaign.rows("UPDATE people SET simulated = 1 WHERE name = ?", name)

    def _refusal(self, row: VoteRow, error: TinyrelError) -> TinyrelError:
        return input_error(self._path, row.place, f"{error}. No vote was imported")

    def _item(self, row: VoteRow) -> _ItemPlan:
        found = self._finder.find(row.reference)
        # Nobody chooses a gold check, so its row says nothing of how a candidate was chosen.
        chosen, sampled = (None, None) if row.on_gold else (row.chosen, row.sampled)
        item = self._items.get(found.number)
        if item is None:
            stored = {
                name: _Stored(Answer.from_row(label, spans) if label else None, note, at)
                for name, label, spans, note, at in self._campaign.rows(
                    "SELECT name, label, spans, note, at FROM responses "
                    "JOIN people ON people.id = person WHERE item = ?",
                    found.number,
                )
            }
            votes = len([response for response in stored.values() if response.answer])
            item = _ItemPlan(found, stored, votes, chosen, sampled, row.reference.id)
            self._items[found.number] = item
        if row.reference.id != item.first_id:
            item.has_other_ids = True
        # Rows from different campaigns can disagree. Then claim nothing that flatters the data.
        if item.chosen != chosen:
            item.chosen = "model" if "model" in (item.chosen, chosen) else None
        if item.sampled != sampled:
            item.sampled = False
        return item

    def _annotator(self, row: VoteRow) -> str:
        """The name that the row's annotator has, or will have, in the campaign."""
        if person := self._people.get(folded(row.annotator)):
            if person.lead:
                raise TinyrelError(f"{person.name} sees everyone's votes, and so cannot vote")
            return person.name
        if self._add_annotators:
            return self._newcomers.setdefault(folded(row.annotator), row).annotator.strip()
        names = ", ".join(person.name for person in self._people.values() if not person.lead)
        raise TinyrelError(
            f"{row.annotator!r} is not among the annotators ({names}); mend the name, or add the "
            "person first (--add-annotators does so)"
        )

    def _read_label(self, group_name: str, written: str) -> Answer | None:
        group = self._campaign.schema.groups_by_name[group_name]
        if folded(written) in skip_spellings(group):
            return None
        return Answer(label_named(group, written))

    def _answer(self, found: Found, written: str, offsets: Offsets | None) -> Answer | None:
        """None for a skip."""
        answer = self._plain_answer(found.group, written)
        if answer is None or offsets is None:
            return answer
        group = self._campaign.schema.groups_by_name[found.group]
        return answer_for(
            self._finder.candidate(found.number), group, answer.label, to_spans(offsets)
        )

    def _add_response(self, item: _ItemPlan, row: VoteRow) -> None:
        if row.annotator not in self._names:
            self._names[row.annotator] = self._annotator(row)
        name = self._names[row.annotator]
        answer = self._answer(item.found, row.label, row.reference.offsets)
        if len(row.note) > MAX_NOTE_LENGTH:
            raise TinyrelError(f"a note may have at most {MAX_NOTE_LENGTH} characters")
        if row.simulated:
            self._simulated.add(name)
        if name in item.in_file:
            if item.in_file[name] != answer:
                raise _ClashError(f"the file gives {name} two votes on {item.found.id}")
            effect = "unchanged"
        else:
            item.in_file[name] = answer
            effect = self._effect(item, name, answer, row)
        if answer:
            self.counts[effect] += 1
        if effect == "unchanged":
            return
        if answer is None:
            self.counts["skips"] += 1
        earlier = item.stored.get(name)
        note = row.note or (earlier.note if earlier else "")
        label, spans = answer.to_row() if answer else (None, "")
        earlier_at = earlier.at if earlier else None
        responses = item.past_limit if row.past_limit else item.responses
        responses.append(NewResponse(name, label, spans, note, earlier_at))

    def _effect(self, item: _ItemPlan, name: str, answer: Answer | None, row: VoteRow) -> str:
        """Whether the response is added, replaces the person's earlier one, or changes nothing."""
        earlier = item.stored.get(name)
        if earlier and earlier.answer == answer:
            if row.note in ("", earlier.note.strip()):
                return "unchanged"
            if self._replace:
                return "replaced"
            self.skipped[_OTHER_NOTE] += 1
            return "unchanged"
        if earlier and earlier.answer:
            if answer is None:
                self.skipped[_VOTED_SINCE] += 1
                return "unchanged"
            if self._replace:
                return "replaced"
            raise TinyrelError(
                f"{name} already has a different vote on {item.found.id} "
                f"({earlier.answer.label}); --replace overwrites it"
            )
        if answer and not row.past_limit and not item.found.gold:
            most = self._most_votes
            if item.votes >= most:
                raise _ClashError(f"{item.found.id} already has the most votes allowed, {most}")
            item.votes += 1
        return "added"

    def _add_ruling(self, item: _ItemPlan, cells: RulingCells) -> None:
        found = item.found
        answer = self._answer(found, cells.label, cells.offsets)
        if answer is None or found.gold:
            raise TinyrelError(f"{found.id} cannot take the ruling {cells.label!r}")
        before = self._answer(found, cells.before, None) if cells.before else None
        ruling = Ruling(*answer.to_row(), cells.review, before.label if before else None)
        if item.ruling_in_file:
            if item.ruling_in_file != ruling:
                raise _ClashError(f"the file gives two rulings on {found.id}")
            return
        item.ruling_in_file = ruling
        query = "SELECT label, spans, review FROM rulings WHERE item = ?"
        earlier = self._campaign.rows(query, found.number)
        if earlier == [(*answer.to_row(), cells.review)]:
            return
        if earlier and not self._replace:
            raise TinyrelError(
                f"the lead already has a different ruling on {found.id} ({earlier[0][0]}); "
                "--replace overwrites it"
            )
        item.new_ruling, item.replaces_ruling = ruling, bool(earlier)
        self.counts["rulings"] += 1
