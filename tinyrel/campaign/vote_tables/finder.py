"""Finding the item that an imported row means."""

from functools import cached_property, lru_cache
from typing import NamedTuple

from tinyrel.campaign.consensus import Offsets, identity_at, offsets_of, reversed_offsets
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables.rows import Reference
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance


class NoSuchItemError(TinyrelError):
    pass


class Found(NamedTuple):
    number: int
    id: str
    group: str
    gold: bool


class ItemFinder:
    """Finds an item by its id or by its text and mentions.

    Ids can be numbered anew from one campaign to the next, so a row's text outranks its id.
    """

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        # An item's votes are usually in neighbouring rows.
        self.find = lru_cache(maxsize=1024)(self._find)
        self.candidate = lru_cache(maxsize=1024)(self._candidate)

    def _candidate(self, number: int) -> Instance:
        return self._campaign.item(number).candidate

    def _find(self, row: Reference) -> Found:
        by_id = self._with_id(row.id)
        if not row.text:
            matches = by_id
        elif row.candidate_offsets:
            same = self._with_spans(row.text, row.candidate_offsets)
            matches = [item for item in by_id if item in same] or same
        else:
            same_text = [item for item in by_id if self.candidate(item.number).text == row.text]
            matches = same_text or self._with_mentions(row)
        if len(matches) != 1 and len(by_id) == 1 and self._is_retyped(by_id[0], row):
            matches = by_id
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise TinyrelError(f"it matches {len(matches)} candidates, not one")
        if by_id:
            raise NoSuchItemError(
                f"the id {row.id!r} belongs to another text or pair in this campaign, and no "
                "candidate has this row's"
            )
        if row.text:
            raise NoSuchItemError("it matches 0 candidates, not one, by its id or by its text")
        raise NoSuchItemError(f"no candidate in this campaign has the id {row.id!r}")

    def _with_id(self, name: str) -> list[Found]:
        return (
            self._select("key = ?", name)
            or self._select("key = (SELECT key FROM aliases WHERE alias = ?)", name)
            # The id that a reader gives to a candidate without one.
            or self._select("identity = ?", name)
        )

    def _with_spans(self, text: str, offsets: Offsets) -> list[Found]:
        return self._select("identity = ?", identity_at(text, offsets))

    def _with_mentions(self, row: Reference) -> list[Found]:
        """The items with the row's text and, if it gives them, its offsets or else its names."""
        if row.offsets:
            swapped = reversed_offsets(row.offsets)
            return self._with_spans(row.text, row.offsets) or self._with_spans(row.text, swapped)
        return [
            item
            for number in self._numbers_by_text.get(row.text.strip(), [])
            if not any(row.names) or row.names == _names(self.candidate(number))
            for item in self._select("id = ?", number)
        ]

    def _is_retyped(self, item: Found, row: Reference) -> bool:
        """Whether the row's text is the item's, but for added marks or changed punctuation."""
        candidate = self.candidate(item.number)
        if row.candidate_offsets not in (None, offsets_of(candidate)):
            return False
        if row.offsets and not row.candidate_offsets:
            # Mended offsets may have been counted in the changed text.
            given = offsets_of(candidate)
            if row.offsets not in (given, reversed_offsets(given)):
                return False
        rest = iter(row.text)
        # `in` consumes the iterator, so the letters must come in the same order.
        return all(letter in rest for letter in candidate.text if letter.isalnum())

    @cached_property
    def _numbers_by_text(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        query = "SELECT id, json_extract(CAST(record AS TEXT), '$.text') FROM items"
        for number, text in self._campaign.sql.execute(query):
            numbers.setdefault(text.strip(), []).append(number)
        return numbers

    def _select(self, condition: str, value: object) -> list[Found]:
        query = f"SELECT id, key, grp, state = 'gold' FROM items WHERE {condition}"
        return [Found(*row) for row in self._campaign.rows(query, value)]


def _names(candidate: Instance) -> tuple[str, ...]:
    return tuple(span.text for span in candidate.spans.values())
