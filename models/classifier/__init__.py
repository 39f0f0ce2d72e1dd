"""Labels and scores for new sentences, from a few labelled examples."""

from tinyrel.models.classifier.classifier import Classifier, Prediction

__all__ = ["Classifier", "Prediction"]
