import json
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.models.helpers import needs_cuda
from tinyrel.episodes import NONE_OF_THE_ABOVE, Episodes
from tinyrel.errors import TinyrelError
from tinyrel.models.benchmark import run_benchmark
from tinyrel.models.benchmark.plan import make_plan
from tinyrel.models.benchmark.published import published_rows
from tinyrel.models.benchmark.results import Results
from tinyrel.models.benchmark.scoring import episode_records, make_cell
from tinyrel.models.benchmark.summary import benchmark_tables, conditions

QUICK = {"steps": 10, "episodes": 40, "shots": [5]}


def test_the_command_writes_files_that_agree_with_each_other(tinyrel, tmp_path, sample):
    flags = ["--encoder", "ngrams", "--steps", 5, "--episodes", 30, "--groups", "D-S, F-U"]
    done = tinyrel("benchmark", "sample", "--out", "run", *flags)
    results = json.loads((tmp_path / "run/results.json").read_text(encoding="utf-8"))
    episodes = [
        json.loads(line) for line in (tmp_path / "run/episodes.jsonl").read_bytes().splitlines()
    ]
    labels = {instance.id: instance.label for instance in sample.instances}
    assert [(c["group"], c["ways"], c["shots"]) for c in results["cells"]] == [
        ("D-S", 2, 5),
        ("F-U", 2, 5),
    ]
    for cell in results["cells"]:
        own = [episode for episode in episodes if episode["group"] == cell["group"]]
        pairs = [pair for e in own for pair in zip(e["queries"], e["predicted"], strict=True)]
        assert cell["accuracy"] == pytest.approx(
            sum(labels[i] == p for i, p in pairs) / 300, abs=1e-6
        )
        assert f"{100 * cell['accuracy']:.1f}" in done.stdout
    assert "strict protocol" in done.stdout
    assert "model-labelled" in done.stdout
    assert Results.read(tmp_path / "run").cells[0].episodes == 30


