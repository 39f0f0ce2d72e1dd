"""Users' own methods and encoders."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from tinyrel import (
    Classifier,
    Encoder,
    Results,
    TextMethod,
    TinyrelError,
    VectorMethod,
    run_benchmark,
    run_experiment,
    train_model,
)
from tinyrel.models.encoders.static.cnn import CNN
from tinyrel.models.parts import DataTraits
from tinyrel.models.presets import resolve
from tinyrel.models.registry import ENCODERS, METHODS

QUICK = {"episodes": 10, "shots": 2, "groups": "G0"}
ENGLISH = DataTraits(chinese=False, events=False)
MODULE = """
import tinyrel

class Nearest(tinyrel.VectorMethod):
    def compare(self, support, queries):
        return (queries[:, None] @ support.mT).amax(-1).mT
"""


class Cue(TextMethod):
    """Matches the word that gives a made-up sentence's class."""

    def __init__(self, sign=1):
        self.sign = sign

    def score(self, support, queries):
        def cue(instance):
            return instance.text[instance.head.end : instance.tail.start]

        return [[self.sign * (cue(query) == cue(own[0])) for own in support] for query in queries]


class CueVectors(Encoder):
    width = 12

    def prepare(self, instances):
        return {"cues": torch.tensor([int(i.text.split("cue")[1].split()[0]) for i in instances])}

    def forward(self, inputs):
        return torch.eye(self.width, device=inputs["cues"].device)[inputs["cues"]]


@pytest.fixture
def module(tmp_path, monkeypatch):
    """A user's file in the working folder."""
    monkeypatch.chdir(tmp_path)
    Path("my_file.py").write_text(MODULE)
    return Path("my_file.py")


@pytest.mark.parametrize("preset", ["fast", "best", "paper"])
@pytest.mark.parametrize(("role", "registry"), [("method", METHODS), ("encoder", ENCODERS)])
def test_an_empty_subclass_resolves_as_its_parent(preset, role, registry):
    def settings(part):
        try:
            return resolve(preset, {role: part}, ENGLISH).settings() | {role: None}
        except TinyrelError:
            return "refused"

    for name in registry.built_in:
        assert settings(type("Mine", (registry.find(name).kind,), {})) == settings(name), name


@pytest.mark.parametrize("settings", [{"encoder": "ngrams"}, {"vectors": "random"}], ids=str)
def test_an_empty_subclass_gives_its_parents_result(toy, settings):
    parent = "ridge" if "encoder" in settings else "snail"
    child = type("Mine", (METHODS.find(parent).kind,), {})
    ours, theirs = (
        run_benchmark(toy(), method=method, steps=3, **settings, **QUICK)
        for method in (parent, child)
    )
    assert (ours.cells, ours.training[0].loss) == (theirs.cells, theirs.training[0].loss)


