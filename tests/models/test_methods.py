import math

import numpy as np
import pytest
import torch

from testkit import plain_loop
from tests.models.helpers import CPU, config
from tinyrel.episodes import sample_episodes
from tinyrel.models.benchmark.evaluator import predict
from tinyrel.models.benchmark.scoring import make_cell
from tinyrel.models.registry import METHODS
from tinyrel.models.training.fitting import Job, build_model, fit_model
from tinyrel.models.training.losses import loloss
from tinyrel.sources import Source

ON_TENSORS = [name for name in METHODS.built_in if name != "llm"]


@pytest.fixture(params=ON_TENSORS)
def case(request, sample, tiny_bert):
    """An untrained model of each method, its inputs, and 3-way 3-shot episodes."""
    encoder = tiny_bert if request.param == "bert-pair" else "cnn"
    chosen = config(method=request.param, encoder=encoder, train_ways=3, train_shots=3)
    model = build_model(chosen, CPU).double().eval()
    instances = [instance for instance in sample.instances if instance.group == "D-D"]
    episodes = sample_episodes(instances, ways=3, shots=3, queries=2, count=3)
    return model, model.encoder.prepare(instances), episodes


@torch.no_grad()
def test_scores_equal_those_of_the_plain_padded_loop(case):
    model, inputs, episodes = case
    encoded = model.encode_all(inputs)
    support, queries = torch.tensor(episodes.support), torch.tensor(episodes.queries)
    plain = [
        plain_loop.forward(model, inputs, *rows)[0] for rows in zip(support, queries, strict=True)
    ]
    torch.testing.assert_close(model.score(encoded, support, queries), torch.stack(plain))
    assert (predict(model, encoded, episodes) == plain_loop.predict(model, inputs, episodes)).all()


@torch.no_grad()
def test_a_query_is_scored_alone_whatever_the_others_and_their_order(case):
    model, inputs, episodes = case
    encoded = model.encode_all(inputs)
    support, queries = torch.tensor(episodes.support), torch.tensor(episodes.queries)
    together = model.score(encoded, support, queries)
    torch.testing.assert_close(model.score(encoded, support, queries.flip(1)).flip(1), together)
    torch.testing.assert_close(
        model.score(encoded, support[:1], queries[:1, 3:4]), together[:1, 3:4]
    )


def test_loloss_matches_a_worked_example():
    # The pretend queries are 0 and 3; the prototypes, from the other two of each class, 2 and 5.
    encoded = {"vectors": torch.tensor([[0.0], [1], [3], [3], [4], [6]])}
    first = math.log(1 + math.exp(4 - 25))
    second = math.log(1 + math.exp(4 - 1))
    loss = loloss(build_model(config(), CPU), encoded, torch.arange(6).view(2, 3))
    assert loss.item() == pytest.approx((first + second) / 2)


def test_ridge_equals_weighted_least_squares_with_an_intercept():
    model = build_model(config(method="ridge"), CPU).double()
    points = torch.randn(7, 4, generator=torch.Generator().manual_seed(0)).double()
    classes = torch.tensor([0, 0, 0, 0, 1, 1, 2])
    weights, offsets = model.solve((points @ points.T)[None], classes)

    x, targets = points.numpy(), np.eye(3)[classes]
    shares = 1 / (3 * np.bincount(classes)[classes])
    centred = x - shares @ x
    penalty = 0.3 * shares @ (centred**2).sum(1) / 7
    slopes = np.linalg.solve(
        centred.T * shares @ centred + penalty * np.eye(4), centred.T * shares @ targets
    )
    fitted = (points @ points.T @ weights + offsets)[0].detach().numpy()
    np.testing.assert_allclose(fitted, centred @ slopes + 1 / 3, atol=1e-5)


@pytest.mark.parametrize("method", ON_TENSORS)
def test_each_method_learns_a_small_task(method, toy, tiny_bert):
    """Three made-up classes: 30 sentences each to train on, and 15 others to test."""
    train, test = toy(3, 30, groups=0, filler=2), toy(3, 15, groups=0, filler=2, seed=1)
    chosen = config(
        method=method,
        encoder=tiny_bert if method == "bert-pair" else "cnn",
        train_ways=3,
        train_shots=2,
        train_queries=2,
        chinese=False,
        optimizer="adam",
        dropout=0,
        learning_rate=1e-3,
        steps=150 if method == "bert-pair" else 60,
    )
    fitted = fit_model(Job("three", [Source("three", train)], chosen), CPU)
    model, training = fitted.model, fitted.training
    episodes = sample_episodes(test, shots=2, count=30)
    predicted = predict(model, model.encode_all(model.encoder.prepare(test)), episodes)
    assert make_cell("three", test, episodes, predicted).accuracy > 0.6  # Chance is a third.
    assert np.mean(training.loss[-10:]) < 0.6 * np.mean(training.loss[:10])


def test_ridge_scores_alike_with_and_without_the_shared_gram_matrix():
    model = build_model(config(method="ridge"), CPU)
    generator = torch.Generator().manual_seed(0)
    encoded = {"vectors": torch.randn(30, 16, generator=generator)}
    rows = torch.stack([torch.randperm(30, generator=generator)[:14] for _ in range(4)])
    support, queries = rows[:, :9].view(4, 3, 3), rows[:, 9:]
    shared = model.for_testing(encoded)
    assert "gram" in shared
    assert torch.allclose(
        model.score(shared, support, queries), model.score(encoded, support, queries), atol=1e-3
    )
