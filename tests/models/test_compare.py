import json
import re
import shutil
import subprocess
import sys
import zipfile
from math import hypot
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from scipy import stats

from testkit.made_up import made_up
from tinyrel import TextMethod
from tinyrel.cli import app
from tinyrel.errors import TinyrelError
from tinyrel.models.benchmark import Results, run_benchmark
from tinyrel.models.compare import compare_runs

ODD_NAME = "[a]_b | *c* & 5% $d$ #e {f} ~^\\ <i>g</i> `h`\n中文"


class Overlap(TextMethod):
    """Counts shared words, of which most are filler. So it is right only some of the time."""

    def words(self, instance):
        return set(instance.text.split())

    def score(self, support, queries):
        classes = [set().union(*map(self.words, examples)) for examples in support]
        return [[len(self.words(query) & words) for words in classes] for query in queries]


class LongWords(Overlap):
    def words(self, instance):
        return {word for word in instance.text.split() if len(word) > 3}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    variants = {
        "base": {"method": Overlap},
        "better": {},
        "short": {"episodes": 8},
        "reseeded": {"seed": 1},
        "one-cell": {"groups": ["G0"], "shots": [1]},
        "other-cell": {"groups": ["G1"], "shots": [1]},
    }
    for name, changes in variants.items():
        settings = {"method": LongWords, "shots": [1, 2], "episodes": 20} | changes
        run_benchmark(made_up(), folder / name, **settings)
    return folder


def changed(folder, **config):
    results = Results.read(folder)
    results.config |= config
    return results


def command(capsys, *words):
    app(["compare", *map(str, words)], standalone_mode=False)
    return capsys.readouterr().out


def test_a_paired_difference_agrees_with_a_paired_test(runs):
    difference = compare_runs([runs / "base", runs / "better"]).differences["LongWords"]
    assert difference.paired
    base, better = (Results.read(runs / name) for name in ("base", "better"))
    errors = []
    for score, one, other in zip(difference.cells.values(), better.cells, base.cells, strict=True):
        statistic = stats.ttest_rel(one.by_episode, other.by_episode).statistic
        errors.append(score.value / statistic)
        assert score.value == pytest.approx(one.accuracy - other.accuracy, abs=1e-5)
        assert score.ci95 == pytest.approx(1.96 * errors[-1])
    assert difference.overall.value == pytest.approx(better.accuracy - base.accuracy, abs=1e-5)
    assert difference.overall.ci95 == pytest.approx(1.96 * hypot(*errors) / 4)
    assert difference.overall.value > difference.overall.ci95


def test_a_shorter_run_is_paired_on_the_episodes_that_both_have(runs):
    comparison = compare_runs([runs / "better", runs / "short"])
    [difference] = comparison.differences.values()
    assert set(difference.paired_episodes.values()) == {8}
    assert (difference.overall.value, difference.overall.ci95) == (0, 0)
    assert "LongWords, short is paired on the first 8 episodes" in comparison.to_markdown()


def test_other_episodes_are_marked_unpaired_everywhere(runs, capsys):
    folders = runs / "base", runs / "reseeded"
    [difference] = json.loads(command(capsys, *folders, "--json"))["differences"]
    base, other = (Results.read(folder).cells[0] for folder in folders)
    assert not difference["paired"]
    assert difference["cells"][0] == {
        "group": "G0",
        "ways": 4,
        "shots": 1,
        "difference": pytest.approx(other.accuracy - base.accuracy),
        "ci95": pytest.approx(hypot(base.ci95, other.ci95), abs=1e-6),
        "paired_episodes": 0,
    }
    for flags in ([], ["--to", "markdown"], ["--to", "latex"]):
        shown = command(capsys, *folders, *flags)
        assert shown.count("LongWords, unpaired") == 3
        assert "paired by episode" not in shown


def test_runs_without_their_episodes_are_paired_only_by_their_draws(runs):
    base, better, short = (Results.read(runs / name) for name in ("base", "better", "short"))
    differences = compare_runs([base, better, short]).differences
    assert {name: each.paired for name, each in differences.items()} == {
        "LongWords, run 2": True,
        "LongWords, run 3": False,
    }


@pytest.mark.parametrize(
    ("change", "mark"),
    [
        ({"statements": True}, "with statements"),
        ({"protocol": "disjoint"}, "disjoint protocol"),
        ({"nota": 0.5}, "50% NOTA"),
        ({"test": "other.jsonl"}, "other.jsonl"),
        ({"test": "other.jsonl", "per_class": 25}, "other.jsonl at 25 a class"),
    ],
)
def test_runs_on_other_terms_say_so_in_every_table_whatever_their_names(runs, change, mark):
    comparison = compare_runs({"A": runs / "base", "B": changed(runs / "better", **change)})
    for section in comparison.sections():
        assert section.text.startswith("These runs are not like for like")
        assert all(f"B ({mark})" in table.rows for table in section.tables)
    assert not comparison.to_dict()["differences"][0]["same_track"]


