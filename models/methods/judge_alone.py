"""Classifying by statements alone, for a test that has no examples."""

from torch import Tensor

from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.methods.base import EpisodeBatch, Method, StatedTest
from tinyrel.models.methods.claim_corrector import ClaimCorrector
from tinyrel.models.methods.claims import Claims
from tinyrel.models.methods.text_model import Sentences


class JudgeAlone(Method):
    """A class's score is the judge's log-odds for its statement. Nothing is encoded or trained."""

    scores_classes_alone = True
    episodes_at_once = 2000

    @classmethod
    def learns(cls) -> bool:
        return False

    def as_model(self, config: Config) -> Method:
        assert config.judge
        self.judge, self.encoder = config.judge, Sentences()
        return self

    def read_statements(self, encoded: Inputs, test: StatedTest) -> Inputs:
        self.claims = Claims(self.judge, test, ClaimCorrector(), self.device)
        return encoded

    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        raise NotImplementedError("the judge needs the episodes' classes, which `answer` has")

    def answer(self, encoded: Inputs, batch: EpisodeBatch) -> Tensor:
        return self.claims.log_odds(batch.queries, batch.classes)
