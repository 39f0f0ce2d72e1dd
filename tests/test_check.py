import json
from dataclasses import replace

from tinyrel.check import check
from tinyrel.sources import load_source

HEADER = "text,head,tail,label\n"


def places(report):
    return {f.kind: [case.places for case in f.cases] for f in report.findings}


def test_each_fault_is_found_with_its_lines(tmp_path):
    rows = [
        "贫血宜吃菠菜,贫血,菠菜,DISEASE-POS-FOOD",
        "贫血 宜吃菠菜,贫血,菠菜,DISEASE-POS-FOOD",
        "贫血宜吃菠菜,贫血,菠菜,DISEASE-NEG-FOOD",
        "贫血少喝浓茶,贫血,浓茶,DISEASE-NEG-FOOD",
        "猪肝改善贫血,猪肝,贫血,DISEASE-POS-FOOD",
        "贫血少喝浓茶,贫血,浓茶,SYMPTOM-NEG-FOOD",
    ]
    (path := tmp_path / "a.csv").write_text(HEADER + "\n".join(rows), "utf-8")
    assert places(check(path, shots=1, queries=1)) == {
        "duplicates": [["line 3", "line 2"]],
        "conflicts": [["line 2", "line 3", "line 4"]],
        "shared_across_groups": [["line 5", "line 7"]],
        "swapped": [["line 6"]],
        "small_classes": [[]],
        "few_sentences": [[]],
    }


def test_without_types_a_pair_against_its_majority_is_swapped(tmp_path):
    rows = [
        "Rome in Italy,Rome,Italy,in",
        "Italy has Rome,Rome,Italy,in",
        "Rome Italy,Italy,Rome,in",
    ]
    (path := tmp_path / "a.csv").write_text(HEADER + "\n".join(rows))
    assert places(check(path))["swapped"] == [["line 4"]]


def test_several_sources_are_checked_as_splits(tinyrel, tmp_path):
    (tmp_path / "train.csv").write_text(f"{HEADER}a b c,a,b,x\n")
    (tmp_path / "test.csv").write_text(f"{HEADER}a b c,a,c,y\n")
    report = json.loads(tinyrel("check", "train.csv", "test.csv", "--json").stdout)
    shared = next(f for f in report["findings"] if f["kind"] == "shared_across_splits")
    assert shared["cases"][0]["places"] == ["train.csv, line 2", "test.csv, line 2"]


def test_the_sample_has_no_faults_until_more_shots_are_asked(tinyrel):
    assert "No faults found" in tinyrel("check", "sample").stdout
    assert len(places(check("sample", shots=15))["small_classes"]) == 15


def test_tinyrel_cm_s_known_faults(mirror):
    report = check("tinyrel_cm")
    found = places(report)
    assert {"line 105", "line 210", "line 305"} <= {case[0] for case in found["swapped"]}
    counts = {kind: len(cases) for kind, cases in found.items()}
    assert 10 <= counts.pop("swapped") <= 25
    assert counts == {
        "duplicates": 28,
        "shared_across_groups": 37,
        "few_sentences": 1,
        "uneven_classes": 2,
        "late_mentions": 149,
        "not_first_occurrence": 90,
        "brackets_in_text": 7,
    }
    assert list(report.notes.values()) == [424]


def test_candidates_may_share_a_sentence_across_groups(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,head,tail,group\na b c,a,b,G\na b c,a,c,H\n")
    assert check(path).findings == []


def test_a_sentence_is_shared_as_the_strict_protocol_counts_it():
    def rows(*texts):
        return [{"text": text, "head": "Ann", "tail": "Bo", "label": "x"} for text in texts]

    train = rows("Ann met Bo, at last!", "It rained. Ann hired Bo. So it went.", "Ann paid Bo")
    test = rows("Ann met Bo at last.", "Ann hired Bo.", "Ann saw Bo", "Then Ann saw Bo")
    assert places(check({"train": train, "test": test}))["shared_across_splits"] == [
        ["train, row 0", "test, row 0"],
        ["test, row 1", "train, row 1"],
    ]
    assert len(places(check(train, test))["shared_across_splits"]) == 2


def test_a_model_s_picks_are_reported_from_the_instances_own_fields():
    sample = load_source("sample").instances
    assert check(sample).selection is None
    marks = [{"chosen_by": "model"}, {"chosen_by": "random", "adjudicated": True}]
    report = check([replace(i, extra=marks[n % 2]) for n, i in enumerate(sample)])
    assert "`model`: 90 (50%)" in report.selection and "label of 90 of" in report.selection
    assert {f.kind: f.count for f in report.findings}["model_chosen"] == 90
