"""Reading a table of votes, or a Label Studio export, into rows of one shape."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from tinyrel.campaign.consensus import Offsets, offsets_of
from tinyrel.campaign.people import folded
from tinyrel.errors import TinyrelError, input_error
from tinyrel.io.tables import read_table
from tinyrel.selection import CHOSEN_BY

RULING_COLUMNS = ("ruling_kind", "ruling", "ruling_offsets", "ruling_before")
SETTLED, REVIEWED = "settled", "reviewed"

_OPTIONAL_COLUMNS = (
    *("id", "text", "candidate_offsets", "note"),
    *("simulated", "past_limit", "state", "chosen_by", "full_share", *RULING_COLUMNS),
)
_UNKNOWN_CHOICE = "skipped: a value of chosen_by that tinyrel does not know"
_FLAGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


class Reference(NamedTuple):
    """What a row says about which candidate it means. It has an id, a text or both."""

    id: str
    text: str = ""
    candidate_offsets: Offsets | None = None
    offsets: Offsets | None = None
    """The vote's own mentions, which may be swapped or mended."""
    names: tuple[str, ...] = ()
    """The head and the tail, or the trigger."""


class RulingCells(NamedTuple):
    label: str
    offsets: Offsets | None
    review: bool
    before: str


class VoteRow(NamedTuple):
    """A vote or a skip. A row with no annotator holds only the ruling on an item without either."""

    place: int | str
    annotator: str
    reference: Reference
    label: str
    note: str = ""
    simulated: bool = False
    past_limit: bool = False
    """The vote arrived after the item had the most votes allowed, and decided nothing."""
    on_gold: bool = False
    chosen: str | None = None
    sampled: bool | None = None
    ruling: RulingCells | None = None


@cache
def offset_columns(roles: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{role}_{edge}" for role in roles for edge in ("start", "end"))


def read_vote_rows(path: Path, roles: tuple[str, ...], skipped: Counter[str]) -> Iterator[VoteRow]:
    """The file's rows. What holds no vote is counted in `skipped`, by reason."""
    if path.suffix.lower() == ".json":
        yield from _label_studio_rows(path, roles, skipped)
        return
    table = read_table(
        path,
        ("annotator", "label"),
        (*_OPTIONAL_COLUMNS, *roles, *offset_columns(roles)),
        aliases={"note": ["备注"]},
        verbatim=["text"],
    )
    for line, cells in table:
        try:
            yield _table_row(line, cells, roles, skipped)
        except TinyrelError as error:
            raise input_error(path, line, error) from None


def _table_row(
    line: int, cells: dict[str, str], roles: tuple[str, ...], skipped: Counter[str]
) -> VoteRow:
    ruling = _ruling(cells, roles) if cells["ruling_kind"] else None
    if ruling is None or cells["annotator"] or cells["label"]:
        for column in ("annotator", "label"):
            if not cells[column]:
                raise TinyrelError(f"the {column} is empty")
    text = cells["text"] if cells["text"].strip() else ""
    if not cells["id"] and not text:
        raise TinyrelError("the id is empty, or the table has no column 'id'")
    reference = Reference(
        cells["id"],
        text,
        _offsets(cells["candidate_offsets"].split(), roles),
        _offsets([cells[column] for column in offset_columns(roles)], roles),
        tuple(cells[role] for role in roles),
    )
    chosen = _keyword(cells["chosen_by"])
    if chosen and chosen not in CHOSEN_BY:
        skipped[_UNKNOWN_CHOICE] += 1
    return VoteRow(
        *(line, cells["annotator"], reference, cells["label"], cells["note"]),
        simulated=_FLAGS.get(_keyword(cells["simulated"]), False),
        past_limit=_FLAGS.get(_keyword(cells["past_limit"]), False),
        on_gold=_keyword(cells["state"]) == "gold",
        chosen=chosen if chosen in CHOSEN_BY else None,
        sampled=_FLAGS.get(_keyword(cells["full_share"])),
        ruling=ruling,
    )


@lru_cache(maxsize=64)
def _keyword(cell: str) -> str:
    """A cell that holds one of a few fixed words, however it was typed."""
    return folded(cell).rstrip(".。")


def _ruling(cells: dict[str, str], roles: tuple[str, ...]) -> RulingCells:
    kind, label, offsets, before = (cells[column] for column in RULING_COLUMNS)
    if _keyword(kind) not in (SETTLED, REVIEWED):
        raise TinyrelError(f"the ruling_kind is {kind!r}; use {SETTLED} or {REVIEWED}")
    return RulingCells(label, _offsets(offsets.split(), roles), _keyword(kind) == REVIEWED, before)


def _offsets(cells: Sequence[str], roles: tuple[str, ...]) -> Offsets | None:
    if not any(cells):
        return None
    # pandas writes whole numbers as 8.0 in a column that has empty cells.
    digits = [cell.removesuffix(".0") for cell in cells]
    are_numbers = all(cell.isdecimal() and len(cell) < 10 for cell in digits)
    if len(digits) != 2 * len(roles) or not are_numbers:
        wanted = "both" if "trigger" in roles else "all four"
        raise TinyrelError(f"give {wanted} offsets as whole numbers, or none")
    return tuple(map(int, digits))


def _label_studio_rows(
    path: Path, roles: tuple[str, ...], skipped: Counter[str]
) -> Iterator[VoteRow]:
    from tinyrel.formats.label_studio import read_votes

    notes: Counter[str] = Counter()
    for name, instance in read_votes(path, notes, events="trigger" in roles):
        place = f"{name}'s {'event' if instance.trigger else 'relation'} in {instance.text[:20]!r}"
        if instance.label is None:
            raise input_error(path, place, "it has no label")
        reference = Reference(instance.id, instance.text, offsets=offsets_of(instance))
        yield VoteRow(place, name, reference, instance.label)
    skipped.update(notes)
