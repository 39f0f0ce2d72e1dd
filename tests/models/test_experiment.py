import numpy as np
import pytest

from tinyrel.errors import TinyrelError
from tinyrel.models.benchmark.design import split_settings
from tinyrel.models.benchmark.results import Results
from tinyrel.models.experiment import run_experiment
from tinyrel.models.experiment.grid import expand, load_grid, with_inputs
from tinyrel.models.parts import DataTraits
from tinyrel.models.presets import resolve

GRID = """
title = "Does LoLoss help?"
compare = "loss"
settings = { source = "<data>", method = "proto", vectors = "random", steps = 4, episodes = 30 }
inputs.data = "any relations"

[axes.loss]
plain = {}
loloss = { loloss = 1 }
"""


@pytest.fixture
def run(toy, save, tmp_path):
    (tmp_path / "grid.toml").write_text(GRID)
    inputs = {"data": save(toy(classes=12, groups=0))}
    return lambda out="out", **options: run_experiment(
        tmp_path / "grid.toml", tmp_path / out, **{"inputs": inputs} | options
    )


@pytest.mark.parametrize(
    ("name", "count"),
    [("mick-table6", 24), ("mick-figure3", 120), ("loloss-tables", 16), ("loloss-noise", 4)],
)
def test_the_built_in_grids_are_whole_and_valid(name, count):
    grid = load_grid(name)
    runs = expand(grid, {}, [0], {})
    assert len({run.folder for run in runs}) == count
    for run in runs:
        design, chosen = split_settings(
            with_inputs(grid, run.settings, dict.fromkeys(grid.inputs, "x"))
        )
        assert design.source in ("tinyrel_cm", "fewrel", "x")
        resolve(design.preset, chosen, DataTraits(chinese=False, events="loloss" in name))


def test_a_gain_is_paired_on_the_same_episodes(run, tmp_path):
    _, gains, _ = run()
    loloss, plain = (Results.read(f).cells[0] for f in sorted((tmp_path / "out").glob("*-seed0-*")))
    differences = np.subtract(loloss.by_episode, plain.by_episode)
    [score] = gains.tables[0].rows["loloss"]
    assert score.value == pytest.approx(differences.mean())
    assert score.ci95 == pytest.approx(1.96 * differences.std(ddof=1) / 30**0.5)
    assert score.ci95 < plain.ci95
    assert "Gain over plain" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_finished_runs_are_kept_and_changed_settings_run_anew(run, tmp_path):
    run(only={"loss": ["plain"]})
    [first] = (tmp_path / "out").glob("*/results.json")
    written = first.stat().st_mtime_ns
    accuracy, _, _ = run(seeds=[0, 1])
    assert first.stat().st_mtime_ns == written
    assert "the spread between seeds" in accuracy.text
    run(steps=3)
    assert len(list((tmp_path / "out").glob("*/results.json"))) == 6


def test_the_report_of_one_part_keeps_the_parts_that_were_finished_before(run):
    _, gains, _ = run(only={"loss": ["loloss"]})
    assert "a gain needs plain" in gains.text
    accuracy, gains, _ = run(only={"loss": ["plain"]})
    assert (list(accuracy.tables[0].rows), len(gains.tables)) == (["plain", "loloss"], 1)


def test_changed_data_is_run_anew(run, toy, save):
    before = run(only={"loss": ["plain"]})[0].tables
    save(toy(classes=12, groups=0, seed=1))
    assert run(only={"loss": ["plain"]})[0].tables != before


def test_systems_tested_on_other_episodes_are_not_paired(run, tmp_path):
    (tmp_path / "grid.toml").write_text(GRID.replace("loloss = 1", "episodes = 31"))
    accuracy, gains, _ = run()
    assert (len(accuracy.tables[0].rows), gains.tables) == (2, [])


def test_systems_under_other_protocols_are_marked(run, tmp_path):
    (tmp_path / "grid.toml").write_text(GRID.replace("loloss = 1", 'protocol = "paper"'))
    accuracy, gains, _ = run()
    assert list(accuracy.tables[0].rows) == ["plain (strict protocol)", "loloss (paper protocol)"]
    assert "not like for like" in accuracy.text and "not like for like" in gains.text


def test_two_workers_give_the_same_figures(run):
    assert run("two", workers=2)[0].tables == run("one")[0].tables


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"inputs": {"data": "none.jsonl"}}, "no such file"),
        ({"seed": 1}, "--seeds"),
        ({"inputs": {}}, "needs --input data=SOURCE"),
        ({"only": {"loss": ["x"]}}, "no loss 'x'"),
    ],
)
def test_a_bad_request_is_refused_before_any_run(run, options, cause):
    with pytest.raises(TinyrelError, match=cause):
        run(**options)