def test_runs_that_all_read_statements_say_so_once(runs):
    comparison = compare_runs([changed(runs / n, statements=True) for n in ("base", "better")])
    assert re.fullmatch(r"All runs: .*, strict protocol, with statements\.", comparison.notes()[0])


def test_other_classes_are_named(runs):
    other = Results.read(runs / "reseeded")
    other.cells[0].labels[0] = "another"
    notes = compare_runs([runs / "base", other]).notes()
    assert "LongWords was tested on other classes in G0 4-way 1-shot." in notes


def test_the_overall_mean_covers_the_cells_that_all_runs_have(runs):
    summary = compare_runs([runs / "base", runs / "better", runs / "one-cell"]).to_dict()
    whole, part = summary["differences"]
    assert (len(whole["cells"]), len(part["cells"])) == (4, 1)
    assert whole["difference"] == part["difference"] == whole["cells"][0]["difference"]
    assert summary["runs"][0]["accuracy"] == summary["runs"][0]["cells"][0]["accuracy"]


def test_a_name_is_text_in_markdown(runs):
    markdown = compare_runs({ODD_NAME: runs / "base", "B": runs / "better"}).to_markdown()
    tree = SyntaxTreeNode(MarkdownIt().enable(["table", "strikethrough"]).parse(markdown))
    inlines = [node for node in tree.walk() if node.type == "inline"]
    assert {child.type for inline in inlines for child in inline.children} == {"text"}
    first_row = tree.children[1].children[1].children[0]
    name, *figures = (cell.children[0].children[0].content for cell in first_row.children)
    cells = [cell for cell in Results.read(runs / "base").cells if cell.shots == 1]
    assert name == ODD_NAME.replace("\n", " ")
    assert figures[:2] == [f"{100 * cell.accuracy:.1f} ±{100 * cell.ci95:.1f}" for cell in cells]
    assert figures[2].startswith(f"{100 * np.mean([cell.accuracy for cell in cells]):.1f}")


def test_a_name_is_text_in_latex(runs):
    latex = compare_runs({ODD_NAME: runs / "base", "B": runs / "better"}).to_latex()
    escaped = (
        r"{[}a{]}\_b \textbar{} {*}c{*} \& 5\% \$d\$ \#e \{f\} "
        r"\textasciitilde{}\textasciicircum{}\textbackslash{} "
        r"\textless{}i\textgreater{}g\textless{}/i\textgreater{} `h` 中文"
    )
    assert f"\\midrule\n{escaped} & $" in latex
    assert f"\\caption{{Difference from {escaped}, in points." in latex
    assert len(re.findall(r"(?<!\\)%", latex)) == 1


def test_a_run_of_format_1_is_paired_with_a_new_one(tmp_path):
    zipfile.ZipFile(Path(__file__).parent / "released/stored.zip").extractall(tmp_path)
    new = run_benchmark(made_up(classes=4, size=10), method=Overlap, shots=[2], episodes=3)
    new.config["source"] = "t.jsonl"
    summary = compare_runs([tmp_path / "run/results.json", new]).to_dict()
    [difference] = summary["differences"]
    assert (summary["baseline"], difference["same_track"]) == ("ridge on ngrams", True)
    assert difference["paired"]
    assert difference["difference"] == pytest.approx(new.accuracy - 1, abs=1e-5)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("base", "at least two runs"),
        ("base missing", "missing: there is no such run"),
        ("base .", "not the folder of a finished benchmark"),
        ("one-cell other-cell", "no cell .* one-cell has G0 4-way 1-shot"),
        ("base better --name A", "--name for each of the 2 runs"),
        ("base better --name A --name A", "a different --name"),
        ("base better --json --to latex", "either"),
    ],
)
def test_a_bad_request_is_refused(runs, words, cause, monkeypatch, capsys):
    monkeypatch.chdir(runs)
    with pytest.raises(TinyrelError, match=cause):
        command(capsys, *words.split())


@pytest.mark.parametrize(
    ("file", "content"), [("accuracies.jsonl", "[1]\n" * 4), ("episodes.jsonl", '{"group": 1}')]
)
def test_a_damaged_file_is_named(runs, tmp_path, file, content):
    shutil.copytree(runs / "short", tmp_path / "run")
    (tmp_path / "run" / file).write_text(content)
    with pytest.raises(TinyrelError, match=file):
        compare_runs([runs / "base", tmp_path / "run"])


def test_comparing_does_not_wait_for_torch(runs):
    code = (
        "import sys; from tinyrel import compare_runs; compare_runs(sys.argv[1:]).to_markdown();"
        "print('torch' in sys.modules)"
    )
    command = [sys.executable, "-c", code, runs / "base", runs / "better"]
    assert subprocess.check_output(command, text=True) == "False\n"
