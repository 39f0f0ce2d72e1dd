"""TACRED, TACREV and Re-TACRED: tokens, and the first and last token of a subject and an object."""

from collections.abc import Iterator

from tinyrel.formats.mentions import Tokens, position
from tinyrel.formats.records import Found, Record, document_field, name_of
from tinyrel.formats.semeval import directed
from tinyrel.instance import Instance

# The Penn Treebank's tokeniser spells brackets out.
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def parse(record: Record) -> Iterator[Found]:
    words = record["tokens"] if "tokens" in record else record["token"]
    tokens = Tokens([_BRACKETS.get(word.upper(), word) for word in words])
    head, tail = (
        tokens.span(
            record[f"{role}_start"],
            position(record[f"{role}_end"]) + 1,
            name_of(record.get(f"{role}_type")),
        )
        for role in ("subj", "obj")
    )
    instance = Instance(
        id=name_of(record.get("id")) or "",
        text=tokens.text,
        head=head,
        tail=tail,
        label=name_of(record.get("relation", record.get("label"))),
        extra=document_field(record.get("docid")),
    )
    # SemEval is often passed around in this layout too.
    yield from directed(instance)
