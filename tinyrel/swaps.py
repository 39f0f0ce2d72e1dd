"""Finding relations whose head and tail were entered the wrong way round."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from tinyrel.instance import Instance, Span
from tinyrel.schema import Label, Schema

# Above this share of pairs seen in both orders, a label is taken to be symmetric.
_MOST_REVERSED = 0.2


def likely_swapped(instances: Sequence[Instance], schema: Schema | None) -> list[int]:
    """The indexes of relations whose names mostly play the opposite roles in other sentences.

    Between two entity types, a name's uses with any label count. Otherwise a name may well play
    both roles, so only the same two names under the same directed label count.
    """
    relations = {n: (i, i.head, i.tail) for n, i in enumerate(instances) if i.head and i.tail}
    type_pairs = {(h.type, t.type) for _, h, t in relations.values() if _differ_in_type(h, t)}
    typed: dict[str, dict[str | None, set[str]]] = defaultdict(lambda: defaultdict(set))
    ordered: dict[tuple[str | None, str, str], set[str]] = defaultdict(set)
    for instance, head, tail in relations.values():
        sentence = instance.sentence
        ordered[instance.label, head.text, tail.text].add(sentence)
        for span in (head, tail):
            if span.type:
                typed[span.text][span.type].add(sentence)
    pairs = Counter(label for label, _, _ in ordered)
    reversible = Counter(label for label, head, tail in ordered if (label, tail, head) in ordered)

    def leaning(span: Span, other: Span, sentence: str, is_head: bool) -> int:
        """How many more other sentences use this name as a mention like the other, than like it."""
        heads = {h for h, t in type_pairs if t == (other if is_head else span).type}
        tails = {(other if is_head else span).type}
        own, opposite = (heads, tails) if is_head else (tails, heads)
        return sum(
            (len(sentences) - (sentence in sentences)) * ((type in opposite) - (type in own))
            for type, sentences in typed[span.text].items()
        )

    def is_swapped(instance: Instance, head: Span, tail: Span) -> bool:
        label, sentence = instance.label, instance.sentence
        if _differ_in_type(head, tail):
            votes = [leaning(head, tail, sentence, True), leaning(tail, head, sentence, False)]
            return min(votes) >= 0 and sum(votes) >= 2
        if label is None or reversible[label] > max(_MOST_REVERSED * pairs[label], 2):
            return False
        known = (schema and schema.label(instance.group, label)) or Label(name=label)
        against = len(ordered.get((label, tail.text, head.text), ()))
        return known.directed and against > len(ordered[label, head.text, tail.text])

    return [index for index, relation in relations.items() if is_swapped(*relation)]


def _differ_in_type(head: Span, tail: Span) -> bool:
    return bool(head.type and tail.type and head.type != tail.type)
