"""Finding relations whose head and tail were entered the wrong way round."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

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
    uses = _Uses(relations.values())

    def is_swapped(instance: Instance, head: Span, tail: Span) -> bool:
        if _differ_in_type(head, tail):
            return uses.types_say_swapped(head, tail, instance.sentence)
        if instance.label is None:
            return False
        label = (schema and schema.label(instance.group, instance.label)) or Label(
            name=instance.label
        )
        return label.directed and uses.order_says_swapped(instance.label, head, tail)

    return [index for index, relation in relations.items() if is_swapped(*relation)]


class _Uses:
    """The sentences in which each name has each type, and each pair of names each label."""

    def __init__(self, relations: Iterable[tuple[Instance, Span, Span]]) -> None:
        self._by_type: dict[str, dict[str | None, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._by_pair: dict[tuple[str | None, str, str], set[str]] = defaultdict(set)
        self._head_types: dict[str | None, set[str | None]] = defaultdict(set)
        """By a tail's type, the other types that its heads have."""
        for instance, head, tail in relations:
            sentence = instance.sentence
            self._by_pair[instance.label, head.text, tail.text].add(sentence)
            for span in (head, tail):
                if span.type:
                    self._by_type[span.text][span.type].add(sentence)
            if _differ_in_type(head, tail):
                self._head_types[tail.type].add(head.type)
        pairs = self._by_pair
        self._pair_counts = Counter(label for label, _, _ in pairs)
        self._reversed_counts = Counter(
            label for label, head, tail in pairs if (label, tail, head) in pairs
        )

    def types_say_swapped(self, head: Span, tail: Span, sentence: str) -> bool:
        """Neither name leans to its own role elsewhere, and together they lean to the other."""
        head_types, tail_types = self._head_types[tail.type], {tail.type}

        def lean_to_head(span: Span) -> int:
            as_head = self._other_sentences(span.text, head_types, sentence)
            return as_head - self._other_sentences(span.text, tail_types, sentence)

        against = [-lean_to_head(head), lean_to_head(tail)]
        return min(against) >= 0 and sum(against) >= 2

    def order_says_swapped(self, label: str, head: Span, tail: Span) -> bool:
        """More sentences have these names the other way round, under a label that has an order."""
        if self._reversed_counts[label] > max(_MOST_REVERSED * self._pair_counts[label], 2):
            return False
        against = self._by_pair.get((label, tail.text, head.text), ())
        return len(against) > len(self._by_pair[label, head.text, tail.text])

    def _other_sentences(self, name: str, types: set[str | None], sentence: str) -> int:
        """How many sentences, apart from this one, give the name one of these types."""
        count = 0
        for type, sentences in self._by_type[name].items():
            if type in types:
                count += len(sentences) - 1 if sentence in sentences else len(sentences)
        return count


def _differ_in_type(head: Span, tail: Span) -> bool:
    return bool(head.type and tail.type and head.type != tail.type)
