"""The baseline for every model timing: the loop that research code runs.

Every sentence is padded to the full window, each episode is encoded afresh, each query is matched
on its own, and the support classifier costs a second pass. It uses the weights of a tinyrel model,
so the two must give the same predictions.
"""

import numpy as np
import torch
from torch.nn import functional

from tinyrel.models.encoders.base import take, token_mask
from tinyrel.models.methods.base import class_positions, with_labels
from tinyrel.models.methods.bert_pair import BertPair
from tinyrel.models.methods.gnn import GNN
from tinyrel.models.methods.mlman import MLMAN
from tinyrel.models.methods.snail import SNAIL


def token_states(encoder, inputs):
    """The CNN's states [B, window, width], and the mask of real tokens."""
    missing = (0, encoder.max_tokens - inputs["ids"].shape[1])
    ids, distances = (functional.pad(inputs[name], missing) for name in ("ids", "distances"))
    positions = [functional.embedding(distances[:, n], encoder.positions[n]) for n in range(2)]
    mask = token_mask(inputs["lengths"], encoder.max_tokens)
    embedded = torch.cat([encoder.vectors.like(encoder.positions)[ids], *positions], -1)
    embedded = functional.dropout(embedded * mask[..., None], encoder.dropout, encoder.training)
    states = encoder.convolution(embedded.mT).mT * mask[..., None]
    return (states.relu() if encoder.relu else states), mask


def vectors(encoder, inputs):
    states, _ = token_states(encoder, inputs)
    return functional.max_pool1d(states.mT, states.shape[1])[..., 0]


def forward(model, inputs, support, queries):
    """Logits [M, N] and support vectors for one episode: rows `support` [N, K], `queries` [M]."""
    if isinstance(model, BertPair):
        return _bert_pair(model, inputs, support, queries), None
    if isinstance(model, MLMAN):
        return _mlman(model, inputs, support, queries)
    known = vectors(model.encoder, take(inputs, support.flatten())).view(1, *support.shape, -1)
    asked = vectors(model.encoder, take(inputs, queries))[None]
    if isinstance(model, SNAIL):
        scores = model.compare(known.expand(len(queries), -1, -1, -1), asked.transpose(0, 1))[:, 0]
    elif isinstance(model, GNN):
        scores = _gnn(model, known, asked)
    else:
        pool = torch.cat([known.flatten(0, 2), asked[0]])
        rows = torch.arange(len(pool), device=pool.device)[None].split(
            [support.numel(), len(queries)], 1
        )
        scores = model.score({"vectors": pool}, rows[0].view(1, *support.shape), rows[1])[0]
    return scores, known.flatten(0, 2)


def _gnn(model, known, asked):
    known, asked = with_labels(known, asked)
    nodes = torch.cat([asked[0, :, None], known.expand(asked.shape[1], -1, -1)], 1)

    def layer_output(layer):
        edges = layer.strengths(nodes[:, :, None], nodes[:, None])
        edges = edges.masked_fill(torch.eye(nodes.shape[1], device=nodes.device) > 0, -torch.inf)
        return layer.update(torch.cat([nodes, edges.softmax(-1) @ nodes], -1))

    for layer in model.layers:
        nodes = torch.cat([nodes, functional.leaky_relu(layer_output(layer))], -1)
    return layer_output(model.output)[:, 0]


def _mlman(model, inputs, support, queries):
    ways, shots = support.shape
    known, known_mask = token_states(model.encoder, take(inputs, support.flatten()))
    window = known.shape[1]
    joined, joined_mask = known.reshape(ways, shots * window, -1), known_mask.view(ways, 1, -1)
    rows = []
    for query, mask in zip(*token_states(model.encoder, take(inputs, queries)), strict=True):
        affinity = query @ joined.mT
        to_support = affinity.masked_fill(~joined_mask, -torch.inf).softmax(2) @ joined
        to_query = affinity.mT.masked_fill(~mask, -torch.inf).softmax(2) @ query
        asked = model.read(query.expand(ways, -1, -1), to_support, mask.expand(ways, -1))
        read = model.read(known, to_query.view_as(known), known_mask).view(ways, shots, -1)
        attention = model.match(asked[:, None], read).softmax(1)
        rows.append(model.match(asked, (attention[..., None] * read).sum(1)))
    return torch.stack(rows), known.amax(1)


def _pair_vectors(encoder, inputs, first, second):
    window = 2 * (encoder.marker.max_tokens + 6)
    ids = inputs["ids"].new_zeros(len(first), window)
    segments, lengths = torch.zeros_like(ids), inputs["lengths"]
    for row, (a, b) in enumerate(zip(first, second, strict=True)):
        pair = torch.cat([inputs["ids"][a, : lengths[a]], inputs["ids"][b, 1 : lengths[b]]])
        ids[row, : len(pair)], segments[row, lengths[a] :] = pair, 1
    totals = lengths[first] + lengths[second] - 1
    return encoder({"ids": ids, "segments": segments, "lengths": totals})


def _bert_pair(model, inputs, support, queries):
    rows = support.flatten()
    pairs = [_pair_vectors(model.encoder, inputs, rows, q.expand(len(rows))) for q in queries]
    return model.same_relation(torch.stack(pairs)).view(len(queries), *support.shape).mean(-1)


@torch.no_grad()
def predict(model, inputs, episodes, count=None):
    """[count, M], as `evaluator.predict` gives for the first `count` episodes."""
    model.eval()
    device = inputs["lengths"].device
    support, queries = (
        torch.from_numpy(rows).to(device) for rows in (episodes.support, episodes.queries)
    )
    chosen = [
        forward(model, inputs, known, asked.flatten())[0].argmax(-1).view(asked.shape).cpu().numpy()
        for known, asked in zip(support[:count], queries[:count], strict=True)
    ]
    return np.stack(chosen)


def training_step(model, inputs, episode, shots, classifier, fast, slow):
    """One MICK step: a whole pass for the fast learner, and another for the slow one."""
    model.train()
    support, queries = episode[:, :shots], episode[:, shots:]
    for optimizer in (fast, slow):
        scores, support_vectors = forward(model, inputs, support, queries.flatten())
        loss = functional.cross_entropy(scores, class_positions(queries))
        if support_vectors is None:
            support_vectors, targets = model.support_examples(inputs, support)
        else:
            targets = class_positions(support)
        optimizer.zero_grad()
        (loss + functional.cross_entropy(classifier(support_vectors), targets)).backward()
        optimizer.step()
