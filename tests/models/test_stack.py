from itertools import islice

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from tests.models.helpers import CPU, config, needs_cuda
from tinyrel.models.benchmark import run_benchmark
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.encoders.base import moved
from tinyrel.models.experiment import run_experiment
from tinyrel.models.training import fitting
from tinyrel.models.training import trainer as trainer_module
from tinyrel.models.training.fitting import Job, build_model
from tinyrel.models.training.trainer import Trainee, Trainer
from tinyrel.sources import Source

SMALL = {"train_ways": 3, "train_shots": 2, "train_queries": 2, "steps": 4, "learning_rate": 0.01}
STACKABLE = [
    {"method": "proto"},
    {"method": "proto", "distance": "plain", "relu": False, "gradient_limit": None},
    {"method": "proto", "optimizer": "adam", "slow_every": 3, "loloss": 0.5, "dropout": 0},
    {"method": "proto", "encoder": "transformer"},
    *({"method": name} for name in ("matching", "relation", "proto-att", "hatt", "gnn", "snail")),
]


@pytest.fixture
def trainees(toy):
    """Three runs that differ in seed, in data and in the length of their sentences."""

    def make(device=CPU, dtype=torch.float64, **settings):
        made = []
        for seed in range(3):
            data = Source("toy", toy(size=8 + seed, seed=seed, filler=2 + 2 * seed))
            job = Job(f"run {seed}", [data], config(**SMALL | settings, seed=seed))
            model = build_model(job.config, device).to(dtype)
            inputs = moved(model.encoder.prepare(job.training.instances), device)
            made.append(Trainee(job.name, model, inputs, job.tasks))
        return made

    return make


def trained(trainees, **options):
    trainer = Trainer(trainees, **options)
    list(trainer.train())
    return trainer.losses, [trainee.model.cpu().state_dict() for trainee in trainees]


@pytest.mark.parametrize("settings", STACKABLE, ids=str)
def test_a_stacked_run_equals_the_same_run_alone(trainees, settings):
    losses, weights = trained(trainees(**settings), stacked=True)
    for run, alone in enumerate(trainees(**settings)):
        own_losses, [own_weights] = trained([alone])
        torch.testing.assert_close(losses[run], own_losses[0])
        torch.testing.assert_close(weights[run], own_weights)
    assert not torch.allclose(losses[0], losses[1])


class ReadsBack(TorchDispatchMode):
    """Notes each operation that gives Python a value, or whose result's shape depends on one."""

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        tags = torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape
        # Indexing is tagged too, but only a mask makes its shape depend on values.
        is_plain_index = function is torch.ops.aten.index.Tensor and all(
            index is None or index.dtype != torch.bool for index in arguments[1]
        )
        if any(tag in function.tags for tag in tags) and not is_plain_index:
            self.found.append(str(function))
        return function(*arguments, **options or {})


@pytest.mark.parametrize("settings", STACKABLE, ids=str)
def test_a_stacked_step_reads_nothing_back(trainees, settings):
    def reads(trainer):
        trainer.runs.learner.train()
        draws = trainer.draw(range(1))
        with ReadsBack() as watch:
            trainer.slow_step(*draws)
        return watch.found

    assert reads(Trainer(trainees(**settings), stacked=True)) == []
    assert reads(Trainer(trainees(**settings)[:1]))  # Alone, a CPU trims the padding.


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_a_stopped_stack_resumes(trainees, tmp_path, monkeypatch, device, optimizer):
    monkeypatch.setattr(trainer_module, "CHECKPOINT_SECONDS", 0)
    arguments = torch.device(device), torch.float32
    settings = {"optimizer": optimizer, "steps": 16}
    checkpoints = Checkpoints(tmp_path, "run")
    stopped = Trainer(trainees(*arguments, **settings), stacked=True).train(checkpoints)
    list(islice(stopped, 7))
    stopped.close()
    resumed = Trainer(trainees(*arguments, **settings), stacked=True)
    assert next(iter(list(resumed.train(checkpoints)))) == 6
    unbroken, _ = trained(trainees(*arguments, **settings), stacked=True)
    assert torch.equal(resumed.losses, unbroken)


@needs_cuda
@pytest.mark.parametrize("settings", STACKABLE, ids=str)
def test_steps_replayed_on_cuda_equal_those_of_the_cpu(trainees, settings):
    settings = settings | {"steps": 36, "learning_rate": 0.001}
    on_cuda = trained(trainees(torch.device("cuda"), **settings), stacked=True)
    on_cpu = trained(trainees(**settings), stacked=True)
    torch.testing.assert_close(on_cuda, on_cpu, rtol=1e-4, atol=1e-5)


QUICK = {"method": "proto", "vectors": "random", "steps": 3, "episodes": 20, "shots": [2]}


@pytest.fixture
def stack_sizes(monkeypatch):
    sizes = []

    def counting(trainees, **options):
        sizes.append(len(trainees))
        return Trainer(trainees, **options)

    monkeypatch.setattr(fitting, "Trainer", counting)
    return sizes


def test_a_benchmark_stacks_its_folds(toy, stack_sizes):
    data = toy(classes=12, groups=3)
    stacked, alone = (run_benchmark(data, stack=n, device="cpu", **QUICK) for n in (8, None))
    assert stack_sizes == [3, 1, 1, 1]
    assert stacked.accuracy == pytest.approx(alone.accuracy, abs=0.005)


def test_a_stack_that_does_not_fit_is_halved(toy, stack_sizes, monkeypatch):
    def slow_step(trainer, *arguments, original=Trainer.slow_step, **options):
        if len(trainer.trainees) > 2:
            raise torch.OutOfMemoryError
        return original(trainer, *arguments, **options)

    monkeypatch.setattr(Trainer, "slow_step", slow_step)
    results = run_benchmark(toy(classes=12, groups=4), stack=8, **QUICK)
    assert (stack_sizes, [t.steps for t in results.training]) == ([4, 2, 2], [3] * 4)


def test_an_experiment_stacks_its_seeds_and_alike_variants(toy, save, tmp_path, stack_sizes):
    variants = "plain = {}\nnoisy = { label_noise = 0.3 }\nloloss = { loloss = 1 }"
    (tmp_path / "grid.toml").write_text(f'title = "T"\ncompare = "a"\n[axes.a]\n{variants}')
    settings = QUICK | {"source": save(toy()), "stack": 8}
    sections = run_experiment(tmp_path / "grid.toml", tmp_path / "out", seeds=[0, 1], **settings)
    assert stack_sizes == [8, 4]
    assert list(sections[0].tables[0].rows) == ["plain", "noisy", "loloss"]
