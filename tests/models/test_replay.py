import json
from dataclasses import replace

import pytest

from tinyrel import TextMethod, TinyrelError, run_benchmark
from tinyrel.io.writing import write_json, write_json_lines
from tinyrel.models.benchmark import Results
from tinyrel.models.benchmark.summary import conditions

MODEL = {"encoder": "ngrams", "steps": 2}


class FirstClass(TextMethod):
    def score(self, support, queries):
        return [[-number for number in range(len(support))] for _ in queries]


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def saved(path, content):
    (write_json if path.suffix == ".json" else write_json_lines)(path, content, keep=False)
    return path


@pytest.mark.parametrize(
    ("groups", "design"),
    [
        (2, {"shots": "1,2", "per_class": 9}),
        (0, {"shots": 1, "ways": 3, "nota": 0.3}),
    ],
)
def test_a_replay_and_its_scored_predictions_equal_the_first_run(toy, tmp_path, groups, design):
    data, file = toy(classes=12, groups=groups), tmp_path / "first/episodes.jsonl"
    first = run_benchmark(data, tmp_path / "first", **MODEL, **design, episodes=6)
    again = run_benchmark(data, tmp_path / "again", **MODEL, episodes_from=file)
    assert again.cells == first.cells
    assert lines(tmp_path / "again/episodes.jsonl") == lines(file)
    run_benchmark(data, tmp_path / "scored", predictions=file)
    scored = Results.read(tmp_path / "scored")
    assert scored.cells == [cell.model_copy(update={"threshold": None}) for cell in first.cells]
    assert scored.config["system"] == "predictions in first/episodes.jsonl"
    assert "made elsewhere" in conditions(scored)


@pytest.fixture
def episodes(toy, tmp_path):
    """Three lines for each of two groups and two K, with the fields of format 1."""
    run_benchmark(toy(), tmp_path / "first", method=FirstClass, shots="1,2", episodes=3)
    found = lines(tmp_path / "first/episodes.jsonl")
    return [{key: value for key, value in line.items() if key != "classes"} for line in found]


def test_flags_narrow_a_file_and_its_other_groups_are_still_trained_on(toy, tmp_path, episodes):
    file = saved(tmp_path / "e.jsonl", episodes)
    results = run_benchmark(toy(), **MODEL, episodes_from=file, groups="G1", shots=2, episodes=2)
    assert [(cell.group, cell.shots, cell.episodes) for cell in results.cells] == [("G1", 2, 2)]
    assert results.training[0].instances == 56


def test_episodes_that_repeat_a_sentence_are_never_called_strict(toy, tmp_path, episodes):
    episodes[4]["queries"][0] = episodes[4]["support"][0]
    settings = {"method": FirstClass, "episodes_from": saved(tmp_path / "e.jsonl", episodes)}
    assert run_benchmark(toy(), **settings).config["protocol"] == "paper"
    with pytest.raises(TinyrelError, match="line 5: a query shares its sentence"):
        run_benchmark(toy(), **settings, protocol="strict")


@pytest.mark.parametrize(
    ("field", "change", "cause"),
    [
        ("queries", lambda ids: ["x", *ids], "no instance with the id 'x'"),
        ("queries", lambda ids: None, "the field 'queries' is missing or is not a list"),
        ("support", lambda ids: [*ids, ids[0]], "each class needs as many examples"),
        ("support", lambda ids: ids[:1], "two or more classes"),
        ("support", lambda ids: [], "needs the field 'classes'"),
        ("predicted", lambda labels: labels[1:], "19 predictions for 20 queries"),
        ("predicted", lambda labels: ["L1", *labels[1:]], "'L1' is not one of the episode's"),
    ],
)
def test_a_faulty_line_is_named(toy, tmp_path, episodes, field, change, cause):
    episodes[1][field] = change(episodes[1][field])
    with pytest.raises(TinyrelError, match=rf"e\.jsonl, line 2: .*{cause}"):
        run_benchmark(toy(), predictions=saved(tmp_path / "e.jsonl", episodes))


def test_predictions_must_be_for_the_episodes_that_are_replayed(toy, tmp_path, episodes):
    file, turned = (
        saved(tmp_path / "e.jsonl", episodes),
        saved(tmp_path / "p.jsonl", episodes[::-1]),
    )
    with pytest.raises(TinyrelError, match=r"p\.jsonl, line 1: these are not the queries"):
        run_benchmark(toy(), episodes_from=file, predictions=turned)
    with pytest.raises(TinyrelError, match="encoder has no effect on predictions"):
        run_benchmark(toy(), predictions=file, encoder="ngrams")


