"""The one evaluator: encode each instance once, then score episodes as index operations."""

from collections.abc import Iterator

import torch

from tinyrel.episodes import Episodes, Indexes
from tinyrel.models.encoders.base import Inputs, row_count, take
from tinyrel.models.methods.base import Method
from tinyrel.runtime.progress import tracked

_INSTANCES_AT_ONCE = 256


def _encoded_parts(model: Method, inputs: Inputs) -> Iterator[tuple[slice, Inputs]]:
    device = next(model.parameters()).device
    for first in range(0, row_count(inputs), _INSTANCES_AT_ONCE):
        rows = slice(first, first + _INSTANCES_AT_ONCE)
        part = {name: tensor.to(device) for name, tensor in take(inputs, rows).items()}
        yield rows, model.encode(model.encoder.adapt(part))


@torch.no_grad()
def encode_all(model: Method, inputs: Inputs) -> Inputs:
    """Prepared inputs, as the method scores them."""
    model.eval()
    encoded: Inputs = {}
    for rows, part in _encoded_parts(model, inputs):
        for name, tensor in part.items():
            if name not in encoded:
                encoded[name] = tensor.new_empty(row_count(inputs), *tensor.shape[1:])
            encoded[name][rows] = tensor
    return encoded


@torch.no_grad()
def predict(model: Method, encoded: Inputs, episodes: Episodes) -> Indexes:
    """[E, N, Q]: for each query, the position in its episode of the class chosen."""
    model.eval()
    device = next(model.parameters()).device
    support = torch.from_numpy(episodes.support).to(device)
    queries = torch.from_numpy(episodes.queries).flatten(1).to(device)
    size = model.episodes_at_once * (1 if device.type == "cpu" else 16)
    parts = list(zip(support.split(size), queries.split(size), strict=True))
    chosen = [model.score(encoded, *part).argmax(-1) for part in tracked("Testing", parts)]
    return torch.cat(chosen).view(episodes.queries.shape).cpu().numpy()
