"""Choosing the device, and making training on it repeatable."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from tinyrel.errors import TinyrelError


def choose_device(name: str | None) -> torch.device:
    """CUDA when it is present, unless a device is named."""
    try:
        default = "cuda" if torch.cuda.is_available() else "cpu"
        return torch.zeros(1, device=name or default).device
    except (RuntimeError, AssertionError) as error:
        cause = str(error).splitlines()[0]
        raise TinyrelError(f"cannot use the device {name!r}: {cause}") from None


def fast_precision(device: torch.device) -> torch.dtype:
    """A 16-bit type if the device multiplies it natively, which is thrice as fast. Else float32."""
    if device.type == "cuda":
        return torch.float16
    is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32


def precision_name(device: torch.device) -> str:
    return str(fast_precision(device)).removeprefix("torch.")


@contextmanager
def repeatable(device: torch.device) -> Iterator[torch.Generator]:
    """Yield the generator that dropout draws from, and leave the caller's settings as they were."""
    if device.type != "cuda":
        with torch.random.fork_rng(devices=[]):
            yield torch.default_generator
        return
    # On CUDA, the gradients of indexing and of fused attention are summed in no fixed order.
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("warn")
    try:
        with torch.random.fork_rng(devices=[device]), sdpa_kernel(SDPBackend.MATH):
            yield torch.cuda.default_generators[device.index]
    finally:
        torch.set_deterministic_debug_mode(before)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Torch's random numbers in this block depend on the seed alone, and the caller's stay put."""
    gpus = [device] if device is not None and device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu.index].manual_seed(seed)
        yield
