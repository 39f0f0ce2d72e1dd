"""From a recipe to an untrained model on a device."""

import torch

from tinyrel.errors import TinyrelError
from tinyrel.models.encoders.base import Encoder
from tinyrel.models.encoders.cnn import CNN
from tinyrel.models.encoders.frozen import FrozenEncoder
from tinyrel.models.encoders.lstm import LSTM
from tinyrel.models.encoders.pair import PairEncoder
from tinyrel.models.encoders.static import StaticEncoder
from tinyrel.models.encoders.transformer import Transformer
from tinyrel.models.encoders.vectors import load_vectors
from tinyrel.models.methods.base import Method
from tinyrel.models.methods.bert_pair import BertPair
from tinyrel.models.methods.gnn import GNN
from tinyrel.models.methods.hatt import ProtoHATT
from tinyrel.models.methods.matching import Matching
from tinyrel.models.methods.mlman import MLMAN
from tinyrel.models.methods.proto import Proto
from tinyrel.models.methods.proto_att import ProtoAtt
from tinyrel.models.methods.relation import Relation
from tinyrel.models.methods.ridge import Ridge
from tinyrel.models.methods.snail import SNAIL
from tinyrel.models.recipe import STATIC_ENCODERS, Recipe

METHODS: dict[str, type[Method]] = {
    "ridge": Ridge,
    "proto": Proto,
    "hatt": ProtoHATT,
    "mlman": MLMAN,
    "gnn": GNN,
    "snail": SNAIL,
    "bert-pair": BertPair,
    "matching": Matching,
    "proto-att": ProtoAtt,
    "relation": Relation,
}
_STATIC: dict[str, type[StaticEncoder]] = {"cnn": CNN, "lstm": LSTM, "transformer": Transformer}


def method_class(recipe: Recipe) -> type[Method]:
    """The recipe's method, once it is clear that the other settings suit it."""
    if recipe.method not in METHODS:
        raise TinyrelError(f"no method {recipe.method!r}; choose from {', '.join(METHODS)}")
    method, static = METHODS[recipe.method], recipe.encoder in STATIC_ENCODERS
    if method is MLMAN and not static:
        raise TinyrelError("mlman matches token states: use the encoder cnn, lstm or transformer")
    if method is BertPair and (static or recipe.encoder == "ngrams"):
        raise TinyrelError("bert-pair fine-tunes a pretrained encoder: give its name or folder")
    if recipe.tuned_encoder and (static or method is not Ridge):
        raise TinyrelError(
            "the best preset fine-tunes BERT for ridge on a frozen encoder; "
            f"use another preset for {recipe.method} on {recipe.encoder}"
        )
    if recipe.vectors and not static:
        raise TinyrelError("--vectors is for the encoders cnn, lstm and transformer")
    if recipe.loloss and method.fixed_shots:
        raise TinyrelError(f"LoLoss needs a method that takes any K, and {recipe.method} fixes K")
    if recipe.loloss and recipe.train_shots < 2:
        raise TinyrelError("LoLoss splits the support set, so it needs --train-shots 2 or more")
    return method


def build_model(recipe: Recipe, labels: int, device: torch.device) -> Method:
    """`labels` is the number of training labels. The first weights depend on the seed alone."""
    method = method_class(recipe)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(recipe.seed)
        return method(_encoder(recipe, labels), recipe.train_ways, recipe.train_shots).to(device)


def _encoder(recipe: Recipe, labels: int) -> Encoder:
    if recipe.encoder in _STATIC:
        vectors = load_vectors(recipe.vectors or "random")
        return _STATIC[recipe.encoder](vectors, recipe.max_tokens, recipe.dropout)
    if recipe.method == "bert-pair":
        return PairEncoder(recipe)
    return FrozenEncoder(recipe, labels, None if recipe.method == "ridge" else StaticEncoder.width)


def choose_device(name: str | None) -> torch.device:
    """CUDA when it is present, unless a device is named."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise TinyrelError(
            f"cannot use the device {name!r}: {str(error).splitlines()[0]}"
        ) from None
    return device
