import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from tinyrel.episodes import sample_episodes
from tinyrel.errors import TinyrelError
from tinyrel.formats import write_instances
from tinyrel.schema import default_schema, load_schema
from tinyrel.shrink import SHRUNKEN, shrink
from tinyrel.sources import load_source

SCHEMA = """
types = { person = "person", city = "city", firm = "firm" }
groups = [
  { name = "P-C", head = "person", tail = "city", labels = [{ name = "born" }, { name = "NA" }] },
  { name = "P-F", head = "person", tail = "firm", labels = [{ name = "NA" }] },
]
"""


def test_the_default_schema_explains_every_label_in_both_languages():
    labels = [label for group in default_schema().groups for label in group.labels]
    assert len(labels) == 27
    assert all(label.explanation.zh and label.explanation.en for label in labels)


@pytest.mark.parametrize("group", ["D-D", "D-S", "D-F", "F-U"])
def test_the_sample_allows_strict_episodes_over_whole_groups(group, caplog):
    instances = load_source(f"sample:{group}").instances
    episodes = sample_episodes(instances, shots=5, count=3)
    assert len(episodes.labels) == len(default_schema().groups_by_name[group].labels)
    assert "model-written" in caplog.text


def test_tinyrel_cm_s_labels_bring_its_schema(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,head,tail,label\nab,a,b,DISEASE-POS-FOOD\n")
    source = load_source(path)
    assert source.schema == default_schema()
    assert (source.instances[0].group, source.instances[0].tail.type) == ("D-F", "food")
    path.write_text("text,head,tail,label\nab,a,b,DISEASE-POS-FOOD\ncd,c,d,other\n")
    assert load_source(path).schema is None


def test_a_label_may_repeat_across_groups(tmp_path):
    (tmp_path / "schema.toml").write_text(SCHEMA)
    schema = load_schema(tmp_path / "schema.toml")
    header = "text,head,tail,label,head_type,tail_type\n"
    (path := tmp_path / "a.csv").write_text(f"{header}ab,a,b,born\nab,b,a,NA,person,firm\n")
    assert [i.group for i in load_source(path, schema=schema).instances] == ["P-C", "P-F"]
    for label, message in (("NA", "needs its group"), ("bron", "not in the schema")):
        path.write_text(f"{header}ab,a,b,{label}\n")
        with pytest.raises(TinyrelError, match=f"line 2: .*{message}"):
            load_source(path, schema=schema)


def test_unknown_sources_and_splits_list_the_known_ones(tmp_path):
    with pytest.raises(TinyrelError, match=r"no such file.*tinyrel_cm"):
        load_source("tinyrel-mc")
    with pytest.raises(TinyrelError, match=r"no split or group 'X'.*D-F"):
        load_source("sample:X")
    with pytest.raises(TinyrelError, match=r"no split or group 'val'.*val_wiki"):
        load_source("fewrel:val")
    (tmp_path / "empty.jsonl").touch()
    with pytest.raises(TinyrelError, match="found no instances"):
        load_source(tmp_path / "empty.jsonl")


def test_shrunken_sets_are_seeded_and_nested(tmp_path):
    first = load_source("sample").instances[0]
    rows = [replace(first, id=str(n), label=f"P{n % 20}", group=None) for n in range(800)]
    write_instances(rows, path := tmp_path / "stand-in.jsonl")
    small = load_source("fewrel:train_0.22", files={"train_wiki": path}).instances
    assert list(Counter(i.label for i in small).values()) == [10] * 10
    assert small == shrink(rows[::-1], SHRUNKEN["train_0.22"])
    assert small != shrink(rows, SHRUNKEN["train_0.22"], seed=1)
    assert set(small) < set(shrink(rows, SHRUNKEN["train_1.00"]))
    with pytest.raises(TinyrelError, match="needs 30 classes of at least 100"):
        shrink(rows, SHRUNKEN["train_7.00"])


def test_convert_reports_skipped_rows_and_spares_its_input(tinyrel, tmp_path):
    (tmp_path / "rows.txt").write_text("甲\t乙\t友\t甲和乙\n甲\t丙\t友\t甲和乙\n", "utf-8")
    assert "1 skipped: a name is not in" in tinyrel("convert", "rows.txt", "out.xlsx").stderr
    assert load_source(tmp_path / "out.xlsx").instances[0].label == "友"
    assert "overwrite the input" in tinyrel("convert", "rows.txt", "./rows.txt", fails=True).stderr
    assert "choose from" in tinyrel("convert", "rows.txt", "x", "--to", "xml", fails=True).stderr


def test_reading_data_imports_no_heavy_library():
    code = (
        "import sys, tinyrel.check, tinyrel.publish, tinyrel.sources as s; s.load_source('sample');"
        "assert not {'datasets', 'torch', 'jieba', 'streamlit', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
