"""A recipe: every setting that decides how one model is built and trained."""

from typing import Any, Literal

from pydantic import Field, ValidationError

from tinyrel.errors import TinyrelError
from tinyrel.models.encoders.hub import (
    CHINESE_BERT,
    ENGLISH_BERT,
    ENGLISH_LARGE,
    MULTILINGUAL_LARGE,
)
from tinyrel.settings import Settings, validation_causes

Preset = Literal["fast", "best", "paper"]
STATIC_ENCODERS = ("cnn", "lstm", "transformer")


class Recipe(Settings):
    """The defaults are the MICK paper's, as its authors' code has them."""

    method: str = "proto"
    encoder: str = "cnn"
    vectors: str | None = None
    """For cnn, lstm and transformer: `random`, a GloVe or word2vec file, or a pretrained model."""
    layers: int | None = Field(None, ge=1)
    """How many layers of a pretrained encoder to keep. All by default."""
    tuned_encoder: str | None = None
    """A BERT whose upper layers are fine-tuned, to add views to those of the frozen `encoder`."""
    chinese: bool = True
    events: bool = False
    max_tokens: int = Field(80, ge=8, le=240)
    dropout: float = Field(0.2, ge=0, lt=1)
    """On the sentence vectors of cnn, lstm and transformer."""
    support_classifier: bool = True
    loloss: float = Field(0, ge=0)
    label_noise: float = Field(0, ge=0, le=1)
    steps: int = Field(40_000, ge=0)
    train_ways: int = Field(5, ge=2)
    train_shots: int = Field(15, ge=1)
    train_queries: int = Field(5, ge=1)
    within_families: bool = False
    """Draw each training episode from one group, as test episodes are."""
    max_training: int | None = Field(None, ge=2)
    optimizer: Literal["sgd", "adam"] = "sgd"
    learning_rate: float = Field(0.1, gt=0)
    fast_learning_rate: float = Field(0.1, gt=0)
    slow_every: int = Field(1, ge=1)
    """Algorithm 1's ε: the episodes between two steps of the slow learner."""
    seed: int = Field(0, ge=0, lt=2**32)

    @property
    def episode_size(self) -> int:
        return self.train_shots + self.train_queries

    @property
    def title(self) -> str:
        """What the system is, for a table's row."""
        frozen = self.encoder not in (*STATIC_ENCODERS, "ngrams") and self.method != "bert-pair"
        parts = [f"{self.method} on {'frozen ' * frozen}{_short(self.encoder)}"]
        parts += [f"tuned {_short(self.tuned_encoder)}"] if self.tuned_encoder else []
        parts += ["support classifier"] * self.support_classifier + ["LoLoss"] * (self.loloss > 0)
        return " + ".join(parts)


def _short(encoder: str) -> str:
    return encoder.rstrip("/").rpartition("/")[2]


_BY_METHOD: dict[str, dict[str, Any]] = {
    "mlman": {"slow_every": 3},
    "gnn": {"train_queries": 1},
    "bert-pair": {
        "optimizer": "adam",
        "learning_rate": 2e-5,
        "fast_learning_rate": 0.01,
        "train_shots": 2,
        "train_queries": 1,
        "max_tokens": 64,
    },
    "ridge": {"optimizer": "adam", "learning_rate": 1e-3},
}
# Minutes on a CPU, where the paper takes hours on a GPU.
_SHORT: dict[str, Any] = {"steps": 1500, "optimizer": "adam", "learning_rate": 1e-3, "dropout": 0}
_SHORT_BY_METHOD: dict[str, dict[str, Any]] = {
    "mlman": {"steps": 300, "slow_every": 1, "train_shots": 3, "train_queries": 1},
    "gnn": {"train_shots": 5},
    "bert-pair": {
        "steps": 200,
        "layers": 2,
        "max_tokens": 32,
        "train_ways": 3,
        "learning_rate": 1e-4,
    },
}
_FROZEN: dict[str, Any] = {"max_tokens": 96, "max_training": 3000, "train_shots": 5, "steps": 1000}
_FROZEN_RIDGE: dict[str, Any] = {
    "steps": 240,
    "learning_rate": 0.01,
    "train_ways": 6,
    "within_families": True,
    "support_classifier": False,
}


def choose_recipe(
    preset: Preset,
    chosen: dict[str, Any],
    *,
    chinese: bool,
    events: bool,
    suggested: dict[str, Any] | None = None,
) -> Recipe:
    """Fill in what the user has not `chosen`, from the preset, the method and the data.

    `suggested` holds the training task that suits the data; a costly method may prefer a smaller.
    """
    bert = CHINESE_BERT if chinese else ENGLISH_BERT
    papers_method = preset == "paper" or chosen.get("encoder") in STATIC_ENCODERS
    method = chosen.get("method", "proto" if papers_method else "ridge")
    encoder = chosen.get("encoder", bert if method in ("ridge", "bert-pair") else "cnn")
    layers = [
        {"method": method, "encoder": encoder, "chinese": chinese, "events": events},
        # The support classifier belongs to the relation paper, as LoLoss does to the event paper.
        {"support_classifier": not events},
        suggested or {},
        _BY_METHOD.get(method, {}),
    ]
    if preset != "paper":
        layers += [_SHORT, _SHORT_BY_METHOD.get(method, {})]
    if encoder in STATIC_ENCODERS:
        layers.append({"vectors": bert})
    elif method != "bert-pair":
        layers += [_FROZEN, _FROZEN_RIDGE if method == "ridge" else {}]
    if preset == "best":
        large = {"encoder": MULTILINGUAL_LARGE if chinese else ENGLISH_LARGE, "layers": 21}
        layers += [{"tuned_encoder": bert}, {} if "encoder" in chosen else large]
    try:
        return Recipe(**{key: value for layer in (*layers, chosen) for key, value in layer.items()})
    except ValidationError as error:
        raise TinyrelError(validation_causes(error)) from None
