"""Prodigy's JSON Lines from its `relations` interface, as `prodigy db-out` writes them."""

from collections.abc import Generator, Iterator

from tinyrel.formats.documents import Document
from tinyrel.formats.mentions import position, selected
from tinyrel.formats.records import NO_RELATION, Found, Record, item_at, name_of, text_of
from tinyrel.instance import Span


def parse(record: Record) -> Iterator[Found]:
    document = Document(text_of(record))
    answer = record.get("answer") or "accept"
    if answer not in ("accept", "reject", "ignore"):
        raise ValueError(f"the answer must be accept, reject or ignore, not {answer!r}")
    if answer != "accept":
        yield "skipped: the annotator rejected or ignored the task"
        return
    if not record.get("relations"):
        yield NO_RELATION
    for relation in record.get("relations") or []:
        head = yield from _span(record, relation, "head")
        tail = head and (yield from _span(record, relation, "child"))
        if head and tail:
            yield document.relation(head, tail, name_of(relation.get("label")))


def _span(record: Record, relation: Record, role: str) -> Generator[str, None, Span | None]:
    tokens = record.get("tokens") or []
    span = relation.get(f"{role}_span") or _span_of_token(record, relation[role])
    name = span.get("text")
    if tokens and "token_start" in span:
        words = tokens[span["token_start"] : span["token_end"] + 1]
        name = " ".join(word["text"] for word in words)
    start, end = position(span["start"]), position(span["end"])
    return (yield from selected(record["text"], start, end, name, name_of(span.get("label"))))


def _span_of_token(record: Record, number: int) -> Record:
    """A relation may give only a token's number: the entity that holds it, or else the token."""
    for span in record.get("spans") or []:
        if span["token_start"] <= number <= span["token_end"]:
            return dict(span)
    return dict(item_at(record["tokens"], number))
