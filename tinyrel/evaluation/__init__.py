"""Precision, recall and F1 of predicted facts, against gold labels."""

from tinyrel.evaluation.mistakes import Mistake
from tinyrel.evaluation.results import CurvePoint, Evaluation, evaluate
from tinyrel.evaluation.scores import Score

__all__ = ["CurvePoint", "Evaluation", "Mistake", "Score", "evaluate"]
