"""What the ending of a name says about its type."""

from collections import Counter
from collections.abc import Collection

from tinyrel.crawlers.align.dictionary import Dictionary
from tinyrel.text import has_chinese


class Endings:
    """How a dictionary's names of each type end: 炎 and -itis suggest a disease, 汤 a food."""

    def __init__(self, dictionary: Dictionary) -> None:
        sizes = Counter(kind for types in dictionary.types for kind in types)
        # A small type's names weigh more, so that 10,000 dishes do not drown 100 nutrients.
        self._weights = {kind: (max(sizes.values()) / size) ** 0.5 for kind, size in sizes.items()}
        self._counts = Counter(
            (ending, kind)
            for name, types in zip(dictionary.names, dictionary.types, strict=True)
            for ending in _endings(name)
            for kind in types
        )

    def fit(self, name: str, kind: str, listed_as: Collection[str] = ()) -> float:
        """The share of that type among the other names that end alike; 0.5 with no evidence."""
        share = 0.5
        for ending in _endings(name):
            votes = {}
            for other, weight in self._weights.items():
                names = self._counts[ending, other]
                # A name that is listed under a type does not vote for itself.
                votes[other] = weight * (names - 1 if other in listed_as else names)
            # The share by the shorter ending counts as two more votes.
            share = (votes[kind] + 2 * share) / (sum(votes.values()) + 2)
        return share


def _endings(name: str) -> tuple[str, ...]:
    """A short ending and a longer one."""
    short, long = (1, 2) if has_chinese(name[-1]) else (3, 5)
    return (name[-short:], name[-long:]) if len(name) > short else (name,)
