"""DocRED and Re-DocRED: a document's sentences, its entities' mentions, and facts about entities.

A fact does not say which mentions state it. One pair is chosen, with the sentences that it spans.
"""

from collections.abc import Iterator
from itertools import accumulate, chain, product

from tinyrel.formats.mentions import Tokens, gap, position
from tinyrel.formats.records import NO_RELATION, Found, Record, document_field, item_at, name_of
from tinyrel.instance import Instance
from tinyrel.text import Range


def parse(record: Record) -> Iterator[Found]:
    facts = record.get("labels") or []
    if isinstance(facts, dict):  # The copy on the Hugging Face Hub has a list for each key.
        columns = (facts[key] for key in ("head", "tail", "relation_id", "evidence"))
        facts = [
            {"h": head, "t": tail, "r": relation, "evidence": evidence}
            for head, tail, relation, evidence in zip(*columns, strict=True)
        ]
    if not facts:
        yield NO_RELATION
    for fact in facts:
        yield from _instance(record, fact)


def _instance(record: Record, fact: Record) -> Iterator[Found]:
    sentences, evidence = record["sents"], fact.get("evidence") or []
    tokens_before = [0, *accumulate(map(len, sentences))]

    def place(mention: Record) -> Range:
        """In tokens from the start of the document."""
        (start, end), number = map(position, mention["pos"]), mention["sent_id"]
        if not 0 <= start < end <= len(item_at(sentences, number)):
            raise ValueError(f"tokens {start} to {end - 1} are no part of sentence {number}")
        return tokens_before[number] + start, tokens_before[number] + end

    def rank(pair: tuple[Record, Record]) -> tuple[bool, int, int, int]:
        """Mentions that do not overlap come first, then those in the evidence, then the closest."""
        head, tail = pair
        outside_evidence = [mention for mention in pair if mention["sent_id"] not in evidence]
        distance = gap(place(head), place(tail))
        return distance < 0, len(outside_evidence), abs(head["sent_id"] - tail["sent_id"]), distance

    heads, tails = (item_at(record["vertexSet"], fact[role]) for role in "ht")
    if not heads or not tails:
        yield "skipped: an entity has no mention"
        return
    if len(heads) > 1 or len(tails) > 1:
        yield "guessed: an entity has several mentions; took the closest pair in the evidence"
    pair = min(product(heads, tails), key=rank)
    first, last = sorted(mention["sent_id"] for mention in pair)
    tokens = Tokens(list(chain(*sentences[first : last + 1])))
    spans = []
    for mention in pair:
        start, end = (at - tokens_before[first] for at in place(mention))
        if not "".join(tokens.tokens[start:end]).strip():
            yield "skipped: a mention is only white space"
            return
        spans.append(tokens.span(start, end, name_of(mention.get("type"))))
    yield Instance(
        text=tokens.text,
        head=spans[0],
        tail=spans[1],
        label=name_of(fact["r"]),
        extra=document_field(record.get("title")),
    )
