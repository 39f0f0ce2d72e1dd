"""Training a model for each fold of a dataset, and testing it on classes that it has not seen."""

from typing import TYPE_CHECKING

from tinyrel.models.benchmark.results import Results

__all__ = ["Results", "run_benchmark"]

if TYPE_CHECKING:
    from tinyrel.models.benchmark.run import run_benchmark
else:

    def __getattr__(name: str) -> object:
        # It is imported on first use, so that reading finished results does not wait for torch.
        if name != "run_benchmark":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from tinyrel.models.benchmark.run import run_benchmark

        return run_benchmark
