"""A config: every setting that decides how one model is built and trained."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, InstanceOf

from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.models.parts import Choice, DataTraits
from tinyrel.settings import Settings

Seed = Annotated[int, Field(ge=0, lt=2**32)]

EPISODE_SETTINGS = frozenset(
    {
        "support_classifier",
        "loloss",
        "matching_weight",
        "train_ways",
        "within_families",
        "optimizer",
        "learning_rate",
        "fast_learning_rate",
        "gradient_limit",
        "slow_every",
    }
)
"""The settings that only training by episodes reads."""

PATH_SETTINGS = (
    *("method", "encoder", "second_encoder", "tuned_encoder"),
    *("training_judge", "vectors", "judge"),
)
"""The settings that may name a file or a folder."""


class Config(Settings):
    """`presets.resolve` makes one. The defaults here are those of the MICK authors' code."""

    model_config = ConfigDict(allow_inf_nan=False)

    method: InstanceOf[Choice]
    encoder: InstanceOf[Choice] | None = None
    """None for a method that reads the text itself."""
    data: InstanceOf[DataTraits]
    """What is true of the data. It is found, and cannot be set."""
    chosen: frozenset[str] = frozenset()
    """The names of the settings that the user gave."""
    seed: Seed = 0

    # Read by some encoders.
    vectors: str | None = None
    """`random`, a GloVe or word2vec file, or a pretrained model whose input embeddings serve."""
    layers: int | None = Field(None, ge=1)
    """How many layers of a pretrained encoder to keep. All by default."""
    second_encoder: str | None = None
    """Another pretrained model that adds frozen views to those of `encoder`."""
    second_layers: int | None = Field(None, ge=1)
    noun_cloze: bool = False
    """Also ask a frozen encoder for a noun: `TAIL is the [MASK] of HEAD`."""
    training_judge: str | None = None
    """An entailment model that adds views to those of the frozen `encoder`. It reads the statements
    of the relations that several training groups share."""
    tuned_encoder: str | None = None
    """A BERT whose upper layers are fine-tuned to add views."""
    max_tokens: int = Field(80, ge=8, le=240)
    fold_characters: bool = True
    """Give a tokenizer small letters and plain quotation marks where it lacks the others."""
    dropout: float = Field(0.2, ge=0, lt=1)
    """On the token embeddings."""
    relu: bool = True
    """Whether the CNN's filters are followed by a ReLU."""

    # Read by Proto.
    distance: Literal["plain", "squared"] = "squared"

    # Read by methods that may know what the labels mean.
    statements: bool = False
    """Give the method each class's statement, such as `{head} works for {tail}.`"""
    judge: str | None = None
    """The entailment model that reads the statements."""

    # Read by methods that ask a language model.
    server: str | None = None
    """The address of an OpenAI-compatible server."""
    served_model: str | None = None
    """The name by which that server knows the model."""

    # The training data.
    label_noise: float = Field(0, ge=0, le=1)
    max_training: int | None = Field(None, ge=2)
    train_shots: int = Field(15, ge=1)
    train_queries: int = Field(5, ge=1)

    # Training by episodes.
    steps: int = Field(40_000, ge=0)
    train_ways: int = Field(5, ge=2)
    within_families: bool = False
    """Draw each training episode from one group, as test episodes are."""
    support_classifier: bool = True
    loloss: float = Field(0, ge=0)
    matching_weight: float = Field(1, gt=0)
    """The weight of the method's own loss, where the support classifier's has 1."""
    optimizer: Literal["sgd", "adam"] = "sgd"
    learning_rate: float = Field(0.1, gt=0)
    fast_learning_rate: float = Field(0.1, gt=0)
    gradient_limit: float | None = Field(10, gt=0)
    """Longer gradients are scaled down to this norm."""
    slow_every: int = Field(1, ge=1)
    """Algorithm 1's ε: the episodes between two steps of the slow learner."""

    @property
    def episode_size(self) -> int:
        """The instances of each class in a training episode."""
        return self.train_shots + self.train_queries

    @property
    def parts(self) -> list[Choice]:
        return [self.method, self.encoder] if self.encoder else [self.method]

    @property
    def can_stack(self) -> bool:
        return all(part.kind.can_stack() for part in self.parts)

    @property
    def weights(self) -> list[str]:
        """The names and paths of the pretrained weights that the model reads."""
        encoders = self.encoder and self.encoder.weights, self.second_encoder, self.tuned_encoder
        named = *encoders, self.vectors, self.training_judge, self.judge
        return [name for name in named if name and name != "random"]

    @property
    def title(self) -> str:
        """What the system is, for a table's row."""
        title = " on ".join(part.kind.title(part.short_name) for part in self.parts)
        if self.second_encoder:
            title += f" + frozen {_last_part(self.second_encoder)}"
        if self.training_judge:
            title += " + judged training relations"
        if self.tuned_encoder:
            title += f" + tuned {_last_part(self.tuned_encoder)}"
        if self.support_classifier and self.steps:
            title += " + support classifier"
        if self.loloss and self.steps:
            title += " + LoLoss"
        if self.statements:
            title += " + statements"
        return title

    def settings(self) -> dict[str, Any]:
        """Every setting as a JSON value, with the method and the encoder by name."""
        names = {"method": self.method.name, "encoder": self.encoder and self.encoder.name}
        return names | self.model_dump(mode="json", include=SETTINGS - names.keys())

    def fingerprint(self) -> str:
        """It covers the code of a user's parts, but not pretrained weights."""
        return fingerprint((self.settings(), self.data, [part.code for part in self.parts]))

    def changed(self, **changes: Any) -> "Config":
        return self.model_copy(update=changes)


def _last_part(name: str) -> str:
    return name.rstrip("/").rpartition("/")[2]


SETTINGS = set(Config.model_fields) - {"data", "chosen"}
"""The names that a user can set."""
