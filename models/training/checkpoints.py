"""A trainer's state as named tensors, so that a stopped run goes on where it was."""

from collections.abc import Mapping

import torch
from torch import Tensor


def snapshot(
    state: Mapping[str, Tensor], optimizer: torch.optim.Optimizer, losses: Tensor
) -> dict[str, Tensor]:
    tensors = {**state, "losses": losses}
    for number, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{number}.{key}": value for key, value in moments.items()}
    return tensors


@torch.no_grad()
def restore(
    tensors: Mapping[str, Tensor], state: Mapping[str, Tensor], optimizer: torch.optim.Optimizer
) -> Tensor:
    """The inverse of `snapshot`. Returns the losses of the steps taken so far."""
    for name, target in state.items():
        target.copy_(tensors[name])
    moments: dict[int, dict[str, Tensor]] = {}
    for name, value in tensors.items():
        if name.startswith("optimizer."):
            _, number, key = name.split(".")
            moments.setdefault(int(number), {})[key] = value
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return tensors["losses"]
