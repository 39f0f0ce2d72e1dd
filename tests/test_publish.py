import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import datasets
import pytest

from tinyrel import load_dataset
from tinyrel.convert import convert
from tinyrel.errors import TinyrelError
from tinyrel.formats import write_instances
from tinyrel.publish import publish
from tinyrel.sources import load_source


@pytest.fixture(autouse=True)
def stock(tmp_path, monkeypatch):
    """The stock loader, in a scratch folder, kept from reporting its use to the Hub."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "hub-cache")
    return datasets.load_dataset


def rows(dataset):
    return {split: (part.features, part.to_list()) for split, part in dataset.items()}


def labels(split):
    return split.features["label"].int2str(list(split["label"]))


def test_the_stock_loader_and_ours_agree(stock):
    publish("sample")
    for config in (None, "D-F"):
        assert rows(stock("sample", config)) == rows(load_dataset("sample", config))
    group = stock("sample", "D-F")
    assert labels(group["test"]) == [i.label for i in load_source("sample:D-F").instances]
    assert len(group["train"]) == 108 and "D-F" not in group["train"]["group"]
    assert next(iter(stock("sample", streaming=True)["train"])) == stock("sample")["train"][0]


def test_a_published_folder_is_a_source(tmp_path):
    folder = publish("sample", "copy")
    original, copy = load_source("sample"), load_source(folder)
    assert (copy.instances, copy.schema) == (original.instances, original.schema)
    assert len(load_source("copy:F-U").instances) == 24
    card = (folder / "README.md").read_text("utf-8")
    assert "model-labelled" in card and "| D-F | test | 72 | 6 |" in card


def test_publishing_again_serves_the_new_rows_and_keeps_the_owner_s_edits(stock, tmp_path):
    instances = load_source("sample").instances
    write_instances(instances, tmp_path / "mine.jsonl")
    card = publish("mine.jsonl", license="cc0-1.0") / "README.md"
    assert len(stock("mine")["train"]) == 180
    card.write_text(card.read_text("utf-8") + "## Thanks\n", "utf-8")
    write_instances(instances[:20], tmp_path / "mine.jsonl")
    publish("mine.jsonl")
    assert len(stock("mine")["train"]) == 20
    assert len(list(tmp_path.glob("mine/data/*"))) == 1
    assert card.read_text("utf-8").endswith("## Thanks\n")
    assert "license: cc0-1.0" in card.read_text("utf-8")


@pytest.mark.parametrize("tail", ["Rome", "1990-05-01"])
def test_awkward_values_stay_as_they_are(stock, tmp_path, tail):
    names = ["NA", "1", "0", "no", "a: b|<c>"]
    lines = [f"00{n},Ann {tail},Ann,{tail},{name},g/{n % 2}" for n, name in enumerate(names)]
    (tmp_path / "odd.csv").write_text("\n".join(["id,text,head,tail,label,group", *lines]))
    publish("odd.csv")
    train = stock("odd")["train"]
    assert (labels(train), train[0]["id"], train[0]["tail"]["text"]) == (names, "000", tail)
    assert rows(stock("odd", "g_1")) == rows(load_dataset("./odd", "g_1"))


def test_simple_further_fields_become_columns(stock, tmp_path, caplog):
    first, second = load_source("sample").instances[:2]
    extra = {"url": "https://example.org", "score": 0.5, "votes": [1]}
    write_instances([first, replace(second, extra=extra)], tmp_path / "more.jsonl")
    publish("more.jsonl", fields=["votes"])
    assert list(stock("more")["train"]["score"]) == [None, 0.5]
    assert "Left out the fields votes: no one column type" in caplog.text


def test_a_column_of_one_s_own_is_published_only_by_name(stock, tinyrel, tmp_path):
    table = "text,head,tail,label,url,checker,genre\na b,a,b,r,https://example.org,secret,news\n"
    (tmp_path / "mine.csv").write_text(table)
    assert "checker, genre, which may be private" in tinyrel("publish", "mine.csv").stderr
    assert "named 'gnere'" in tinyrel("publish", "mine.csv", "--field", "gnere", fails=True).stderr
    tinyrel("publish", "mine.csv", "--field", "genre")
    assert stock("mine")["train"].column_names[-2:] == ["url", "genre"]
    files = [file for file in tmp_path.glob("mine*/**/*") if file.is_file()]
    assert files and not any(b"secret" in file.read_bytes() for file in files)


def test_other_folders_and_newer_versions_are_refused(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(TinyrelError, match="new or empty folder"):
        publish("sample", tmp_path)
    folder = publish("sample", "copy")
    with pytest.raises(TinyrelError, match="overwrite the input"):
        publish(folder, folder)
    manifest = json.loads((folder / "tinyrel.json").read_text("utf-8"))
    for change, message in (
        ({"version": 99}, "newer"),
        ({"files": ["../README.md"]}, "not a data"),
    ):
        (folder / "tinyrel.json").write_text(json.dumps(manifest | change))
        with pytest.raises(TinyrelError, match=message):
            publish("sample", folder)


def table(path, word, rows=4):
    Path(path).parent.mkdir(exist_ok=True)
    lines = [f"Ann {word} Bo {n},Ann,Bo,knows,G{n % 2}" for n in range(rows)]
    Path(path).write_text("\n".join(["text,head,tail,label,group", *lines]))
    return path


def files_in(folder):
    found = filter(Path.is_file, Path(folder).rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_text("utf-8") for file in found}


def as_version_1(folder):
    manifest = json.loads((folder / "tinyrel.json").read_text("utf-8"))
    del manifest["origin"]
    (folder / "tinyrel.json").write_text(json.dumps(manifest | {"version": 1}))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("first", "second"),
    [("sample", "mine.csv"), ("sample", "sample.csv"), ("a/mine.csv", "b/mine.csv")],
)
def test_another_source_s_folder_is_refused_and_hands_on_nothing(first, second, version):
    table("a/mine.csv", "met")
    folder = publish(first, "out", license="mit")
    if version == 1:
        as_version_1(folder)
    with (folder / "README.md").open("a") as card:
        card.write("Cite the first.")
    before = files_in(folder)
    with pytest.raises(TinyrelError, match="another source"):
        publish(table(second, "saw"), "out")
    assert files_in(folder) == before
    publish(second, "out", replace=True)
    card = files_in(folder)["README.md"]
    assert "license: unknown" in card and "MIT" not in card and "Cite" not in card
    assert files_in("out~") == before


def test_a_source_is_known_again_after_a_move_and_from_a_folder_of_version_1():
    folder = publish(table("a/mine.csv", "met"), "out", license="CC BY 4.0")
    publish(table("b/mine.csv", "met", rows=6), "out")
    as_version_1(folder)
    assert len(load_source(folder).instances) == 6
    publish(table("b/mine.csv", "met", rows=8), "out")
    assert len(load_source(folder).instances) == 8
    assert "license: cc-by-4.0" in files_in(folder)["README.md"]


def test_a_licence_is_the_hub_s_and_does_not_cover_a_stand_in():
    with pytest.raises(TinyrelError, match=r"Did you mean apache-2\.0"):
        publish("sample", license="Apache 2")
    publish("sample")
    folder = publish("sample", files={"train": table("mine.csv", "met")})
    assert "license: unknown" in files_in(folder)["README.md"]


def test_withdrawn_rows_leave_the_folder_and_the_owner_s_files_stay():
    folder = publish(table("mine.csv", "withdrawn"))
    own = {"notes.md": "a", "data/extra.jsonl": "b", "data/own-0123456789abcdef.jsonl": "c"}
    for name, text in own.items():
        (folder / name).write_text(text)
    # What a killed publication leaves: files that no manifest lists, whole or not.
    killed = publish(table("killed.csv", "withdrawn too"))
    shutil.copytree(killed / "data", folder / "data", dirs_exist_ok=True)
    (folder / "data/.train-0123456789abcdef.jsonl.01234567.part").write_text("withdrawn")
    publish(table("mine.csv", "met"))
    after = files_in(folder)
    assert own.items() <= after.items() and "withdrawn" not in "".join(after.values())
    assert "withdrawn" in load_source("mine~").instances[0].text
    publish("mine.csv")
    assert [path.name for path in Path().glob("*~")] == ["mine~"]


@pytest.mark.parametrize("step", range(1, 11))
def test_an_interrupted_publication_leaves_the_old_one_or_the_new(monkeypatch, step):
    new = files_in(publish(table("mine.csv", "met"), "new"))
    old = files_in(publish(table("mine.csv", "saw")))
    calls, rename = iter(range(1, 99)), os.replace

    def interrupted(*paths):
        if next(calls) == step:
            raise KeyboardInterrupt
        rename(*paths)

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(table("mine.csv", "met"))
    assert files_in("mine") == (old if step <= 5 else new)
    assert not list(Path().glob(".*"))


def test_an_unknown_config_lists_the_known_ones():
    with pytest.raises(TinyrelError, match="default, D-D"):
        load_dataset("sample", "D-X")


def test_tinyrel_cm_by_its_name(mirror, stock):
    publish("tinyrel_cm")
    assert stock("tinyrel_cm").num_rows == {"train": 1357}
    assert load_dataset("tinyrel_cm", "D-D").num_rows == {"train": 1107, "test": 250}


def test_fewrel_with_a_stand_in(real_data, stock, tmp_path):
    files = {"train_wiki": real_data("relations/fewrel_train_subset.json")}
    assert len(load_dataset("fewrel", split="val_pubmed")) == 1000
    card = (publish("fewrel", files=files) / "README.md").read_text("utf-8")
    assert "`fewrel_train_subset.json` stands in" in card
    small = stock("fewrel", "train_0.22")
    assert small.num_rows == {"train": 100, "validation": 11_200}
    ours = load_dataset("fewrel", "train_0.22", split="train", files=files)
    assert labels(ours) == labels(small["train"])
    assert len(load_source("./fewrel:val_nyt").instances) == 2500


def test_a_campaign_publishes_its_accepted_instances(stock, tmp_path, tinyrel):
    first, second = load_source("sample").instances[:2]
    write_instances([replace(i, label=None) for i in (first, second)], tmp_path / "todo.jsonl")
    tinyrel("campaign", "create", "team", "--candidates", "todo.jsonl", "--annotators", "a,b,c,d,e")
    assert "no accepted instances yet" in tinyrel("publish", "team", fails=True).stderr
    votes = [f"{who},{first.id},{first.label}" for who in "abc"]
    (tmp_path / "votes.csv").write_text("\n".join(["annotator,id,label", *votes]))
    tinyrel("campaign", "import-votes", "team", "votes.csv")
    tinyrel("publish", "team")
    assert labels(stock("team-dataset")["train"]) == [first.label]
    assert "## Quorum" in (tmp_path / "team-dataset/README.md").read_text("utf-8")
    assert "campaign" in tinyrel("convert", "sample", "team/campaign.sqlite", fails=True).stderr


def test_the_card_says_how_the_instances_were_chosen_whatever_the_source():
    sample = load_source("sample").instances
    how = {True: "model", False: "random"}
    marked = [replace(i, extra={"chosen_by": how[i.group == "D-F"]}) for i in sample]
    convert(marked, "marked.jsonl")
    for source in ("marked.jsonl", "./marked"):
        card = files_in(publish(source))["README.md"]
        assert "`model`: 72 (40%)" in card and "No model chose" not in card
    part = files_in(publish("./marked:D-D", "part"))["README.md"]
    assert "No model chose" in part and "`model`" not in part


def test_data_in_memory_is_published_and_loaded(stock):
    frame = load_dataset("sample", split="train")
    publish(frame, "out", license="mit")
    assert rows(stock("out")) == rows(load_dataset(frame)) == rows(load_dataset("sample"))
    publish(frame.select(range(20)), "out")
    with pytest.raises(TinyrelError, match="another source"):
        publish(frame.select(range(100, 120)), "out")