def test_a_replay_never_overwrites_its_own_file(toy, tmp_path, episodes):
    file = tmp_path / "first/episodes.jsonl"
    before = file.read_bytes()
    with pytest.raises(TinyrelError, match=r"episodes\.jsonl"):
        run_benchmark(toy(), file.parent, **MODEL, episodes_from=file, replace=True)
    assert file.read_bytes() == before


def fewrel_input(instances, asked, relation=False):
    """3-way 2-shot episodes of L0, L1 and L2, each with a query of one of the classes `asked`."""

    def record(label, number):
        instance = [each for each in instances if each.label == f"L{label}"][number]
        tokens = instance.text.split()
        spans = zip("ht", (instance.head.text, instance.tail.text), strict=True)
        return {"tokens": tokens, **{key: [w, "Q1", [[tokens.index(w)]]] for key, w in spans}}

    support = [[record(label, number) for number in (0, 1)] for label in range(3)]
    names = {"relation": ["L0", "L1", "L2"]} if relation else {}
    return [{"meta_train": support, "meta_test": record(n, 2), **names} for n in asked]


@pytest.fixture
def flat(toy):
    """As FewRel's reader would space these sentences."""
    return [replace(i, text=i.text.removesuffix(" .")) for i in toy(groups=0)]


def test_fewrels_input_is_scored_by_the_sources_labels_and_gives_its_output(flat, tmp_path):
    file = saved(tmp_path / "input.json", fewrel_input(flat, [2, 0, 1, 1]))
    results = run_benchmark(flat, tmp_path / "run", **MODEL, episodes_from=file)
    assert json.loads((tmp_path / "run/predictions.json").read_bytes()) == [2, 0, 1, 1]
    assert (results.accuracy, results.training[0].classes) == (1, 5)
    run_benchmark(flat, tmp_path / "run", method=FirstClass, episodes=1, replace=True)
    assert not (tmp_path / "run/predictions.json").exists()


def test_fewrels_output_list_is_scored_with_its_none_of_the_above(flat, tmp_path):
    def score(positions, **episodes):
        return run_benchmark(flat, predictions=saved(tmp_path / "out.json", positions), **episodes)

    file = saved(tmp_path / "input.json", fewrel_input(flat, [2, 5, 1, 6]))
    results = score([2, -1, 1, 0], episodes_from=file)
    assert (results.accuracy, results.config["nota"]) == (0.75, 0.5)
    with pytest.raises(TinyrelError, match="item 2: 3 is not a class from 0 to 2, or -1"):
        score([2, 3, 1, 0], episodes_from=file)
    with pytest.raises(TinyrelError, match="3 predictions, but the episodes have 4 queries"):
        score([2, 0, 1], episodes_from=file)
    with pytest.raises(TinyrelError, match="add --episodes-from"):
        score([2, 0, 1, 0])


def test_a_sentence_under_two_labels_takes_that_of_its_episode(flat, tmp_path):
    twins = [replace(i, id=f"{i.id}b", label="L7") for i in (flat[0], flat[16])]
    file = saved(tmp_path / "input.json", fewrel_input(flat, [0]))
    results = run_benchmark([*twins, *flat], method=FirstClass, episodes_from=file)
    assert (results.accuracy, results.cells[0].labels) == (1, ["L0", "L1", "L2"])


def test_a_hidden_test_is_predicted_and_not_scored(flat, toy, tmp_path):
    file = saved(tmp_path / "input.json", fewrel_input(flat, [2, 0, 1], relation=True))
    other = toy(groups=0, seed=1)
    with pytest.raises(TinyrelError, match="for a hidden test, give --train"):
        run_benchmark(other, **MODEL, episodes_from=file)
    results = run_benchmark(other, tmp_path / "run", **MODEL, episodes_from=file, train=other)
    assert json.loads((tmp_path / "run/predictions.json").read_bytes()) == [2, 0, 1]
    assert (results.cells, results.training[0].classes) == ([], 5)
    assert "Nothing was scored" in conditions(Results.read(tmp_path / "run"))
