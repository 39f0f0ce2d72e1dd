"""SpERT's JSON, as CoNLL04, SciERC and ADE come: tokens, entities, and relations between those."""

from collections.abc import Iterator

from tinyrel.formats.mentions import Tokens
from tinyrel.formats.records import NO_RELATION, Found, Record, document_field, item_at, name_of
from tinyrel.instance import Instance


def parse(record: Record) -> Iterator[Found]:
    tokens = Tokens(record["tokens"])
    if not record["relations"]:
        yield NO_RELATION
    for relation in record["relations"]:
        entities = (item_at(record["entities"], relation[role]) for role in ("head", "tail"))
        head, tail = (tokens.span(e["start"], e["end"], name_of(e.get("type"))) for e in entities)
        yield Instance(
            text=tokens.text,
            head=head,
            tail=tail,
            label=name_of(relation["type"]),
            extra=document_field(record.get("orig_id")),
        )
