"""A graph neural network over the support set and one query (Garcia and Bruna, 2018)."""

from typing import Any

import torch
from torch import Tensor, nn

from tinyrel.models.config import Config
from tinyrel.models.methods.base import VectorMethod, with_labels
from tinyrel.models.parts import Context

HIDDEN = 96


class GraphLayer(nn.Module):
    """Learns edge weights from the nodes' absolute differences, and passes messages along them."""

    def __init__(self, width: int, output_width: int) -> None:
        super().__init__()
        self.edge = nn.Sequential(
            nn.Linear(width, HIDDEN),
            nn.LeakyReLU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.LeakyReLU(),
            nn.Linear(HIDDEN, 1),
        )
        # Starting from "near nodes count more" keeps training off the plateau at chance.
        self.nearness = nn.Parameter(torch.tensor(10.0))
        self.update = nn.Linear(2 * width, output_width)

    def strengths(self, left: Tensor, right: Tensor) -> Tensor:
        differences = (left - right).abs()
        return self.edge(differences).squeeze(-1) - self.nearness * differences.mean(-1)

    def forward(self, nodes: Tensor) -> Tensor:
        """[G, V, width] to [G, V, output_width], for G graphs of V nodes"""
        graphs, size, _ = nodes.shape
        # Edges are symmetric, so each is computed once.
        left, right = torch.triu_indices(size, size, 1, device=nodes.device)
        strengths = self.strengths(nodes.index_select(1, left), nodes.index_select(1, right))
        edges = strengths.new_full((graphs, size, size), -torch.inf)
        edges[:, left, right] = edges[:, right, left] = strengths
        return self.update(torch.cat([nodes, edges.softmax(-1) @ nodes], -1))

    def first_node(self, nodes: Tensor) -> Tensor:
        """`forward(nodes)[:, 0]`, from that node's edges alone."""
        first, others = nodes[:, :1], nodes[:, 1:]
        message = self.strengths(first, others).softmax(-1)[:, None] @ others
        return self.update(torch.cat([first, message], -1))[:, 0]


class GNN(VectorMethod):
    """Each query joins the labelled support nodes in a graph of its own, three layers deep."""

    fixed_ways = True
    stackable = True
    episodes_at_once = 1

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        # Each query needs a graph of its own, whose cost grows with the square of its nodes.
        if context.preset == "paper":
            return {"train_queries": 1}
        return {"train_queries": 1, "train_shots": 5}

    def build(self, config: Config) -> None:
        ways = config.train_ways
        width, growth = self.encoder.width + ways, HIDDEN // 2
        self.layers = nn.ModuleList(GraphLayer(width + n * growth, growth) for n in range(2))
        self.output = GraphLayer(width + 2 * growth, ways)
        with torch.no_grad():
            # Likewise, start by reading the neighbours' labels as they are.
            labels = width + 2 * growth + self.encoder.width
            self.output.update.weight[:, labels : labels + ways] += 5 * torch.eye(ways)

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        support, queries = with_labels(support, queries)
        logits = []
        for query in queries.unbind(1):  # One graph at a time stays in the processor's cache.
            nodes = torch.cat([query[:, None], support], 1)
            for layer in self.layers:
                nodes = torch.cat([nodes, nn.functional.leaky_relu(layer(nodes))], -1)
            logits.append(self.output.first_node(nodes))
        return torch.stack(logits, 1)
