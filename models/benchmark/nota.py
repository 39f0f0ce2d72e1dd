"""None of the above: a threshold on a query's best score, fitted on held-out training classes.

A model is surer of the classes that it was trained on than of new ones. So the threshold's classes
are kept out of training, and stand in for the test.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from torch import Tensor

from tinyrel.episodes import NONE_OF_THE_ABOVE, Episodes, Protocol, sample_episodes, seeded_rng
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.benchmark.evaluator import score_cells
from tinyrel.models.benchmark.folds import FEWEST_TRAINING_CLASSES, Fold, by_group, make_fold
from tinyrel.models.benchmark.tested import QUERIES, FoldTest, class_sizes, sampled_members
from tinyrel.models.config import Config
from tinyrel.models.methods.base import Method
from tinyrel.sources.statements import Statements, statements_of

_EPISODES = 200
# Two classes for an episode, and one for the queries that are in neither.
_FEWEST_CLASSES = 3
# Each further class or instance must be encoded and, with statements, judged.
_MOST_CLASSES = 12
_INSTANCES_BESIDES_THE_SHOTS = 15


@dataclass(frozen=True)
class HeldOut:
    instances: list[Instance]
    statements: Statements | None
    stand_ins: dict[Episodes, Episodes]
    """For each cell of the test, episodes of its shape on the held-out classes."""

    def thresholds(self, model: Method, cells: Sequence[Episodes]) -> dict[Episodes, float]:
        stand_ins = [self.stand_ins[cell] for cell in cells]
        scores = score_cells(model, self.instances, stand_ins, self.statements)
        return dict(zip(cells, map(best_threshold, scores, stand_ins), strict=True))


def needs_threshold(config: Config) -> bool:
    """Whether a threshold must answer none of the above for this method. Refuses one that can't."""
    method: Any = config.method.prototype or config.method.kind
    if method.answers_nota:
        return False
    if not method.scores_classes_alone:
        raise TinyrelError(
            f"{config.method.short_name} cannot answer none of the above: its scores only rank "
            "an episode's classes against each other. A method whose low score rules a class out "
            "declares `scores_classes_alone = True`"
        )
    return True


def hold_out(
    fold: Fold, cells: Sequence[Episodes], config: Config, protocol: Protocol
) -> tuple[Fold, HeldOut]:
    """The fold without some of its training classes, and those classes."""
    # Under `disjoint`, taking out these classes' relatives too would leave little to train on.
    protocol = "paper" if protocol == "paper" else "strict"
    ways, shots = max(cell.ways for cell in cells), max(cell.shots for cell in cells)
    held = _choose_classes(fold, ways, shots, config.seed)
    members = sampled_members(held, shots + _INSTANCES_BESIDES_THE_SHOTS, config.seed)
    instances = [held[row] for rows in members.values() for row in rows]
    stand_ins = {
        cell: sample_episodes(
            instances,
            ways=min(cell.ways, len(members) - 1),
            shots=cell.shots,
            queries=QUERIES,
            count=_EPISODES,
            protocol=protocol,
            seed=config.seed,
            nota=cell.nota,
        )
        for cell in cells
        if cell.nota
    }
    statements = None
    if config.statements:
        statements = statements_of(held, fold.training[0].schema, chinese=config.data.chinese)
    rest = make_fold(fold.name, held, fold.training, protocol)
    count = len(held) + rest.left_out.total()
    left_out = fold.left_out + Counter({"held out for the none-of-the-above threshold": count})
    smaller = replace(fold, training=rest.training, left_out=left_out)
    return smaller, HeldOut(instances, statements, stand_ins)


def _choose_classes(fold: Fold, ways: int, shots: int, seed: int) -> list[Instance]:
    """A quarter of the classes of the training group that has most, and more than `ways`."""
    original = fold.training[0]
    labelled = [instance for instance in original.instances if instance.label is not None]
    groups = list(by_group(replace(original, instances=labelled)).values())
    large = [_large_classes(group, shots + QUERIES) for group in groups]
    labels = max(large, key=len, default=[])
    if len(labels) < _FEWEST_CLASSES:
        raise TinyrelError(
            f"{fold.name}: the threshold for none of the above is fitted on training classes, and "
            f"needs {_FEWEST_CLASSES} of {shots + QUERIES} sentences in one group, but there are "
            f"{len(labels)}; give other classes with --train"
        )
    wanted = max(ways + 1, min(len(labels) // 4, _MOST_CLASSES))
    spare = max(_FEWEST_CLASSES, sum(map(len, large)) - FEWEST_TRAINING_CLASSES)
    order = seeded_rng(seed, "held out").permutation(len(labels))
    chosen = {labels[number] for number in order[: min(wanted, spare)]}
    return [instance for instance in groups[large.index(labels)] if instance.label in chosen]


def _large_classes(group: list[Instance], size: int) -> list[str]:
    sizes = class_sizes(FoldTest(group, sampled_members(group, None, 0)), "strict")
    return [label for label, found in sizes.items() if found >= size]


def best_threshold(scores: Tensor, episodes: Episodes) -> float:
    """The threshold at which the most queries are answered correctly. `scores` is [E, M, N]."""
    best, chosen = (each.numpy().ravel() for each in scores.float().nan_to_num().max(-1))
    targets = episodes.targets.ravel()
    values, ranks = np.unique(best.astype(float), return_inverse=True)
    # Turning a query down gains an answer if it is in no class, and loses one if it was right.
    gained = np.bincount(ranks[targets == NONE_OF_THE_ABOVE], minlength=len(values))
    lost = np.bincount(ranks[targets == chosen], minlength=len(values))
    gains = np.concatenate([[0], (gained - lost).cumsum()])
    cuts = np.concatenate([[values[0] - 1], (values[:-1] + values[1:]) / 2, [values[-1] + 1]])
    return float(cuts[gains.argmax()])
