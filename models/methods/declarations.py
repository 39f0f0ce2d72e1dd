"""What any method declares about itself, whether it reads vectors or text. This needs no torch."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from tinyrel.errors import TinyrelError
from tinyrel.models.config import Config
from tinyrel.models.parts import DataTraits, Part

if TYPE_CHECKING:
    from tinyrel.models.methods.base import Method


class BaseMethod(Part, ABC):
    fixed_ways: ClassVar[bool] = False
    """Whether N is fixed at training. A benchmark then trains a model for each N that it tests."""
    fixed_shots: ClassVar[bool] = False
    """The same for K."""
    takes_any_width: ClassVar[bool] = False
    """Whether it suits vectors of tens of thousands of features. Else they are projected to 200."""
    serves_predict: ClassVar[bool] = False
    """Whether `Classifier` can use it, on support sets whose classes differ in size."""
    scores_classes_alone: ClassVar[bool] = False
    """Whether a low score means that the query is not in the class, whatever the other classes
    are. A query whose best score is under a fitted threshold is then none of the above."""
    answers_nota: bool = False
    """Whether it gives none of the above a score of its own, so that no threshold is needed."""

    @classmethod
    def default_encoder(cls, data: DataTraits) -> str | None:
        """The encoder's name. None for a method that reads the text itself."""
        return None

    @classmethod
    def learns(cls) -> bool:
        """Whether it has any use for training data."""
        return True

    @classmethod
    def for_no_examples(cls, config: Config) -> Config:
        """The config for a test that has only 0 shots, where much of the model may be idle."""
        return config

    @classmethod
    def check(cls, config: Config) -> None:
        if config.loloss and cls.fixed_shots:
            name = config.method.name
            raise TinyrelError(f"LoLoss needs a method that takes any K, and {name} fixes K")
        if config.loloss and config.train_shots < 2:
            raise TinyrelError("LoLoss splits the support set, so it needs --train-shots 2 or more")

    @abstractmethod
    def as_model(self, config: Config) -> "Method":
        """The untrained model, with its encoder, that the trainer and the evaluator work on."""
