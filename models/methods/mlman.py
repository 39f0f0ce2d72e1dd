"""MLMAN: multi-level matching and aggregation (Ye and Ling, 2019).

A support sentence, read against a query, depends on that pair alone. A query, read against a class,
attends to all of its support tokens: a weighted mean of its attention to each sentence. So the work
is done query by query, and each pair is read once however many episodes hold it.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.lstm import BiLSTM
from tinyrel.models.encoders.static import StaticEncoder
from tinyrel.models.methods.base import Method, class_positions, lookup

HIDDEN = 100
_SENTENCES_AT_ONCE = 48


class MLMAN(Method):
    encoder: StaticEncoder
    episodes_at_once = 10_000

    def __init__(self, encoder: StaticEncoder, ways: int, shots: int) -> None:
        super().__init__(encoder, ways, shots)
        self.fusion = nn.Linear(4 * encoder.width, HIDDEN)
        self.lstm = BiLSTM(HIDDEN, 2 * HIDDEN)
        self.matcher = nn.Sequential(nn.Linear(8 * HIDDEN, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))

    def encode(self, inputs: Inputs) -> Inputs:
        states, mask = self.encoder.token_states(inputs)
        states = states * mask[..., None]
        vectors = states.amax(1)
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

    def score_query(self, encoded: Inputs, query: int, classes: Tensor) -> tuple[Tensor, Tensor]:
        """One query against C support sets [C, K]: logits [C], and each set's spread [C]."""
        tokens = encoded["states"][query, : encoded["lengths"][query]]
        # Sorted by length, so that the sentences read together need little padding.
        size = len(encoded["lengths"])
        keys, members = (encoded["lengths"][classes] * size + classes).unique(return_inverse=True)
        read, attended, totals = [], [], []
        for rows in (keys % size).split(_SENTENCES_AT_ONCE):
            lengths = encoded["lengths"][rows]
            states = lookup(encoded["states"][:, : lengths[-1]], rows)
            mask = torch.arange(states.shape[1], device=rows.device) < lengths[:, None]
            affinity = states @ tokens.T  # [S, their tokens, query tokens]
            read.append(self.read(states, affinity.softmax(2) @ tokens, mask))
            affinity = affinity.mT.masked_fill(~mask[:, None], -torch.inf)
            attended.append(affinity.softmax(2) @ states)
            totals.append(affinity.logsumexp(2))
        instances, by_sentence, total = torch.cat(read), torch.cat(attended), torch.cat(totals)

        logits, spreads, places = [], [], torch.arange(len(tokens), device=tokens.device)
        for sets in members.split(_SENTENCES_AT_ONCE):
            shares = lookup(total, sets).softmax(1).mT  # [C, query tokens, K]
            bags = sets[:, None] * len(tokens) + places[:, None]
            mixed = nn.functional.embedding_bag(
                bags.flatten(0, 1),
                by_sentence.flatten(0, 1),
                per_sample_weights=shares.flatten(0, 1).to(by_sentence.dtype),
                mode="sum",
            ).view(len(sets), len(tokens), -1)
            asked = self.read(tokens, mixed, torch.ones_like(bags[..., 0], dtype=torch.bool))
            support = lookup(instances, sets)
            attention = self.match(asked[:, None], support).softmax(1)
            prototypes = (attention[..., None] * support).sum(1)
            logits.append(self.match(asked, prototypes))
            spreads.append((support - prototypes[:, None]).square().sum(-1).mean(1))
        return torch.cat(logits), torch.cat(spreads)

    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        logits = encoded["vectors"].new_empty(*queries.shape, support.shape[1])
        for query in queries.unique().tolist():
            episodes, places = (queries == query).nonzero(as_tuple=True)
            scores, _ = self.score_query(encoded, query, support[episodes].flatten(0, 1))
            logits[episodes, places] = scores.view(len(episodes), -1).to(logits.dtype)
        return logits

    def loss(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        """Adds the paper's inconsistency loss, which keeps a class's instances close."""
        scored = [self.score_query(encoded, query, support) for query in queries.flatten().tolist()]
        logits, spreads = map(torch.stack, zip(*scored, strict=True))
        return cross_entropy(logits, class_positions(queries)) + spreads.mean()
