"""The folder, the owner's link and uploads."""

import io
import shutil
import zipfile

import pytest

from tinyrel.annotate_app.stores import Stores
from tinyrel.campaign.people import authenticate, revoke
from tinyrel.errors import TinyrelError
from tinyrel.project import (
    Project,
    add_uploads,
    choose_encoder,
    choose_recogniser,
    create_project,
    list_uploads,
    remove_upload,
    replace_owner_link,
    run_jobs,
    uploads,
)
from tinyrel.project.links import is_owner, labelling_token, share_link
from tinyrel.project.texts import all_documents, sample_documents
from tinyrel.project.tools import Offer, encoder_of


def test_a_project_needs_an_empty_folder_and_a_format_that_it_knows(project, tmp_path):
    with pytest.raises(TinyrelError, match="new or empty"):
        create_project(tmp_path)
    assert project.value("PRAGMA user_version") == 2
    project.rows("PRAGMA user_version = 3")
    with pytest.raises(TinyrelError, match="newer tinyrel"):
        Project(project.folder)


def test_one_link_leads_the_campaign_is_not_stored_and_is_replaced_everywhere(begun):
    old = begun.token
    share_link(begun, old)
    with begun.campaign() as campaign:
        assert authenticate(campaign, old).lead
        assert authenticate(campaign, labelling_token(old)).name == "me"
        assert not is_owner(begun, labelling_token(old))
        new = replace_owner_link(begun)
        assert not any(authenticate(campaign, token) for token in (old, labelling_token(old)))
        assert not is_owner(begun, old) and is_owner(begun, new)
        assert authenticate(campaign, labelling_token(new)).name == "me"
        with pytest.raises(TinyrelError, match="no longer works"):
            share_link(begun, old)
        revoke(campaign, "me")
        assert not authenticate(campaign, labelling_token(replace_owner_link(begun)))
    stored = b"".join(path.read_bytes() for path in begun.folder.rglob("*") if path.is_file())
    assert old.encode() not in stored and new.encode() not in stored


def test_a_copy_of_a_project_is_served_when_it_is_named(begun, tmp_path):
    share_link(begun, begun.token)
    copy = shutil.copytree(begun.folder, tmp_path / "copy")
    with Stores([copy]) as stores:
        assert stores.project_of(begun.token) == copy
        assert stores.project_of(labelling_token(begun.token)) is None
        assert stores.campaigns == [copy / "campaign"]


def test_no_name_reaches_a_path(project, tmp_path):
    names = ["../../a.txt", f"{tmp_path}/b.txt", "..\\c.txt", "d\0\n.txt", "e" * 999 + ".TXT"]
    assert add_uploads(project, [(name, name.encode()) for name in names]).added == 5
    assert [path.name for path in tmp_path.iterdir()] == ["news"]
    assert {path.name for path in project.uploads_folder.iterdir()} == {
        f"{number}.txt" for number in range(1, 6)
    }


def test_uploads_keep_to_their_limits(project, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FILE_MEGABYTES", 1)
    monkeypatch.setattr(uploads, "MAX_FILES", 2)
    files = {"a.pdf": b"x", "b.txt": b"", "c.txt": b"x" * 2**21, "d.txt": b"x", "e.txt": b"x"}
    result = add_uploads(project, files.items())
    assert (result.added, result.known) == (1, 1)
    assert [str(error)[:19] for error in result.refused] == [
        "a.pdf: this kind of",
        "b.txt: the file is ",
        "c.txt: over the lim",
    ]
    with pytest.raises(TinyrelError, match="at most 2 files"):
        add_uploads(project, [("f.txt", b"f"), ("g.txt", b"g")])
    assert len(list_uploads(project, "text")) == 1


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_no_more_zips_are_unpacked_once_the_project_is_full(project, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_PROJECT_MEGABYTES", 1)
    files = iter([(f"{n}.zip", zipped({"a.txt": str(n) * 600_000})) for n in range(5)])
    with pytest.raises(TinyrelError, match="1 MB in all"):
        add_uploads(project, files)
    assert len(list(files)) == 3 and not list_uploads(project, "text")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("疾病.txt", "gbk"), ("病历/药物.txt", "gbk"), ("疾病.txt", "utf-8"), ("café.txt", "cp437")],
)
def test_a_zip_that_does_not_say_how_its_names_are_encoded(project, name, encoding):
    stand_in = "A" * len(name.encode(encoding))
    content = zipped({stand_in: "One."}).replace(stand_in.encode(), name.encode(encoding))
    add_uploads(project, [("a.zip", content)])
    assert [upload.name for upload in list_uploads(project, "text")] == [name]


