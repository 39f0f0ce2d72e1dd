"""The share of a dataset's gold pairs that `align` finds in its sentences."""

from tinyrel.crawlers.align import align
from tinyrel.crawlers.align.dictionary import Dictionaries
from tinyrel.crawlers.align.ranking import LAST_BELOW
from tinyrel.instance import Instance


def recall(gold: list[Instance], names: Dictionaries) -> dict[str, float]:
    """A pair counts only if its group and the offsets of both mentions are right."""
    texts = dict.fromkeys(instance.text for instance in gold)
    by_names: dict[tuple, list[Instance]] = {}
    for candidate in align(list(texts), names):
        by_names.setdefault(_names(candidate), []).append(candidate)

    scores, broken = [], 0
    for instance in gold:
        found = [c for c in by_names.get(_names(instance), []) if _marks_the_same(c, instance)]
        scores += [max(candidate.extra["score"] for candidate in found)] if found else []
        broken += any("broken" in candidate.extra for candidate in found)
    return {
        "among the candidates": len(scores) / len(gold),
        "before those ranked last": sum(score >= LAST_BELOW for score in scores) / len(gold),
        "flagged as broken": broken / len(gold),
    }


def gold_names(gold: list[Instance]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for instance in gold:
        for span in instance.spans.values():
            names.setdefault(span.type, []).append(span.text)
    return names


def _names(instance: Instance) -> tuple:
    return instance.group, *sorted(span.text for span in instance.spans.values())


def _marks_the_same(candidate: Instance, gold: Instance) -> bool:
    starts = sorted(span.start for span in candidate.spans.values())
    gold_starts = sorted(span.start for span in gold.spans.values())
    shift = gold_starts[0] - starts[0]
    return (
        shift >= 0
        and gold_starts[1] - starts[1] == shift
        and gold.text.startswith(candidate.text, shift)
    )
