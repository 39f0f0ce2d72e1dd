"""Methods that read the sentences themselves, and need no torch."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import ArrayLike

from tinyrel.instance import Instance
from tinyrel.models.config import Config
from tinyrel.models.methods.declarations import BaseMethod
from tinyrel.models.parts import Context

if TYPE_CHECKING:
    from tinyrel.models.methods.base import Method


class TextMethod(BaseMethod):
    """Support sentences and queries in, scores out. Define `score`, and `fit` if it learns."""

    settings: ClassVar[Collection[str]] = ("max_training",)

    def fit(self, instances: Sequence[Instance]) -> None:
        """Learn from the labelled training instances, none of which is in a test class."""

    @abstractmethod
    def score(
        self, support: Sequence[Sequence[Instance]], queries: Sequence[Instance]
    ) -> ArrayLike:
        """[len(queries), len(support)]: how well each query fits each class. The highest wins.

        `support[n]` holds the examples of class n. No instance has a label or further fields.

        Two keywords are passed only to a method that declares them, and only in their tracks:

        - `statements`, under `--statements`, if its `settings` include "statements".
          `statements[n]` is like "{head} works for {tail}.", or None for an NA class, and
          `tinyrel.schema.filled` puts the mentions in. At 0 shots each `support[n]` is empty.
        - `nota=True`, under `--nota`, if it sets `answers_nota`. Each row then needs one more
          score, the last, for none of the above.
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
