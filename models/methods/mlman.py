"""MLMAN: multi-level matching and aggregation (Ye and Ling, 2019).

A support sentence, read against a query, depends on that pair alone. A query, read against a class,
attends to all of its support tokens: a weighted mean of its attention to each sentence. So the work
is done query by query, and each pair is read once however many episodes hold it.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tinyrel.errors import TinyrelError
from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs, token_mask
from tinyrel.models.encoders.static.base import StaticEncoder
from tinyrel.models.encoders.static.lstm import BiLSTM
from tinyrel.models.methods.base import Method, lookup
from tinyrel.models.parts import Context
from tinyrel.runtime.progress import tracked

HIDDEN = 100
_SENTENCES_AT_ONCE = {"cpu": 40, "cuda": 2048}

Tensors = tuple[Tensor, ...]


class MLMAN(Method):
    encoder: StaticEncoder
    scores_classes_alone = True
    episodes_at_once = 10_000

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        if context.preset == "paper":
            # Without the support classifier, the authors' encoder steps after every episode.
            is_baseline = context.chosen.get("support_classifier") is False
            return {"slow_every": 1 if is_baseline else 3}
        return {"steps": 300, "train_shots": 3, "train_queries": 1}

    @classmethod
    def check(cls, config: Config) -> None:
        super().check(config)
        if not (config.encoder and issubclass(config.encoder.kind, StaticEncoder)):
            name = config.method.name
            raise TinyrelError(
                f"{name} matches token states: use the encoder cnn, lstm or transformer"
            )

    def build(self, config: Config) -> None:
        self.fusion = nn.Linear(4 * self.encoder.width, HIDDEN)
        self.lstm = BiLSTM(HIDDEN, 2 * HIDDEN)
        self.matcher = nn.Sequential(nn.Linear(8 * HIDDEN, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))

    def encode(self, inputs: Inputs) -> Inputs:
        states, mask = self.encoder.token_states(inputs)
        vectors = states.masked_fill(~mask[..., None], -torch.inf).amax(1)
        states = nn.functional.pad(states, (0, 0, 0, inputs["ids"].shape[1] - mask.shape[1]))
        return {"vectors": vectors, "states": states, "lengths": inputs["lengths"]}

    def read(self, states: Tensor, attended: Tensor, mask: Tensor) -> Tensor:
        """Fuse tokens with what they attended to [S, T, D], and pool them to [S, 4 * HIDDEN]."""
        own, other, difference, product = self.fusion.weight.chunk(4, 1)
        fused = states @ own.T + self.fusion.bias + attended @ other.T
        fused = fused + (states - attended).abs() @ difference.T + (states * attended) @ product.T
        hidden, real = self.lstm(fused.relu(), mask), mask[..., None]
        # An LSTM's outputs lie above -1, so padding set to -1 never wins the maximum.
        peaks = hidden.masked_fill(~real, -1).amax(1)
        return torch.cat([peaks, (hidden * real).sum(1) / real.sum(1)], -1)

    def match(self, query: Tensor, other: Tensor) -> Tensor:
        return self.matcher(torch.cat([query.expand_as(other), other], -1)).squeeze(-1)

    def read_pairs(self, encoded: Inputs, rows: Tensor, queries: Tensor, longest: int) -> Tensors:
        """For P pairs: the support sentence read against the query [P, 4 * HIDDEN], what each query
        token attends to in it [P, longest, D], and the log of that attention's total [P, longest].
        """
        states, mask = _sentences(encoded, rows, int(encoded["lengths"][rows].max()))
        tokens, real = _sentences(encoded, queries, longest)
        affinity = states @ tokens.mT
        to_query = affinity.masked_fill(~real[:, None], -torch.inf).softmax(2) @ tokens
        affinity = affinity.mT.masked_fill(~mask[:, None], -torch.inf)
        return (
            self.read(states, to_query, mask),
            affinity.softmax(2) @ states,
            affinity.logsumexp(2),
        )

    def score_sets(self, encoded: Inputs, queries: Tensor, sets: Tensor) -> Tensors:
        """Each query [C] against its support set [C, K]: logits [C], and each set's spread [C]."""
        lengths, at_once = encoded["lengths"], _SENTENCES_AT_ONCE.get(sets.device.type, 256)
        size, longest = len(lengths), int(lengths[queries].max())
        # One number stands for each pair of a support sentence and a query. It starts with the
        # sentence's length, so that the pairs that are read together need little padding.
        keys = (lengths[sets] * size + sets) * size + queries[:, None]
        pairs, members = keys.unique(return_inverse=True)  # [P] and [C, K]
        parts = [
            self.read_pairs(encoded, some // size % size, some % size, longest)
            for some in pairs.split(at_once)
        ]
        instances, attended, totals = map(torch.cat, zip(*parts, strict=True))

        logits, spreads, places = [], [], torch.arange(longest, device=sets.device)
        chunks = (rows.split(at_once) for rows in (queries, members))
        for askers, own in zip(*chunks, strict=True):
            tokens, real = _sentences(encoded, askers, longest)
            # For each query token, the mean over the K sentences of what it attended to in each,
            # weighted by how much attention that sentence drew: [C * longest, D].
            mixed = nn.functional.embedding_bag(
                (own[:, None] * longest + places[:, None]).flatten(0, 1),
                attended.flatten(0, 1),
                per_sample_weights=lookup(totals, own).softmax(1).mT.flatten(0, 1),
                mode="sum",
            )
            asked, support = self.read(tokens, mixed.view_as(tokens), real), lookup(instances, own)
            attention = self.match(asked[:, None], support).softmax(1)  # [C, K]
            prototypes = (attention[..., None] * support).sum(1)
            logits.append(self.match(asked, prototypes))
            spreads.append((support - prototypes[:, None]).square().sum(-1).mean(1))
        return torch.cat(logits), torch.cat(spreads)

    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        logits = encoded["vectors"].new_empty(*queries.shape, support.shape[1])
        for query in tracked("Matching", queries.unique().unbind()):
            episodes, places = (queries == query).nonzero(as_tuple=True)
            sets = support[episodes].flatten(0, 1)
            scores, _ = self.score_sets(encoded, query.expand(len(sets)), sets)
            logits[episodes, places] = scores.view(len(episodes), -1)
        return logits

    def loss(self, encoded: Inputs, support: Tensor, queries: Tensor, targets: Tensor) -> Tensor:
        """Adds the paper's inconsistency loss, which keeps a class's instances close."""
        askers = queries.repeat_interleave(len(support))
        logits, spreads = self.score_sets(encoded, askers, support.repeat(len(queries), 1))
        matching = cross_entropy(logits.view(-1, len(support)), targets)
        return matching + spreads.mean()


def _sentences(encoded: Inputs, rows: Tensor, longest: int) -> Tensors:
    """Token states [R, longest, D], and the mask of real tokens."""
    return lookup(encoded["states"][:, :longest], rows), token_mask(
        encoded["lengths"][rows], longest
    )