def test_training_from_a_file_imports_no_library_that_servers_lack(toy, save, tmp_path):
    code = (
        "import sys; from tinyrel.models.benchmark import run_benchmark;"
        f"run_benchmark({save(toy())!r}, method='proto', vectors='random', steps=2, episodes=2);"
        "print(sorted({'datasets', 'streamlit', 'jieba', 'transformers'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "[]\n", done.stderr


@pytest.mark.parametrize("events", [False, True])
def test_true_labels_score_high_and_shuffled_labels_score_chance(
    toy, save, tmp_path, tiny_bert, events
):
    instances = toy(size=60, events=events)
    settings = QUICK | {"encoder": tiny_bert, "episodes": 200, "groups": ["G0"]}
    assert run_benchmark(save(instances), tmp_path / "true", **settings).cells[0].accuracy > 0.8
    labels = [(instance.label, instance.group) for instance in instances]
    random.Random(0).shuffle(labels)
    shuffled = [replace(i, label=n, group=g) for i, (n, g) in zip(instances, labels, strict=True)]
    [cell] = run_benchmark(save(shuffled), tmp_path / "shuffled", **settings).cells
    assert cell.accuracy == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize("protocol", ["strict", "paper"])
def test_no_test_instance_reaches_training_by_any_source(toy, protocol):
    data = toy()
    asked = data[0]
    copies = [
        replace(asked, id=str(number), text=text, label="other", group=None)
        for number, text in enumerate(
            [asked.text[:-1] + "!?", asked.text + " And so it goes on.", asked.text[:-2]]
        )
    ]
    enrichment = toy(groups=0, seed=1) + copies
    settings = {"source": data, "train": data, "enrich": [data, enrichment], "protocol": protocol}
    fold, _ = make_plan(settings | {"episodes": 1, "encoder": "ngrams"}).folds[0]
    training = [instance for source in fold.training for instance in source.instances]
    assert {i.label for i in training} - {"other"} == {"L1", "L3", "L5", "L7"}
    assert sum(i.label == "other" for i in training) == (0 if protocol == "strict" else 3)


def test_disjoint_trains_on_no_relation_of_the_test_and_draws_the_strict_episodes(sample):
    def relations(instances):
        return {sample.schema.label(i.group, i.label).relation for i in instances}

    settings = {"source": "sample", "enrich": ["sample"], "episodes": 2}
    plans = (make_plan(settings | {"protocol": p}).folds for p in ("strict", "disjoint"))
    for (usual, usual_cells), (fold, cells) in zip(*plans, strict=True):
        assert (cells[0].queries == usual_cells[0].queries).all()
        unrelated = relations(usual.training[0].instances) - relations(fold.test)
        assert [relations(source.instances) for source in fold.training] == [unrelated] * 2


def test_without_a_schema_disjoint_goes_by_names_and_knows_na_by_any(toy, caplog):
    names = {"L0": "cause", "L1": "Cause", "L2": "NA", "L3": "no_relation"}
    data = [replace(i, label=names.get(i.label, i.label)) for i in toy()]
    fold, _ = make_plan({"source": data, "protocol": "disjoint", "episodes": 1}).folds[0]
    assert {instance.label for instance in fold.training[0].instances} == {"L5", "L7"}
    assert "disjoint compares their names" in caplog.text


def test_small_test_classes_are_left_out_only_when_asked_and_never_trained_on(toy):
    data = [i for n, i in enumerate(toy()) if i.label not in ("L0", "L1", "L3", "L5") or n < 72]
    with pytest.raises(TinyrelError, match=r"class L0 has 9 instances.*--skip-small-classes"):
        make_plan({"source": data, **QUICK}).folds  # noqa: B018
    settings = QUICK | {"encoder": "ngrams", "skip_small_classes": True, "train_shots": 2}
    results = run_benchmark(data, **settings)
    assert [(cell.group, cell.labels) for cell in results.cells] == [("G0", ["L2", "L4", "L6"])]
    assert "too small: L0 in G0, L1 in G1, L3 in G1, L5 in G1." in conditions(results)
    assert results.training[0].classes == 4


def test_a_sample_of_each_class_is_tested_and_the_rest_is_not_trained_on(toy):
    settings = {"source": toy(), "per_class": 8, "shots": 2, "episodes": 50}
    fold, [episodes] = make_plan(settings).folds[0]
    assert len(np.union1d(episodes.support, episodes.queries)) == 4 * 8
    assert {instance.group for instance in fold.training[0].instances} == {"G1"}


def test_the_report_shows_a_mislabelled_sentence_first_with_its_mentions(toy, tmp_path):
    first, *others = toy()
    wrong = replace(first, label="L2", text=f"{first.text} <i>")
    results = run_benchmark([wrong, *others], tmp_path, **QUICK, encoder="ngrams", groups="G0")
    mistake = results.mistakes["G0"][0]
    assert (mistake.instance, mistake.expected, mistake.predicted) == (wrong, "L2", "L0")
    lines = (tmp_path / "episodes.jsonl").read_bytes().splitlines()
    assert mistake.asked == sum(wrong.id in json.loads(line)["queries"] for line in lines)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f'<mark class="head">{first.head.text}</mark> cue0 <mark class="tail">' in page
    assert "&lt;i&gt;" in page
    assert "cue0" not in (tmp_path / "results.json").read_text("utf-8")


def test_a_query_can_be_none_of_its_episodes_classes(toy):
    episodes = Episodes(
        labels=("a", "b", "c"),
        classes=np.array([[2, 0]]),
        support=np.array([[[0], [1]]]),
        queries=np.array([[2, 3, 4]]),
        targets=np.array([[1, NONE_OF_THE_ABOVE, NONE_OF_THE_ABOVE]]),
    )
    predicted = np.array([[1, NONE_OF_THE_ABOVE, 0]])
    cell = make_cell("group", toy(), episodes, predicted)
    assert cell.accuracy == pytest.approx(2 / 3)
    assert cell.confusion == [[1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 1]]
    assert next(episode_records("group", toy(), episodes, predicted))["predicted"] == [
        "a",
        None,
        "c",
    ]


def test_test_sentences_change_nothing_that_is_trained(toy, tiny_bert):
    def losses(instances):
        results = run_benchmark(instances, **QUICK, encoder=tiny_bert, groups=["G0"])
        return results.training[0].loss

    others = [
        new if new.group == "G0" else old for old, new in zip(toy(), toy(seed=1), strict=True)
    ]
    assert losses(toy()) == losses(others) != losses(toy(seed=1))


@pytest.mark.parametrize("group", [None, "other"])
def test_a_training_file_with_the_test_classes_is_not_trained_on(toy, save, group):
    train = save([replace(instance, group=group) for instance in toy(seed=1)], "train.jsonl")
    fold, _ = make_plan({"test": save(toy()), "train": train, "episodes": 1}).folds[0]
    assert {instance.label for instance in fold.training[0].instances} == {"L1", "L3", "L5", "L7"}
    assert fold.left_out == {"in a test class": 56}


def test_a_row_without_a_label_is_named_by_its_line(toy, save):
    with pytest.raises(TinyrelError, match=r"data\.jsonl, line 113: this instance has no label"):
        make_plan({"source": save([*toy(), replace(toy(seed=1)[0], label=None)])})


def test_a_flat_source_is_split_by_class_and_by_seed(toy, save):
    path = save(toy(classes=12, groups=0))

    def classes(seed):
        [(fold, _)] = make_plan({"source": path, "seed": seed, "episodes": 1}).folds
        return [{i.label for i in part} for part in (fold.test, fold.training[0].instances)]

    test, train = classes(0)
    assert (len(test), len(train), test & train) == (5, 7, set())
    assert classes(0) == [test, train] != classes(1)


def test_with_too_few_classes_all_are_tested_and_training_is_skipped(toy, save, tmp_path):
    results = run_benchmark(save(toy(classes=3, groups=0)), tmp_path, **QUICK, encoder="ngrams")
    assert (results.cells[0].ways, results.training[0].steps) == (3, 0)
    assert results.cells[0].accuracy > 0.9


def test_fewrel_has_its_four_settings_and_the_papers_training_task(real_data):
    subset = real_data("relations/fewrel_train_subset.json")
    plan = make_plan(
        {"source": "fewrel", "train": subset, "train_size": 1, "method": "proto", "episodes": 1}
    )
    [(fold, cells)] = plan.folds
    assert [cell.support.shape[1:] for cell in cells] == [(5, 1), (5, 5), (10, 1), (10, 5)]
    assert len(fold.training[0].instances) + fold.left_out.total() == 15 * 30
    assert (plan.config.train_ways, plan.config.train_shots) == (5, 10)


def test_a_method_that_fixes_n_and_k_gets_a_model_for_each(toy, save, tmp_path):
    settings = {"method": "snail", "vectors": "random", "steps": 2, "episodes": 2, "groups": ["G0"]}
    results = run_benchmark(save(toy()), tmp_path, ways=[2, 3], shots=[1, 2], **settings)
    assert [(t.ways, t.shots) for t in results.training] == [(2, 1), (2, 2), (3, 1), (3, 2)]


def test_a_frozen_encoder_serves_the_other_methods_too(toy, save, tmp_path):
    results = run_benchmark(save(toy()), tmp_path, **QUICK, method="proto", encoder="ngrams")
    assert min(cell.accuracy for cell in results.cells) > 0.6


def test_the_papers_figures_stand_beside_ours_on_tinyrel_cm(mirror, tmp_path):
    results = run_benchmark(
        "tinyrel_cm", tmp_path, **QUICK, encoder="ngrams", groups=["D-D", "F-U"]
    )
    [table] = benchmark_tables(results)
    assert [table.text(s) for s in table.rows["Paper: proto, MICK"]] == ["31.5", "57.4", "44.5"]
    best = published_rows("proto", "MICK")["Paper: best system in each cell"]
    means = [sum(v for (_, k), v in best.items() if k == shots) / 6 for shots in (5, 10, 15)]
    assert means == pytest.approx([0.573, 0.598, 0.631], abs=0.0006)


def test_labels_stay_text_in_the_report(toy, save, tmp_path):
    instances = [replace(i, label=f"<script>{i.label}", group=f"<b>{i.group}") for i in toy()]
    run_benchmark(save(instances), tmp_path, **QUICK, encoder="ngrams")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;L0" in page
    assert not any(markup in page for markup in ("<script", "<b>", "http"))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"shots": [10]}, "D-D: class DISEASE-CAUSE-DISEASE has 12 instances"),
        ({"shots": ["five"]}, "shots.0: Input should be a valid integer"),
        ({"groups": ["X"]}, "no group 'X'; sample has D-D"),
        ({"method": "knn"}, "no method 'knn'"),
        ({"method": "mlman", "encoder": "ngrams"}, "mlman matches token states"),
        ({"method": "hatt", "loloss": 1}, "LoLoss needs a method that takes any K"),
        ({"protocol": "loose"}, "protocol: Input should be 'strict', 'paper' or 'disjoint'"),
        ({"encoder": "ngrams", "learning_rate": 50, "steps": 30}, "training diverged"),
        ({"device": "abacus"}, "cannot use the device"),
        ({"encoder": "./no/such/model"}, "cannot load the encoder"),
    ],
)
def test_bad_settings_get_a_clear_error(settings, cause, tmp_path):
    with pytest.raises(TinyrelError, match=cause):
        run_benchmark("sample", tmp_path, episodes=2, **settings)


@needs_cuda
@pytest.mark.parametrize("method", ["ridge", "proto", "hatt", "mlman", "gnn", "snail", "bert-pair"])
def test_a_run_on_cuda_repeats_and_agrees_with_the_cpu(method, toy, tiny_bert):
    encoder = {"encoder": tiny_bert} if method in ("ridge", "bert-pair") else {"vectors": "random"}
    settings = QUICK | encoder | {"method": method, "groups": ["G0"], "episodes": 10}

    def accuracy(device, steps):
        results = run_benchmark(toy(), **settings | {"steps": steps}, device=device)
        return results.cells[0].accuracy

    assert accuracy("cuda", 10) == accuracy("cuda", 10)
    assert accuracy("cuda", 0) == pytest.approx(accuracy("cpu", 0), abs=0.1)