def test_a_text_method_is_given_as_a_class_or_an_object(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(instance.to_dict() for instance in toy())
    right, wrong = (run_benchmark(frame, method=method, **QUICK) for method in (Cue, Cue(-1)))
    assert (right.accuracy, wrong.accuracy, right.config["system"]) == (1, 0, "Cue")
    assert not list(tmp_path.iterdir())


def test_a_text_method_learns_from_no_test_class_and_is_told_no_answer(toy):
    seen = {}

    class Spy(TextMethod):
        def fit(self, instances):
            seen["trained"] = {instance.label for instance in instances}

        def score(self, support, queries):
            seen["shown"] = [*queries, *(instance for own in support for instance in own)]
            # Right every time, if the queries came class by class.
            return np.eye(len(support)).repeat(5, axis=0)

    data = [replace(i, id=f"{i.label}-{i.id}", extra={"gold": i.label}) for i in toy()]
    results = run_benchmark(data, method=Spy, **QUICK)
    assert seen["trained"] == {"L1", "L3", "L5", "L7"}
    assert all((i.label, i.extra, i.id) == (None, {}, i.identity) for i in seen["shown"])
    assert results.accuracy < 0.45
    assert not results.training[0].skipped


@pytest.mark.parametrize("encoder", [CueVectors, CueVectors()])
def test_an_encoder_with_no_weights_serves_benchmarks_and_the_classifier(toy, encoder):
    results = run_benchmark(toy(), encoder=encoder, **QUICK)
    assert (results.accuracy, results.training[0].steps) == (1, 0)
    queries = [instance.to_dict() for instance in toy(seed=1)]
    predicted = Classifier(toy(), encoder=encoder).predict(queries)
    assert [p.label for p in predicted] == [query["label"] for query in queries]


def test_each_fold_trains_its_own_copy_of_an_object(toy):
    class Scaled(VectorMethod):
        def __init__(self, scale):
            super().__init__()
            self.scale = torch.nn.Parameter(torch.tensor(scale))

        def compare(self, support, queries):
            return self.scale * queries @ support.mean(2).mT

    given = Scaled(2.0)
    results = run_benchmark(toy(), method=given, encoder=CueVectors, steps=3, episodes=2, shots=2)
    first, second = (training.loss for training in results.training)
    assert first == second and first[0] > first[-1]
    assert given.scale == 2


def test_a_users_file_serves_the_command_and_a_grid(tinyrel, module, toy, save, monkeypatch):
    flags = ["--encoder", "ngrams", "--steps", 2, "--episodes", 5, "--shots", 2]
    done = tinyrel("benchmark", save(toy()), "--method", "my_file:Nearest", *flags)
    assert "Nearest on ngrams" in done.stdout
    Path("grid.toml").write_text(
        'title = "T"\ncompare = "m"\n[axes.m]\nmine = { method = "my_file:Nearest" }'
    )
    settings = QUICK | {"source": save(toy()), "encoder": "ngrams", "steps": 2}
    monkeypatch.syspath_prepend(Path.cwd())
    path_before = list(sys.path)
    run_experiment("grid.toml", "out", **settings)
    run_experiment("grid.toml", "out", **settings)
    assert (len(list(Path("out").glob("mine-*"))), sys.path) == (1, path_before)
    module.write_text(MODULE.replace("amax", "mean"))
    run_experiment("grid.toml", "out", **settings)
    first, second = (Results.read(folder).training for folder in Path("out").glob("mine-*"))
    assert first[0].loss != second[0].loss


def test_an_installed_package_adds_a_name(module, monkeypatch):
    Path("site/plug-1.dist-info").mkdir(parents=True)
    Path("site/plug-1.dist-info/METADATA").write_text("Name: plug\nVersion: 1\n")
    points = "[tinyrel.methods]\nnearest = plug:Nearest\n"
    Path("site/plug-1.dist-info/entry_points.txt").write_text(points)
    module.rename("site/plug.py")
    monkeypatch.syspath_prepend(Path("site").absolute())
    assert resolve("fast", {"method": "nearest"}, ENGLISH).method.kind.__name__ == "Nearest"


def test_a_model_folder_finds_a_users_method_from_anywhere(module, toy, tmp_path, monkeypatch):
    module.write_text("from tinyrel.models.methods.ridge import Ridge\nclass Mine(Ridge): ...")
    train_model(toy(), "model", method="my_file:Mine", encoder="ngrams", steps=0)
    monkeypatch.chdir("model")
    assert (
        type(Classifier(toy(), model=tmp_path / "model").recipe.features.model).__name__ == "Mine"
    )


class WrongShape(TextMethod):
    def score(self, support, queries):
        return [0] * len(queries)


def bare(self, rows):
    return torch.zeros(3, 3)


class Transposed(VectorMethod):
    def compare(self, support, queries):
        return support.mean(2) @ queries.mT


class Centred(CNN):
    """It keeps what it fits in a plain attribute, which neither a stack nor a folder holds."""

    centre = 0

    def fit(self, inputs, training):
        self.centre = super().forward(inputs).mean(0)
        return inputs

    def forward(self, inputs):
        return super().forward(inputs) - self.centre


def test_an_encoder_that_would_be_stored_without_what_it_fitted_is_refused(toy, tmp_path):
    settings = {"vectors": "random", "steps": 0, "train_shots": 2}
    with pytest.raises(TinyrelError, match="register_buffer"):
        train_model(toy(), tmp_path / "model", encoder=f"{__file__}:Centred", **settings)
    assert not list(tmp_path.iterdir())


def test_a_stage_that_draws_random_numbers_repeats_and_leaves_the_callers_alone(toy):
    class Noisy(CueVectors):
        def prepare(self, instances):
            return {"cues": torch.randint(12, (len(instances),))}

    before = torch.get_rng_state()
    first, second = (run_benchmark(toy(), encoder=Noisy, **QUICK) for _ in range(2))
    assert first.cells == second.cells
    assert torch.equal(torch.get_rng_state(), before)
    assert (first.config["system"], first.config["steps"]) == ("proto on Noisy", 0)


def test_the_splits_of_a_dataset_dict_are_trained_and_tested_on(toy):
    splits = {"train": toy()[0::2], "test": toy()[1::2]}
    results = run_benchmark(splits, encoder="ngrams", steps=1, episodes=2, shots="1,2")
    assert [(cell.group, cell.shots) for cell in results.cells] == [("G1", 1), ("G1", 2)]
    assert results.training[0].instances == 56


class NoNumbers(VectorMethod):
    def compare(self, support, queries):
        return queries @ support.mean(2).mT * torch.nan


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "nowhere:Mine"}, "cannot import nowhere:Mine"),
        ({"method": "my_file:Missing"}, "my_file has no class Missing"),
        ({"method": "json:JSONDecoder"}, "must be a subclass"),
        ({"method": VectorMethod}, "must define compare"),
        ({"encoder": "my_file:Nearest"}, "must be a subclass of tinyrel's Encoder"),
        ({"method": WrongShape}, "must give 20 rows of 4 scores"),
        ({"method": NoNumbers, "encoder": CueVectors}, "not numbers"),
        ({"method": NoNumbers, "encoder": "ngrams"}, "not a number before any training"),
        ({"method": Transposed, "encoder": "ngrams"}, r"`compare` must give a tensor \[B, M, N\]"),
        ({"encoder": type("Wide", (CueVectors,), {"width": 9, "forward": bare})}, "rows, width"),
        ({"encoder": type("Bare", (CueVectors,), {"prepare": bare})}, "a dict of torch tensors"),
        ({"encoder": CueVectors, "enrich": "sample"}, "enrich has no effect"),
        ({"encoder": Centred, "vectors": "random", "stack": 2}, "stack has no effect"),
        ({"step": 3}, "did you mean steps"),
        ({"method": Cue, "steps": 5}, "steps has no effect on Cue"),
        ({"method": Cue, "encoder": "cnn"}, "encoder has no effect on Cue"),
        ({"method": Cue, "enrich": "sample"}, "enrich has no effect on Cue"),
        ({"method": Cue, "preset": "paper"}, "paper preset has no effect"),
        ({"encoder": CueVectors, "steps": 5}, "steps has no effect on a model with no weights"),
        ({"encoder": "ngrams", "layers": 2}, "layers has no effect on ridge on ngrams"),
        ({"encoder": "ngrams", "vectors": "random"}, "vectors has no effect"),
        ({"encoder": "ngrams", "dropout": 0.5}, "dropout has no effect"),
        ({"encoder": "ngrams", "steps": 0, "loloss": 1}, "loloss has no effect with no training"),
        ({"encoder": "ngrams", "stack": 4}, "stack has no effect"),
        ({"encoder": "ngrams", "chinese": True}, "chinese"),
        ({"method": "gnn", "vectors": "random", "train_ways": 3}, "train_ways has no effect"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_work_or_take_effect_is_refused(module, toy, settings, cause):
    with pytest.raises(TinyrelError, match=cause):
        run_benchmark(toy(), **QUICK, **settings)


@pytest.mark.parametrize(
    "settings", [{"method": "proto"}, {"shots": [5]}, {"encoder": CueVectors()}]
)
def test_training_refuses_what_the_folder_would_not_hold(toy, tmp_path, settings):
    with pytest.raises(TinyrelError, match=r"needs the method ridge|not a setting|names its parts"):
        train_model(toy(), tmp_path / "model", **{"encoder": "ngrams"} | settings)
    assert not list(tmp_path.iterdir())


def test_no_steps_still_fit_the_closed_forms(toy, tmp_path):
    training = train_model(toy(), tmp_path / "model", encoder="ngrams", steps=0)
    encoder = Classifier(toy(seed=1), model=tmp_path / "model").recipe.features.model.encoder
    assert (training.steps, training.skipped) == (0, False)
    assert encoder.classifiers.any() and not encoder.log_weights.any()
