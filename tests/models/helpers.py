import pytest
import torch

from tinyrel.models.parts import DataTraits
from tinyrel.models.presets import restored
from tinyrel.models.training.fitting import build_model

CPU = torch.device("cpu")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def config(chinese=True, **settings):
    """Proto on the CNN with random vectors, under no preset."""
    settings = {"method": "proto", "encoder": "cnn"} | settings
    return restored(settings, DataTraits(chinese=chinese, events=False), None)


def model(**settings):
    return build_model(config(**settings), CPU)
