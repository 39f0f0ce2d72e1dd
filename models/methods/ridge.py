"""A ridge classifier solved in closed form on each support set (Bertinetto et al., 2019)."""

import math
from collections.abc import Collection
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from tinyrel.errors import TinyrelError
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.common.training_set import TrainingSet
from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.hub import default_bert, default_judge
from tinyrel.models.methods.base import EpisodeBatch, Method, StatedTest, class_positions
from tinyrel.models.methods.claim_corrector import ClaimCorrector
from tinyrel.models.methods.claims import Claims
from tinyrel.models.methods.judge_alone import JudgeAlone
from tinyrel.models.methods.kernels import inner_products, with_gram
from tinyrel.models.methods.restated import with_restated
from tinyrel.models.parts import Choice, Context, DataTraits

# As a share of the vectors' squared length. Identical examples would leave no penalty at all.
_LEAST_SPREAD = 1e-2
# With statements: the weight of the judge's states, where the encoder's vectors weigh 1.
_STATES_WEIGHT = 0.2


class Ridge(Method):
    """Training reaches the encoder, the penalty and the temperature through the solver."""

    settings: ClassVar[Collection[str]] = ("statements", "judge")
    takes_any_width = True
    serves_predict = True
    scores_classes_alone = True
    episodes_at_once = 500

    judge: str | None = None
    claims: Claims | None = None

    @classmethod
    def default_encoder(cls, data: DataTraits) -> str:
        return default_bert(data)

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        defaults: dict[str, Any] = {"optimizer": "adam", "learning_rate": 1e-3}
        if context.chosen.get("statements"):
            defaults["judge"] = default_judge(context.data, context.preset)
        if not context.frozen:
            return defaults
        # Only the weights of the views are left to learn, from episodes that resemble a test.
        return defaults | {
            "learning_rate": 0.01,
            "steps": 240,
            "train_ways": 6,
            "within_families": True,
            "support_classifier": False,
        }

    @classmethod
    def check(cls, config: Config) -> None:
        super().check(config)
        if config.statements and cls.score is not Ridge.score and cls.answer is Ridge.answer:
            name = config.method.short_name
            raise TinyrelError(f"{name} has a `score` of its own, which statements do not reach")

    @classmethod
    def for_no_examples(cls, config: Config) -> Config:
        assert config.judge
        models = "encoder", "second_encoder", "tuned_encoder", "training_judge", "vectors"
        unread = dict.fromkeys((*models, "layers", "second_layers"))
        judge = Choice(config.judge, JudgeAlone)
        return config.changed(method=judge, steps=0, chosen=frozenset(), **unread)

    def build(self, config: Config) -> None:
        self.judge, self.seed, self.corrector = config.judge, config.seed, ClaimCorrector()
        self.log_penalty = nn.Parameter(torch.tensor(math.log(0.3)))
        self.log_scale = nn.Parameter(torch.tensor(math.log(10.0)))

    def fit(self, training: TrainingSet, checkpoints: Checkpoints) -> Inputs:
        if self.judge:
            self.corrector.fit(self.judge, training, self.seed, self.device)
        return super().fit(training, checkpoints)

    @property
    def has_fitting_stages(self) -> bool:
        has_own_fit = type(self).fit is not Ridge.fit
        return bool(self.judge) or has_own_fit or self.encoder.has_fitting_stages

    def for_testing(self, encoded: Inputs) -> Inputs:
        return with_gram(encoded) | {"lengths": encoded["vectors"].norm(dim=1).clamp(min=1e-6)}

    def read_statements(self, encoded: Inputs, test: StatedTest) -> Inputs:
        assert self.judge
        self.claims = Claims(self.judge, test, self.corrector, self.device)
        encoded, self._restated_rows = with_restated(self, encoded, test)
        return encoded

    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        rows = support.flatten(1)
        kernel = inner_products(encoded, torch.cat([rows, queries], 1), rows)
        among, across = kernel.split([rows.shape[1], queries.shape[1]], 1)
        weights, offsets = self.solve(among, class_positions(support[0]))
        return self.log_scale.exp() * (across @ weights + offsets)

    def answer(self, encoded: Inputs, batch: EpisodeBatch) -> Tensor:
        if not (self.claims or batch.nota) or type(self).score is not Ridge.score:
            return super().answer(encoded, batch)
        support = batch.support.flatten(1)
        size, rows = support.shape[1], torch.cat([support, batch.queries], 1)
        if self.claims and not size:
            return self.claims.log_odds(batch.queries, batch.classes)
        kernel = inner_products(encoded, rows, support)
        classes = class_positions(batch.support[0])
        guesses = kernel.new_zeros(*rows.shape, batch.classes.shape[1])
        if self.claims:
            spread = _Support(kernel[:, :size], classes).spread[..., None]
            kernel += _STATES_WEIGHT * spread * self.claims.similarities(rows, size, batch.classes)
            guesses += self.claims.guesses(rows, batch.classes)
            guesses += self._likeness_to_restated(encoded, rows, batch) / spread
        else:
            # One threshold serves all queries, so a vector's length must not move its scores.
            lengths = encoded["lengths"][rows][..., None]
            kernel /= lengths * lengths[:, :size].mT
        # An intercept makes a query's scores sum to 1. Without one, a query that is unlike every
        # example scores near 0 for every class, which shows that it is none of the above.
        weights, offsets = self.solve(
            kernel[:, :size], classes, guesses[:, :size], intercept=not batch.nota
        )
        return self.log_scale.exp() * (guesses[:, size:] + kernel[:, size:] @ weights + offsets)

    def _likeness_to_restated(self, encoded: Inputs, rows: Tensor, batch: EpisodeBatch) -> Tensor:
        """[B, R, N]: each row's mean inner product with a class's restated examples."""
        restated = self._restated_rows[batch.support, batch.classes[..., None]]  # [B, N, K]
        products = inner_products(encoded, rows, restated.flatten(1))
        return products.unflatten(2, restated.shape[1:]).mean(3)

    def solve(
        self,
        kernel: Tensor,
        classes: Tensor,
        guesses: Tensor | None = None,
        *,
        intercept: bool = True,
    ) -> tuple[Tensor, Tensor]:
        """Dual weights [B, S, N] and offsets [B, 1, N], from the support's kernel [B, S, S].

        Each class counts the same, however many examples it has. With `guesses` [B, S, N], it
        fits what those leave unexplained.
        """
        support = _Support(kernel, classes)
        targets = support.targets
        prior: float | Tensor = 1 / targets.shape[1]
        if guesses is not None:
            targets = targets - guesses
            prior = support.shares @ targets
        # The penalty follows the support's spread, so that no encoder's scale matters.
        penalty = self.log_penalty.exp() * support.spread / (support.shares * len(classes))
        if not intercept:
            weights = torch.cholesky_solve(
                targets, torch.linalg.cholesky(kernel + penalty.diag_embed())
            )
            return weights, torch.zeros_like(weights[:, :1])
        factor = torch.linalg.cholesky(support.centred + penalty.diag_embed())
        weights = torch.cholesky_solve(targets - prior, factor)
        return weights, prior - support.means @ weights


class _Support:
    """B support sets around their means, from their kernel [B, S, S] and their classes [S]."""

    def __init__(self, kernel: Tensor, classes: Tensor) -> None:
        self.targets = targets = nn.functional.one_hot(classes).to(kernel.dtype)
        self.shares = shares = (1 / targets.sum(0))[classes][None] / targets.shape[1]
        """[1, S]: each example's weight. They sum to 1."""
        self.means = means = shares @ kernel
        """[B, 1, S]: each example's inner product with the mean."""
        self.centred = kernel - means - means.mT + means @ shares.T
        least = _LEAST_SPREAD * kernel.diagonal(dim1=1, dim2=2) @ shares.T + 1e-6
        self.spread = (self.centred.diagonal(dim1=1, dim2=2) @ shares.T).maximum(least)
        """[B, 1]: the mean squared distance from the mean."""
