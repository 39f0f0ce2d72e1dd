"""Repeating a training step on CUDA without running its Python again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

_WARM_UP_STEPS = 3


class Replay:
    """Records a step as a CUDA graph, and from then on launches all its kernels in one call.

    The step must read nothing back from the device, and depend on no Python value that changes.
    """

    def __init__(self, step: Callable[[Tensor], Tensor], device: torch.device) -> None:
        self.step, self.device = step, device
        self.stream = torch.cuda.Stream(device)
        self.graph: torch.cuda.CUDAGraph | None = None
        self.calls = 0

    def __call__(self, draws: Tensor) -> Tensor:
        self.calls += 1
        if self.calls <= _WARM_UP_STEPS:
            # The optimiser and the libraries set themselves up in their first steps. PyTorch asks
            # for those to run on a side stream, as the recording will.
            with torch.cuda.stream(self.stream), _tf32():
                torch.cuda.synchronize(self.device)
                losses = self.step(draws.to(self.device))
                torch.cuda.synchronize(self.device)
            return losses
        if self.graph is None:
            self.draws, self.graph = draws.to(self.device), torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph, stream=self.stream), _tf32():
                self.losses = self.step(self.draws)
        # The copy is queued, so the next episodes are drawn while the device works on these.
        self.draws.copy_(draws.pin_memory(), non_blocking=True)
        self.graph.replay()
        return self.losses.clone()


@contextmanager
def _tf32() -> Iterator[None]:
    """Multiply on the tensor cores, as PyTorch's own convolutions do by default."""
    before = torch.backends.cuda.matmul.allow_tf32
    torch.backends.cuda.matmul.allow_tf32 = True
    try:
        yield
    finally:
        torch.backends.cuda.matmul.allow_tf32 = before
