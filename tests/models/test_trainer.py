import copy
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from tests.models.helpers import CPU, config
from tinyrel.errors import TinyrelError
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.common.training_set import training_set
from tinyrel.models.encoders.base import take
from tinyrel.models.training import trainer as trainer_module
from tinyrel.models.training.fitting import Job, build_model
from tinyrel.models.training.tasks import Tasks
from tinyrel.models.training.trainer import Trainee, Trainer
from tinyrel.sources import Source

SMALL = {"train_ways": 3, "train_shots": 2, "train_queries": 2}


def set_up(instances, **settings):
    job = Job("toy", [Source("toy", instances)], config(**SMALL | settings))
    model = build_model(job.config, CPU)
    inputs = model.encoder.prepare(job.training.instances)
    return Trainer([Trainee(job.name, model, inputs, job.tasks)])


def weights(trainer):
    return [weight.detach().clone() for weight in trainer.weights]


def test_updates_follow_algorithm_1_line_by_line(toy, monkeypatch):
    monkeypatch.setattr(trainer_module, "_WEIGHT_DECAY", 0)
    rates = {"learning_rate": 0.001, "fast_learning_rate": 0.05}
    trainer = set_up(toy(), slow_every=3, **rates, gradient_limit=None, dropout=0)
    [trainee], classifier = trainer.trainees, trainer.runs.learner.classifier
    encoder = copy.deepcopy(trainee.model.eval().encoder)
    fast = [classifier.weight.clone(), classifier.bias.clone()]
    targets = torch.tensor([0, 0, 1, 1, 2, 2])
    for first in (0, 3):
        episodes = [trainee.tasks.draw(step).rows for step in range(first, first + 3)]
        slow_loss = 0
        for episode in episodes:
            vectors = encoder(take(trainee.inputs, torch.tensor(episode).flatten())).view(3, 4, -1)
            support, queries = vectors[:, :2], vectors[:, 2:].flatten(0, 1)
            matching = cross_entropy(-(torch.cdist(queries, support.mean(1)) ** 2), targets)
            weight, bias = (tensor.detach().requires_grad_() for tensor in fast)
            support_loss = cross_entropy(support.flatten(0, 1) @ weight.T + bias, targets)
            slow_loss = slow_loss + support_loss + matching
            gradients = torch.autograd.grad(support_loss, [weight, bias], retain_graph=True)
            fast = [old - 0.05 * gradient for old, gradient in zip(fast, gradients, strict=True)]
        gradients = torch.autograd.grad(slow_loss, list(encoder.parameters()))
        for parameter, gradient in zip(encoder.parameters(), gradients, strict=True):
            parameter.data -= 0.001 * gradient

        trainer.slow_step(*trainer.draw(range(first, first + 3)))
        torch.testing.assert_close([classifier.weight, classifier.bias], fast)
        torch.testing.assert_close(trainer.weights, list(encoder.parameters()))


def test_the_slow_learner_steps_once_in_epsilon_episodes_and_slows_at_half_way(toy):
    trainer = set_up(toy(), steps=11, slow_every=3)
    seen = [(done, trainer.optimizer.param_groups[0]["lr"]) for done in trainer.train()]
    assert seen == [(0, 0.1), (3, 0.1), (6, 0.1), (9, 0.01), (11, 0.01)]