def test_a_zip_gives_its_texts_within_the_limits(project, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FILE_MEGABYTES", 1)
    good = zipped({"../../a.txt": "One.", "b/c.md": "Two.", "__MACOSX/._c.md": "x", "d.png": "x"})
    files = {"a.zip": good, "b.zip": good[:40], "c.zip": zipped({"big.txt": "x" * 2**21})}
    result = add_uploads(project, files.items())
    assert [upload.name for upload in list_uploads(project, "text")] == ["../../a.txt", "b/c.md"]
    assert [str(error)[:15] for error in result.refused] == ["b.zip: this zip", "c.zip: over the"]
    assert result.passed_over == 1
    assert [path.name for path in tmp_path.iterdir()] == ["news"]


def test_every_kind_of_text_is_read_and_a_bad_file_stops_no_other(project, tools):
    sentence = "贫血的人可以多吃菠菜，因为菠菜里含有不少铁。"
    files = {
        "notes/gbk.txt": sentence.encode("gb18030"),
        "page.html": f"<meta charset=utf-8><article><p>{sentence * 9}</p></article>".encode(),
        "broken.jsonl": b'{"text": "One."}\n{"text',
        "table.csv": f"text\n{sentence}".encode(),
        "blank.txt": b" \n",
        "site/corpus.jsonl": b'{"id": "7", "text": "A page.", "url": "https://example.org/7"}',
        "site/dictionary.tsv": "name\ttype\n贫血\tdisease".encode(),
    }
    add_uploads(project, files.items())
    run_jobs(project, tools)
    ids = [document["id"] for document in all_documents(project)]
    assert ids == ["file-1", "file-2", "file-4:2", "file-6:7"]
    broken, blank = (upload for upload in list_uploads(project, "text") if upload.problem)
    assert broken.problem.startswith("broken.jsonl, line 2") and "no text" in blank.problem
    assert uploads.text_size(project).language == "zh"
    assert [upload.name for upload in list_uploads(project, "dictionary")] == [
        "site/dictionary.tsv"
    ]
    remove_upload(project, 1)
    assert not list(project.folder.glob("*/1.*"))


@pytest.mark.parametrize("files", [1, 7, 39, 300])
def test_a_sample_is_whole_sentences_from_across_the_files(project, tools, files):
    sentences = 900 // files
    add_uploads(
        project, [(f"{n}.txt", b"This is file %03d. " % n * sentences) for n in range(files)]
    )
    run_jobs(project, tools)
    sample = list(sample_documents(project, 4000))
    assert 2000 < sum(len(document["text"]) for document in sample) <= 4000
    assert all(document["text"].strip().endswith(".") for document in sample)
    assert int(sample[-1]["id"].removeprefix("file-")) - 1 >= 0.8 * (files - 1)


def test_an_owner_can_choose_only_an_offered_model(project, tools):
    for choose in (choose_encoder, choose_recogniser):
        with pytest.raises(TinyrelError, match="does not offer"):
            choose(project, tools.offer, "someone/model")
    choose_encoder(project, tools.offer, "ngrams")
    assert encoder_of(project, Offer({}, ["another"])) == "another"
