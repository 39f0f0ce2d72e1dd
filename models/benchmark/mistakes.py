"""The sentences that a model got wrong most often, for the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tinyrel.episodes import Episodes, Indexes
from tinyrel.instance import Instance

_MISTAKES_SHOWN = 20


@dataclass(frozen=True)
class Mistake:
    instance: Instance
    expected: str | None
    """None where the instance's class was not in the episode."""
    predicted: str | None
    """The commonest wrong answer. None stands for none of the above."""
    wrong: int
    asked: int

    @property
    def pieces(self) -> list[tuple[str, list[str]]]:
        """The text, cut at the mentions, with the roles that each piece is a part of."""
        text, spans = self.instance.text, self.instance.spans
        edges = {edge for span in spans.values() for edge in (span.start, span.end)}
        return [
            (text[start:end], [role for role, s in spans.items() if s.start <= start < s.end])
            for start, end in pairwise(sorted({0, *edges, len(text)}))
        ]


def commonest_mistakes(
    instances: Sequence[Instance], cells: Sequence[tuple[Episodes, Indexes]]
) -> list[Mistake]:
    """Over one fold's cells, each of which is given with the model's choices."""
    labels = [*cells[0][0].labels, None]
    rows = np.concatenate([cell.queries.ravel() for cell, _ in cells])
    true = np.concatenate([cell.label_numbers(cell.targets).ravel() for cell, _ in cells])
    chosen = np.concatenate([cell.label_numbers(choices).ravel() for cell, choices in cells])
    # One instance makes two questions: with its class in the episode, and without.
    questions = rows * len(labels) + true
    is_wrong = chosen != true
    failed, counts = np.unique(questions[is_wrong], return_counts=True)
    mistakes = []
    for question in failed[np.argsort(-counts, kind="stable")[:_MISTAKES_SHOWN]]:
        row, expected = divmod(question, len(labels))
        is_asked = questions == question
        answers = chosen[is_asked & is_wrong]
        commonest = labels[np.bincount(answers).argmax()]
        mistakes.append(
            Mistake(instances[row], labels[expected], commonest, len(answers), int(is_asked.sum()))
        )
    return mistakes