@pytest.mark.parametrize(
    "change",
    [
        {"support_classifier": False},
        {"loloss": 0.5},
        {"seed": 1},
        {"dropout": 0},
        {"distance": "plain"},
        {"matching_weight": 0.2},
        {"gradient_limit": 0.01},
    ],
    ids=str,
)
def test_a_run_repeats_exactly_and_each_setting_changes_it(toy, change):
    def trained(**settings):
        trainer = set_up(toy(), steps=4, **settings)
        torch.manual_seed(len(settings))
        list(trainer.train())
        return weights(trainer)[0]

    assert torch.equal(trained(), trained(seed=0))
    assert not torch.equal(trained(), trained(**change))


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_a_stopped_run_resumes_to_the_same_weights(toy, tmp_path, monkeypatch, optimizer):
    monkeypatch.setattr(trainer_module, "CHECKPOINT_SECONDS", 0)
    settings = {"steps": 10, "optimizer": optimizer, "learning_rate": 0.01, "method": "proto-att"}
    unbroken = set_up(toy(), **settings)
    list(unbroken.train())
    stopped = set_up(toy(), **settings)
    list(islice(stopped.train(Checkpoints(tmp_path)), 5))
    resumed = set_up(toy(), **settings)
    assert next(iter(list(resumed.train(Checkpoints(tmp_path))))) == 4
    torch.testing.assert_close(weights(resumed), weights(unbroken), rtol=0, atol=0)
    assert torch.equal(resumed.losses, unbroken.losses)


def test_enrichment_joins_in_the_middle_phase_only(toy):
    chosen = config(**SMALL, steps=90)
    other = toy(groups=0, seed=1)
    names = ["NA", "unknown", "no_relation"] * 3
    other += [replace(i, label=name) for i, name in zip(toy(groups=0, seed=2), names, strict=False)]
    training = training_set([Source("own", toy()), Source("other", other)], chosen)
    tasks = Tasks(training, chosen)
    origins = [set(training.enrichment[tasks.draw(step).rows].ravel()) for step in range(90)]
    assert all(found == {0} for found in origins[:30] + origins[60:])
    assert sum(found == {0, 1} for found in origins[30:60]) > 15
    assert training.left_out == {"labelled NA in an enrichment source": 9}


def test_an_episode_has_distinct_instances_of_classes_sorted_by_name(toy):
    chosen = config(**SMALL)
    training = training_set([Source("toy", toy())], chosen)
    for step in range(20):
        episode = Tasks(training, chosen).draw(step).rows
        labels = [{training.instances[row].label for row in rows} for rows in episode]
        assert len(np.unique(episode)) == 12
        assert labels == [{label} for label in sorted(set().union(*labels))]


def test_labels_that_share_a_relation_train_as_one_class(sample):
    training = training_set([sample], config(**SMALL))
    number = {i.label: n for i, n in zip(training.instances, training.classes, strict=True)}
    assert number["DISEASE-CAUSE-FOOD"] == number["DISEASE-CAUSE-DISEASE"]
    assert number["DISEASE-CAUSE-FOOD"] != number["DISEASE-NO-FOOD"]


def test_small_classes_and_rows_past_the_limit_are_counted(toy):
    instances = toy() + [replace(instance, label="rare") for instance in toy(seed=1)[:3]]
    training = training_set([Source("toy", instances)], config(**SMALL, max_training=83))
    assert training.left_out == {"in classes of fewer than 4": 3, "past the limit of 83": 32}
    assert set(Counter(training.classes).values()) == {10}


def test_label_noise_moves_about_the_share_asked_for(toy):
    sources = [Source("toy", toy(size=50, groups=0))]
    clean, noisy = (training_set(sources, config(**SMALL, label_noise=n)) for n in (0, 0.4))
    assert 0.3 < (clean.classes != noisy.classes).mean() <= 0.4


def test_a_method_with_fixed_ways_needs_that_many_training_classes(toy):
    chosen = config(**SMALL, method="gnn")
    with pytest.raises(TinyrelError, match=r"3-way episodes, but there are 2"):
        Tasks(training_set([Source("toy", toy(classes=2))], chosen), chosen)


@pytest.mark.parametrize(
    "damage", [lambda b: b[:100], lambda b: b[:-9] + b"\x01" * 9, lambda b: b""]
)
def test_a_damaged_checkpoint_is_named_and_training_starts_again(toy, tmp_path, caplog, damage):
    unbroken = set_up(toy(), steps=3)
    list(unbroken.train(Checkpoints(tmp_path)))
    [file] = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    again = set_up(toy(), steps=3)
    assert list(again.train(Checkpoints(tmp_path))) == [0, 1, 2, 3]
    assert torch.equal(again.losses, unbroken.losses)
    assert f"{file} is damaged" in caplog.text
