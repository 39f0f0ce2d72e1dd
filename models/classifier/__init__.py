"""Labels and scores for new sentences, from a few labelled examples or from statements."""

from tinyrel.models.classifier.classifier import Classifier
from tinyrel.models.classifier.cross_validation import cross_validate, learning_curve
from tinyrel.models.classifier.prediction import Prediction

__all__ = ["Classifier", "Prediction", "cross_validate", "learning_curve"]
