"""Grids of benchmarks, and their comparison."""

from tinyrel.models.experiment.run import run_experiment

__all__ = ["run_experiment"]
