import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from tinyrel import TinyrelError, run_benchmark
from tinyrel.models.benchmark import Results
from tinyrel.models.benchmark.plan import make_plan

QUICK = {"encoder": "ngrams", "steps": 2, "episodes": 3, "shots": 1, "groups": "G0"}


def test_a_run_keeps_the_users_files_and_removes_only_its_own_checkpoints(toy, tmp_path):
    (tmp_path / ".checkpoints").mkdir()
    mine = {".checkpoints/own.pt": "a", "report.html": "b", "results.json": '{"mine": 1}'}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    run_benchmark(toy(), tmp_path, **QUICK)
    kept = [".checkpoints/own.pt", "report.html~", "results.json~"]
    assert [(tmp_path / name).read_text() for name in kept] == list(mine.values())
    assert [path.name for path in (tmp_path / ".checkpoints").iterdir()] == ["own.pt"]


@pytest.mark.parametrize("change", [{"seed": 1}, {"steps": 3}, {"data_seed": 1}], ids=str)
def test_another_run_is_replaced_only_when_asked(toy, tmp_path, change):
    first = run_benchmark(toy(), tmp_path, **QUICK)
    assert run_benchmark(toy(), tmp_path, **QUICK).cells == first.cells
    settings = QUICK | change
    data = toy(seed=settings.pop("data_seed", 0))
    with pytest.raises(TinyrelError, match="--replace"):
        run_benchmark(data, tmp_path, **settings)
    assert Results.read(tmp_path).fingerprint == first.fingerprint
    second = run_benchmark(data, tmp_path, replace=True, **settings)
    assert Results.read(tmp_path).fingerprint == second.fingerprint
    assert first.fingerprint in (tmp_path / "results.json~").read_text()


def test_changed_data_gets_a_folder_of_its_own(toy, save, tmp_path):
    for seed in (0, 0, 1):
        run_benchmark(save(toy(seed=seed)), runs=tmp_path / "runs", **QUICK)
    assert len(list((tmp_path / "runs").iterdir())) == 2


def test_a_run_that_fails_leaves_no_folder(toy, tmp_path):
    with pytest.raises(TinyrelError, match="diverged"):
        run_benchmark(toy(), tmp_path / "out", **QUICK | {"learning_rate": 1e4, "steps": 30})
    assert not list(tmp_path.iterdir())


def test_one_changed_weight_makes_another_run(toy, tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "bert")
    settings = QUICK | {"source": toy(), "encoder": folder}
    before = make_plan(settings).fingerprint
    assert make_plan(settings).fingerprint == before
    weights = {name: each.clone() for name, each in load_file(folder / "model.safetensors").items()}
    weights["embeddings.word_embeddings.weight"][77, 5] += torch.tensor(0.001)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    assert make_plan(settings).fingerprint != before


def test_the_report_says_that_a_model_picked_the_test(toy, tmp_path):
    picked = [replace(instance, extra={"chosen_by": "model"}) for instance in toy()]
    results = run_benchmark(picked, tmp_path, **QUICK)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert results.selection[:30] in page
    assert not any(shown in page for shown in (">None<", "[]"))
    assert run_benchmark(toy(), **QUICK).selection is None
