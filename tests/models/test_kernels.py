import subprocess
import sys

import pytest
import torch

from tinyrel.models.methods import kernels

GROWTH_IN_MEGABYTES = """
import torch
from tinyrel.models.methods.kernels import inner_products

def peak():
    with open("/proc/self/status") as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) // 1024

torch.set_num_threads(1)
encoded = {"vectors": torch.ones(100, 81_000)}
before = peak()
for left, right in ((30, 5), (50, 25), (60, 10)):
    inner_products(encoded, torch.randint(100, (100, left)), torch.randint(100, (100, right)))
print(peak() - before)
"""


def test_products_in_parts_equal_those_from_the_gram_matrix(monkeypatch):
    monkeypatch.setattr(kernels, "_GATHERED_FLOATS", 64)
    generator = torch.Generator().manual_seed(0)
    encoded = {"vectors": torch.randn(9, 8, generator=generator)}
    left, right = torch.randint(9, (5, 7), generator=generator).split([4, 3], 1)
    expected = kernels.inner_products(kernels.with_gram(encoded), left, right)
    torch.testing.assert_close(kernels.inner_products(encoded, left, right), expected)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_does_not_grow_with_the_episodes():
    assert int(subprocess.check_output([sys.executable, "-c", GROWTH_IN_MEGABYTES])) < 250
