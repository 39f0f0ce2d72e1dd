"""A campaign's votes, and its history, as tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import orjson

from tinyrel.campaign.consensus import Answer, Spans, to_offsets
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables.labels import skip_spellings
from tinyrel.campaign.vote_tables.rows import REVIEWED, RULING_COLUMNS, SETTLED, offset_columns
from tinyrel.io.tables import write_table

_ITEM_FIELDS = "items.id, key, grp, state, chosen, sampled, record"
_RESPONSES = f"""
    SELECT name, simulated, responses.label, responses.spans, note, seconds, at, {_ITEM_FIELDS}
    FROM responses JOIN people ON people.id = person JOIN items ON items.id = item
    ORDER BY responses.id
"""
_RULINGS_ALONE = f"""
    SELECT NULL, 0, NULL, '', NULL, NULL, NULL, {_ITEM_FIELDS}
    FROM rulings CROSS JOIN items ON items.id = item
    WHERE NOT EXISTS (SELECT 1 FROM responses WHERE item = items.id) ORDER BY rulings.id
"""
_NO_RULING = (None,) * len(RULING_COLUMNS)


def export_votes(campaign: Campaign, path: Path | str) -> None:
    """Write every vote and skip, with how its item was chosen and settled, for `import_votes`.

    `head` and `tail`, or `trigger`, are as the vote has them. Offsets mark swaps and mends.
    """
    with campaign.reading():
        roles = campaign.schema.roles
        columns = (
            *("annotator", "id", "label", *offset_columns(roles), "note", "seconds", "time"),
            *("group", "state", "chosen_by", "text", *roles, "candidate_offsets", "full_share"),
            *("simulated", "past_limit", *RULING_COLUMNS),
        )
        write_table(Path(path), columns, _vote_rows(campaign))


def _vote_rows(campaign: Campaign) -> Iterator[Sequence[object]]:
    skip_word = {group.name: skip_spellings(group)[0] for group in campaign.schema.groups}
    rulings = {
        number: (REVIEWED if review else SETTLED, *cells)
        for number, review, *cells in campaign.rows(
            "SELECT item, review, label, spans, accepted_label FROM rulings"
        )
    }
    most, roles = campaign.schema.quorum.annotators, campaign.schema.roles
    no_offsets = (None,) * len(offset_columns(roles))
    votes_so_far: Counter[int] = Counter()
    for query in (_RESPONSES, _RULINGS_ALONE):
        for row in campaign.sql.execute(query):
            name, simulated, label, spans, note, seconds, at = row[:7]
            number, key, group, state, chosen, sampled, record = row[7:]
            past_limit = False
            if label:
                votes_so_far[number] += 1
                past_limit = votes_so_far[number] > most and state != "gold"
            elif name:
                label = skip_word[group]
            marked = Answer.from_row(label, spans).spans if spans else None
            offsets = to_offsets(marked) if marked else no_offsets
            yield (
                *(name, key, label, *offsets, note, seconds, _timestamp(at)),
                *(group, state, chosen, *_sentence_cells(record, roles, marked)),
                "yes" if sampled else "no",
                "yes" if simulated else None,
                "yes" if past_limit else None,
                *rulings.get(number, _NO_RULING),
            )


def _sentence_cells(record: bytes, roles: Sequence[str], marked: Spans | None) -> list[str]:
    """The text, the names at the vote's offsets, and the candidate's own offsets."""
    # Building an Instance for each row would double the time of a large export.
    fields = orjson.loads(record)
    text = fields["text"]
    given = " ".join([f"{fields[role]['start']} {fields[role]['end']}" for role in roles])
    names = [text[slice(*marked[role])] if marked else fields[role]["text"] for role in roles]
    return [text, *names, given]


def export_history(campaign: Campaign, path: Path | str) -> None:
    """Write every change ever made, oldest first."""
    columns = ("time", "person", "action", "id", "detail")
    with campaign.reading():
        rows = campaign.sql.execute(
            "SELECT at, name, action, key, detail FROM history "
            "LEFT JOIN people ON people.id = person LEFT JOIN items ON items.id = item "
            "ORDER BY history.id"
        )
        write_table(Path(path), columns, ((_timestamp(at), *rest) for at, *rest in rows))


def _timestamp(at: float | None) -> str | None:
    return None if at is None else datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
