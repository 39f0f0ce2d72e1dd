"""Finished benchmark runs side by side, with their differences."""

from tinyrel.models.compare.comparison import Comparison, compare_runs

__all__ = ["Comparison", "compare_runs"]
