import json

import numpy as np
import pytest
import torch

from tests.models.helpers import model
from tinyrel import TextMethod, TinyrelError, run_benchmark
from tinyrel.episodes import Episodes
from tinyrel.models.benchmark.nota import best_threshold
from tinyrel.models.benchmark.plan import make_plan
from tinyrel.models.methods.base import EpisodeBatch

HALF = {"nota": 0.5, "ways": 3, "shots": 3, "episodes": 20}


class SameCue(TextMethod):
    """Its scores are far from 0 and 1, so only a fitted threshold can part them."""

    scores_classes_alone = True

    def score(self, support, queries):
        def cue(instance):
            return instance.text[instance.head.end : instance.tail.start]

        return [[70 + (cue(query) == cue(own[0])) for own in support] for query in queries]


def test_a_threshold_is_fitted_even_for_a_method_that_learns_nothing(toy, tmp_path):
    [cell] = run_benchmark(toy(classes=12, groups=0), tmp_path, method=SameCue, **HALF).cells
    assert (cell.accuracy, cell.threshold, cell.confusion[-1][-1]) == (1, 70.5, 20 * 15)
    line = json.loads((tmp_path / "episodes.jsonl").read_bytes().splitlines()[0])
    assert line["predicted"][15:] == [None] * 15
    assert "5. none of the above" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("method", ["ridge", "matching"])
def test_a_model_beats_always_answering_none_of_the_above(toy, method):
    settings = {"method": method, "encoder": "ngrams", "steps": 5}
    assert run_benchmark(toy(classes=12, groups=0), **settings, **HALF).accuracy > 0.75


@torch.no_grad()
def test_a_vectors_length_does_not_move_ridges_scores():
    ridge = model(method="ridge", encoder="ngrams")
    vectors = torch.randn(6, 8, generator=torch.Generator().manual_seed(0))
    support, queries = torch.tensor([[[0, 1], [2, 3]]]), torch.tensor([[4, 5]])
    batch = EpisodeBatch(support, queries, classes=torch.tensor([[0, 1]]), nota=True)
    plain, stretched = (
        ridge.answer(ridge.for_testing({"vectors": vectors * lengths}), batch)
        for lengths in (1, torch.arange(1, 7)[:, None])
    )
    torch.testing.assert_close(plain, stretched)


def test_the_threshold_comes_from_classes_that_are_neither_tested_nor_trained_on(toy):
    settings = {"train": toy(classes=12, groups=0), "encoder": "ngrams", "steps": 2, **HALF}
    plan = make_plan({"test": toy(classes=4, groups=0, seed=1), **settings})
    [(fold, _)] = plan.folds
    parts = fold.test, plan.held_out[fold.name].instances, fold.training[0].instances
    tested, held, trained = ({instance.label for instance in part} for part in parts)
    assert (len(tested), len(held), len(trained), len(tested | held | trained)) == (4, 4, 4, 12)
    one, other = (
        run_benchmark(test=toy(classes=4, groups=0, seed=seed), **settings).cells[0]
        for seed in (1, 2)
    )
    assert one.draw != other.draw
    assert one.threshold == other.threshold


@pytest.mark.parametrize(
    ("best", "targets", "threshold"),
    [
        ([1, 2, 4, 5], [-1, -1, 0, 0], 3),
        ([1, 2, 2, 2], [-1, -1, 0, 0], 1.5),  # Equal scores cannot be parted.
        ([1, 2, 3, 4], [-1, 1, -1, 0], 3.5),  # A wrong answer is no loss.
        ([1, 2, 3, 4], [0, 0, 0, -1], 0),
    ],
)
def test_the_threshold_is_the_most_accurate_one(best, targets, threshold):
    scores = torch.tensor([[[score, 0] for score in best]])
    unread = np.zeros((1, 2, 1))
    episodes = Episodes((), unread, unread, unread, np.array([targets]))
    assert best_threshold(scores, episodes) == threshold


def test_a_group_keeps_one_class_back_and_is_left_out_if_it_has_only_two(caplog):
    plan = make_plan({"source": "sample", "nota": 0.5, "shots": 1, "episodes": 1})
    ways = {fold.name: cells[0].ways for fold, cells in plan.folds}
    assert ways == {"D-D": 4, "D-F": 5}
    assert "Left out D-S, F-U" in caplog.text


@pytest.mark.parametrize(
    ("classes", "settings", "cause"),
    [
        (12, {"method": "gnn"}, "gnn cannot answer none of the above: its scores only rank"),
        (12, {"method": "snail"}, "snail cannot answer none of the above"),
        (3, {}, "3-way episodes need 4 classes"),
        (5, {}, "fitted on training classes.*give other classes with --train"),
        (12, {"nota": 50}, "nota: Input should be less than or equal to 0.9"),
    ],
)
def test_a_test_that_cannot_be_run_is_refused(toy, classes, settings, cause):
    with pytest.raises(TinyrelError, match=cause):
        run_benchmark(toy(classes=classes, groups=0), **HALF | settings)
