"""The one evaluator: encode each instance once, then score episodes as index operations."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from tinyrel.episodes import NONE_OF_THE_ABOVE, Episodes, Indexes
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.common.devices import seeded
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.methods.base import EpisodeBatch, Method, StatedTest
from tinyrel.runtime.progress import tracked
from tinyrel.sources.statements import Statements

_MORE_EPISODES_ON_A_GPU = 16


def predict_cells(
    model: Method,
    instances: Sequence[Instance],
    cells: Sequence[Episodes],
    statements: Statements | None = None,
) -> list[Indexes]:
    """`predict` for several sets of episodes on the same instances and labels."""
    scores = score_cells(model, instances, cells, statements)
    return [choices(each, episodes.ways) for each, episodes in zip(scores, cells, strict=True)]


def predict(model: Method, encoded: Inputs, episodes: Episodes) -> Indexes:
    """[E, M]: for each query, the position in its episode of the class chosen."""
    return choices(_scores(model, encoded, episodes), episodes.ways)


def choices(scores: Tensor, ways: int, threshold: float | None = None) -> Indexes:
    """[E, M]: the best class of each query.

    It is none of the above if a score after the last class's wins, or all are under `threshold`.
    """
    best = scores.argmax(-1).numpy()
    if threshold is not None:
        best[(scores.amax(-1) < threshold).numpy()] = ways
    return np.where(best == ways, NONE_OF_THE_ABOVE, best)


@torch.no_grad()
def score_cells(
    model: Method,
    instances: Sequence[Instance],
    cells: Sequence[Episodes],
    statements: Statements | None = None,
) -> list[Tensor]:
    """[E, M, N] for each cell, or N + 1 where the model scores none of the above itself."""
    instances, cells = _without_unused(instances, cells)
    with seeded(0, model.device):
        encoded = model.encode_all(model.prepare(instances))
        if statements is not None:
            encoded = model.read_statements(encoded, _stated_test(instances, cells, statements))
        encoded = model.for_testing(encoded)
        return [_scores(model, encoded, episodes) for episodes in cells]


def _without_unused(
    instances: Sequence[Instance], cells: Sequence[Episodes]
) -> tuple[list[Instance], list[Episodes]]:
    """A few episodes on a large dataset need only a few of its instances to be encoded."""
    used = np.zeros(len(instances), dtype=bool)
    for episodes in cells:
        used[episodes.support] = used[episodes.queries] = True
    kept, new_rows = list(compress(instances, used)), used.cumsum() - 1
    return kept, [episodes.renumbered(new_rows) for episodes in cells]


def _stated_test(
    instances: Sequence[Instance], cells: Sequence[Episodes], statements: Statements
) -> StatedTest:
    by_number = [statements[label] for label in cells[0].labels]
    used, examples = np.zeros((2, len(instances), len(by_number)), dtype=bool)
    for episodes in cells:
        examples[episodes.support, episodes.classes[:, :, None]] = True
        for rows in (*episodes.support.swapaxes(0, 1), episodes.queries):
            used[rows[:, :, None], episodes.classes[:, None]] = True
    return StatedTest(by_number, instances, torch.from_numpy(used), torch.from_numpy(examples))


@torch.no_grad()
def _scores(model: Method, encoded: Inputs, episodes: Episodes) -> Tensor:
    model.eval()
    support, drawn, classes = map(
        torch.from_numpy, (episodes.support, episodes.queries, episodes.classes)
    )
    # Queries are drawn class by class. Shuffled, their places tell a method nothing.
    order = torch.rand(drawn.shape, generator=torch.Generator().manual_seed(0)).argsort(1)
    size = model.episodes_at_once * (1 if model.device.type == "cpu" else _MORE_EPISODES_ON_A_GPU)
    parts = (
        rows.to(model.device).split(size) for rows in (support, drawn.gather(1, order), classes)
    )
    batches = [
        EpisodeBatch(some_support, some_queries, some_classes, episodes.nota > 0)
        for some_support, some_queries, some_classes in zip(*parts, strict=True)
    ]
    scores = torch.cat([model.answer(encoded, batch) for batch in tracked("Testing", batches)])
    columns = episodes.ways + 1 if episodes.nota and model.answers_nota else episodes.ways
    if scores.shape != (*drawn.shape, columns):
        wanted = "[episodes, queries, classes]"
        raise TinyrelError(f"the method's scores must be {wanted}, but are {list(scores.shape)}")
    if scores.isnan().any():
        raise TinyrelError("some of the method's scores are not numbers (NaN)")
    return scores.cpu().take_along_dim(order.argsort(1)[..., None], 1)
