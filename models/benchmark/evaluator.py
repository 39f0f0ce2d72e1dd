"""The one evaluator: encode each instance once, then score episodes as index operations."""

from collections.abc import Sequence

import torch

from tinyrel.episodes import Episodes, Indexes
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.common.devices import seeded
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.methods.base import Method
from tinyrel.runtime.progress import tracked

_MORE_EPISODES_ON_A_GPU = 16


@torch.no_grad()
def predict_cells(
    model: Method, instances: Sequence[Instance], cells: Sequence[Episodes]
) -> list[Indexes]:
    """`predict` for several sets of episodes on the same instances."""
    with seeded(0, model.device):
        encoded = model.for_testing(model.encode_all(model.prepare(instances)))
        return [predict(model, encoded, episodes) for episodes in cells]


@torch.no_grad()
def predict(model: Method, encoded: Inputs, episodes: Episodes) -> Indexes:
    """[E, M]: for each query, the position in its episode of the class chosen."""
    model.eval()
    support = torch.from_numpy(episodes.support).to(model.device)
    drawn = torch.from_numpy(episodes.queries)
    # Queries are drawn class by class. Shuffled, their places tell a method nothing.
    order = torch.rand(drawn.shape, generator=torch.Generator().manual_seed(0)).argsort(1)
    queries = drawn.gather(1, order).to(model.device)
    size = model.episodes_at_once * (1 if support.is_cpu else _MORE_EPISODES_ON_A_GPU)
    parts = list(zip(support.split(size), queries.split(size), strict=True))
    scores = torch.cat([model.score(encoded, *part) for part in tracked("Testing", parts)])
    if scores.shape != (*queries.shape, episodes.ways):
        wanted = "[episodes, queries, classes]"
        raise TinyrelError(f"the method's scores must be {wanted}, but are {list(scores.shape)}")
    if scores.isnan().any():
        raise TinyrelError("some of the method's scores are not numbers (NaN)")
    return scores.argmax(-1).cpu().gather(1, order.argsort(1)).numpy()
