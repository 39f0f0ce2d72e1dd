"""Methods that read the sentences themselves, and need no torch."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from tinyrel.instance import Instance
from tinyrel.models.config import Config
from tinyrel.models.methods.declarations import BaseMethod
from tinyrel.models.parts import Context

if TYPE_CHECKING:
    from tinyrel.models.methods.base import Method


class TextMethod(BaseMethod):
    """Support sentences and queries in, scores out. Define `score`, and `fit` if it learns."""

    settings = ("max_training",)

    def fit(self, instances: Sequence[Instance]) -> None:
        """Learn from the labelled training instances, none of which is in a test class."""

    @abstractmethod
    def score(
        self, support: Sequence[Sequence[Instance]], queries: Sequence[Instance]
    ) -> ArrayLike:
        """[len(queries), len(support)]: how well each query fits each class. The highest wins.

        `support[n]` holds the examples of class n. No instance has a label or further fields.
        """

    @classmethod
    def learns(cls) -> bool:
        return cls.fit is not TextMethod.fit

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        # With no episodes to fill, even a class of two instances is worth keeping.
        return {"steps": 0, "support_classifier": False, "train_shots": 1, "train_queries": 1}

    def as_model(self, config: Config) -> "Method":
        from tinyrel.models.methods.text_model import TextModel

        return TextModel(self)
