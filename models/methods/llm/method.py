"""`--method llm`: each query of an episode is one multiple-choice question to a language model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from tinyrel.episodes import seeded_rng
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.config import Config
from tinyrel.models.methods.llm.address import base_address
from tinyrel.models.methods.llm.asker import Asker
from tinyrel.models.methods.llm.prompt import NONE_OF_THE_OTHERS, Option, Question
from tinyrel.models.methods.text import TextMethod

if TYPE_CHECKING:
    from tinyrel.models.methods.base import Method

_NO_RELATION = "The sentence states no relation between {head} and {tail}."


class LanguageModel(TextMethod):
    """In-context learning, with no training. `concurrency` is the number of requests at a time."""

    settings = ("server", "served_model", "statements")
    answers_nota = True

    def __init__(self, concurrency: int = 8) -> None:
        self.concurrency = concurrency

    @classmethod
    def check(cls, config: Config) -> None:
        super().check(config)
        if not config.server:
            raise TinyrelError(
                "the method llm needs --server, the address of an OpenAI-compatible server, such "
                "as http://localhost:8080/v1"
            )
        base_address(config.server)

    def as_model(self, config: Config) -> "Method":
        from tinyrel.models.methods.llm.model import TalliedModel

        self.asker = Asker(config.server or "", config.served_model, concurrency=self.concurrency)
        self._rng = seeded_rng(config.seed, "guesses")
        return TalliedModel(self, self.asker)

    def score(
        self,
        support: Sequence[Sequence[Instance]],
        queries: Sequence[Instance],
        statements: Sequence[str | None] | None = None,
        nota: bool = False,
    ) -> ArrayLike:
        options = [
            Option(None if statements is None else statements[n] or _NO_RELATION, examples)
            for n, examples in enumerate(support)
        ]
        if nota:
            options.append(Option(NONE_OF_THE_OTHERS))
        # An answer that names no class becomes a guess at a class. As none of the above, it would
        # be right far more often than chance.
        guesses = np.eye(len(options))[self._rng.integers(len(support), size=len(queries))]
        answers = self.asker.choose(Question(query, options) for query in queries)
        return np.array([answer or guess for answer, guess in zip(answers, guesses, strict=True)])
