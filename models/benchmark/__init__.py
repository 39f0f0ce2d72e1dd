"""Training a model for each fold of a dataset, and testing it on classes that it has not seen."""

from tinyrel.models.benchmark.results import Results
from tinyrel.models.benchmark.run import run_benchmark

__all__ = ["Results", "run_benchmark"]
