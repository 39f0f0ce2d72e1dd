"""Event datasets in the layouts that they are usually passed around in. Arguments are ignored."""

from collections.abc import Callable, Iterator, Sequence

from tinyrel.formats.mentions import Tokens, checked, position, same_words, span_at
from tinyrel.formats.records import Found, Record, name_of, text_of
from tinyrel.instance import Instance, Span

_NO_EVENT = "skipped: no event is marked"


def layout_of(record: Record) -> Callable[[Record], Iterator[Found]] | None:
    return next((layout for keys, layout in _LAYOUTS if record.keys() >= keys), None)


def parse(record: Record) -> Iterator[Found]:
    layout = layout_of(record)
    if layout is None:
        raise ValueError(f"no known layout of events has the fields {', '.join(record)}")
    yield from list(layout(record)) or [_NO_EVENT]


def _event(text: str, span: Span, name: str | None, label: object, id: str = "") -> Iterator[Found]:
    if trigger := (yield from checked(text, span, name)):
        yield Instance(id=id, text=text, trigger=trigger, label=name_of(label))


def _in_document(
    sentences: Sequence[Sequence[str]], first: int, last: int, label: object
) -> Iterator[Found]:
    """An event whose first and last tokens are counted from the start of the document."""
    first, last = position(first), position(last)
    for sentence in sentences:
        if first < len(sentence):
            tokens = Tokens(sentence)
            return _event(tokens.text, tokens.span(first, last + 1), None, label)
        first, last = first - len(sentence), last - len(sentence)
    raise ValueError("a trigger lies past the end of the document")


def _rams_sentence(record: Record) -> Iterator[Found]:
    tokens, (first, last) = Tokens(record["token"]), map(position, record["trigger"])
    id = name_of(record.get("id")) or ""
    yield from _event(tokens.text, tokens.span(first, last + 1), None, record.get("label"), id)


def _rams_document(record: Record) -> Iterator[Found]:
    for first, last, types in record["evt_triggers"]:
        yield from _in_document(record["sentences"], first, last, types[0][0])


def _maven_sentence(record: Record) -> Iterator[Found]:
    tokens, (start, end) = Tokens(record["tokens"]), record["position"]
    name = " ".join(record["trigger"])
    yield from _event(tokens.text, tokens.span(start, end), name, record.get("label"))


def _maven_document(record: Record) -> Iterator[Found]:
    for event in record["events"]:
        for mention in event["mention"]:
            tokens = Tokens(record["content"][position(mention["sent_id"])]["tokens"])
            span = tokens.span(*mention["offset"])
            yield from _event(tokens.text, span, mention["trigger_word"], event["type"])


def _event_mentions(record: Record) -> Iterator[Found]:
    """JMEE's and ace2005-preprocessing's `golden-event-mentions`; OneIE's `event_mentions`."""
    tokens = Tokens(record["words"] if "words" in record else record["tokens"])
    for event in record.get("golden-event-mentions") or record.get("event_mentions") or []:
        trigger = event["trigger"]
        start, end, name = position(trigger["start"]), position(trigger["end"]), trigger["text"]
        # Versions of these scripts differ on whether the last token is included.
        if not same_words("".join(tokens.tokens[start:end]), name):
            end = min(end + 1, len(tokens.tokens))
        yield from _event(tokens.text, tokens.span(start, end), name, event["event_type"])


def _dygie(record: Record) -> Iterator[Found]:
    for events in record["events"]:
        for (token, label), *_ in events:
            yield from _in_document(record["sentences"], token, token, label)


def _omnievent(record: Record) -> Iterator[Found]:
    text = text_of(record)
    for event in record["events"]:
        for trigger in event["triggers"]:
            start, end = map(position, trigger["position"])
            span = span_at(text, start, end)
            yield from _event(text, span, trigger["trigger_word"], event["type"])


_LAYOUTS = (
    ({"token", "trigger"}, _rams_sentence),
    ({"sentences", "evt_triggers"}, _rams_document),
    ({"tokens", "trigger", "position"}, _maven_sentence),
    ({"content", "events"}, _maven_document),
    ({"golden-event-mentions"}, _event_mentions),
    ({"tokens", "event_mentions"}, _event_mentions),
    ({"sentences", "events"}, _dygie),
    ({"text", "events"}, _omnievent),
)
