"""A training run's state on disk, so that a stopped run goes on where it was."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from tinyrel.io.writing import atomic_write


def write_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    """Always from the CPU, so that the file loads on any machine."""
    with atomic_write(path) as file:
        file.write(
            save({name: value.detach().cpu().contiguous() for name, value in tensors.items()})
        )


def _learned(model: nn.Module, classifier: nn.Module) -> dict[str, Tensor]:
    tensors = {f"model.{name}": p for name, p in model.named_parameters() if p.requires_grad}
    return tensors | {f"classifier.{name}": value for name, value in classifier.named_buffers()}


def save_checkpoint(
    path: Path,
    model: nn.Module,
    classifier: nn.Module,
    optimizer: torch.optim.Optimizer,
    losses: list[float],
) -> None:
    tensors = _learned(model, classifier) | {"losses": torch.tensor(losses)}
    for number, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{number}.{key}": value for key, value in state.items()}
    write_tensors(path, tensors)


def load_checkpoint(
    path: Path, model: nn.Module, classifier: nn.Module, optimizer: torch.optim.Optimizer
) -> list[float]:
    """Returns the loss of each step taken so far."""
    tensors = load_file(path)
    with torch.no_grad():
        for name, target in _learned(model, classifier).items():
            target.copy_(tensors[name])
    states: dict[int, dict[str, Tensor]] = {}
    for name, value in tensors.items():
        if name.startswith("optimizer."):
            _, number, key = name.split(".")
            states.setdefault(int(number), {})[key] = value
    optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
    return tensors["losses"].tolist()
