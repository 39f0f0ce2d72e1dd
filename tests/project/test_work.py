"""Jobs, from uploaded text to facts."""

import zipfile

import pytest

from testkit.owner_walk import FACTS, label_items
from tinyrel.campaign.label_changes import set_label
from tinyrel.campaign.people import find_person, invite
from tinyrel.campaign.queue import deal
from tinyrel.campaign.status import campaign_progress
from tinyrel.campaign.votes import cast_vote
from tinyrel.errors import TinyrelError
from tinyrel.project import (
    Benchmarked,
    Curve,
    Preview,
    Project,
    add_uploads,
    ask_annotators,
    cancel,
    choose_recogniser,
    draft_of,
    list_uploads,
    next_step,
    remove_upload,
    run_jobs,
    save_draft,
    search_facts,
    starter,
    submit,
)
from tinyrel.project.jobs import claim_jobs, job
from tinyrel.project.results import zip_dataset
from tinyrel.project.steps import submit_results
from tinyrel.project.tagging import tag_once
from tinyrel.project.work import perform


def do(project, tools, kind, **options):
    submit(project, kind, **options)
    run_jobs(project, tools)
    return next_step(project, tools.offer)


def test_the_next_step_leads_from_nothing_to_a_campaign_that_can_grow(project, tools):
    assert next_step(project, tools.offer) == "add_text"
    add_uploads(project, [("a.txt", b"Rest helps against fever, chills, cough and headache.")])
    assert next_step(project, tools.offer) == "read"
    assert do(project, tools, "read") == "choose_start"
    save_draft(project, starter("health"))
    assert do(project, tools, "preview") == "find_more"
    [term] = project.outcome(Preview).terms
    assert term[:2] == ("chills", "symptom")
    add_uploads(project, [("Drug.txt", b"rest")], "dictionary")
    save_draft(project, draft_of(project).with_words("symptom", [term.name]))
    assert next_step(project, tools.offer) == "preview"
    assert do(project, tools, "preview") == "create"
    assert project.outcome(Preview).groups["drug-symptom"] == 4
    assert do(project, tools, "campaign") == "invite"
    add_uploads(project, [("b.txt", b"Aspirin is often taken for a migraine.")])
    assert do(project, tools, "read") == "extend"
    do(project, tools, "campaign")
    with project.campaign() as campaign:
        invite(campaign, ["a"])
        assert (campaign_progress(campaign).open, campaign.meta("name")) == (5, "news")
    assert next_step(project, tools.offer) == "label"


def test_a_dictionary_that_cannot_be_used_is_named_as_it_was_uploaded(prepared, tools):
    add_uploads(prepared, [("my list.txt", b"Lima\nQuito")], "dictionary")
    with pytest.raises(TinyrelError, match=r"^my list\.txt: found no column of types") as error:
        do(prepared, tools, "preview")
    assert str(prepared.folder) not in str(error.value)


def test_chinese_names_need_no_dictionary_and_follow_the_owners_types(project, tools):
    add_uploads(project, [("a.txt", "鲁迅晚年一直住在上海，写下了很多杂文。".encode())])
    save_draft(project, starter("news").changed("person", title={"zh": "作家"}))
    do(project, tools, "preview")
    [found] = project.outcome(Preview).examples
    assert (found["head"]["text"], found["head"]["type"]) == ("鲁迅", "作家")
    assert found["tail"]["text"] == "上海"


def test_a_recogniser_reads_each_sentence_once(tmp_path):
    read, progress = [], []

    def tag(sentences):
        read.extend(sentences)
        return [[(0, len(sentence), "PER", 0.5)] for sentence in sentences]

    for model, sentences in (("a", ["x", "yy"]), ("a", ["yy", "zzz", "x"]), ("b", ["x"])):
        found = tag_once(tmp_path / "memory", model, tag, sentences, progress.append)
        assert list(map(list, found)) == [[(0, len(one), "PER", 0.5)] for one in sentences]
    assert (read, progress) == (["x", "yy", "zzz", "x"], [3, 6, 1])


def test_events_go_all_the_way_and_a_new_one_gets_its_trigger_words(project, tools):
    text = "Rebels attacked the port. Police arrested two men. The king died in May."
    add_uploads(project, [("a.txt", text.encode())])
    save_draft(project, starter("events"))
    do(project, tools, "campaign", labels_as="me")
    with project.campaign() as campaign:
        set_label(campaign, None, {"name": "death"})
        save_draft(project, draft_of(project).with_words("death", ["died"]))
        assert do(project, tools, "campaign") == "label"
        me, labels = find_person(campaign, "me"), {"attacked": "attack", "died": "death"}
        for item in deal(campaign, me):
            cast_vote(campaign, me, item.number, labels.get(item.candidate.trigger.text, "NA"))
    submit_results(project)
    run_jobs(project, tools)
    assert {(fact.head, fact.relation) for fact in search_facts(project)[1]} == set(labels.items())
    assert next_step(project, tools.offer) == "use_results"


def test_results_and_a_doubtful_fact_that_annotators_overrule(begun, tools, tmp_path):
    for kind, cause in (("curve", "needs 20"), ("facts", "nothing has"), ("study", "two labels")):
        with pytest.raises(TinyrelError, match=cause):
            do(begun, tools, kind)
    with begun.campaign() as campaign:
        label_items(campaign, "me", 35)
        assert next_step(begun, tools.offer) == "label"
        do(begun, tools, "facts")
        confirmed = search_facts(begun, showing="confirmed")[1]
        assert confirmed and all(FACTS[fact.head, fact.tail] == fact.relation for fact in confirmed)

        doubtful = next(f for f in search_facts(begun, showing="doubtful")[1] if f.sentences == 1)
        ask_annotators(begun, doubtful.number)
        do(begun, tools, "facts")
        [doubtful] = [fact for fact in search_facts(begun, limit=999)[1] if fact.is_asked]
        me = find_person(campaign, "me")
        first = deal(campaign, me)[0]
        assert first.candidate.id == doubtful.evidence[0].id
        cast_vote(campaign, me, first.number, "NA")
        with pytest.raises(TinyrelError, match="have had their votes"):
            ask_annotators(begun, doubtful.number)
        assert do(begun, tools, "facts") == "update_results"
        assert search_facts(begun, f"{doubtful.head} {doubtful.tail.upper()}") == (0, [])
        with pytest.raises(TinyrelError, match="made anew"):
            ask_annotators(begun, doubtful.number)
        label_items(campaign, "me", 100)

    for kind in ("curve", "benchmark", "study"):
        do(begun, tools, kind)
    sizes = [point.labels for point in begun.outcome(Curve).points]
    assert len(sizes) > 1 and sizes == sorted(sizes)
    benchmarked = begun.outcome(Benchmarked)
    assert "person-organisation" in {cell.group for cell in benchmarked.cells}
    assert ("place-place", "NA") in benchmarked.left_out and begun.has_study
    for license in (None, "cc0-1.0"):
        do(begun, tools, "dataset", license=license)
    zip_dataset(begun, tmp_path / "dataset.zip")
    with zipfile.ZipFile(tmp_path / "dataset.zip") as archive:
        assert b"cc0-1.0" in archive.read("news/README.md")
        assert not any("~" in name for name in archive.namelist())


def test_a_search_that_finds_nothing_keeps_the_facts_and_does_not_stick(begun, tools):
    with begun.campaign() as campaign:
        label_items(campaign, "me", 35)
    do(begun, tools, "facts")
    before = search_facts(begun, showing="doubtful")[0]
    for upload in list_uploads(begun, "text"):
        remove_upload(begun, upload.number)
    add_uploads(begun, [("a.txt", b"There is no name in this sentence.")])
    assert do(begun, tools, "preview") == "extend"
    assert do(begun, tools, "campaign") != "extend"
    do(begun, tools, "facts")
    assert search_facts(begun, showing="doubtful")[0] == before > 0


def test_a_corrected_type_moves_the_items_that_have_no_votes(project, tools):
    text = "Ada has long lived near Corvo. Ada often writes about Corvo. Acme opened beside Vela."
    add_uploads(project, [("a.txt", text.encode())])
    choose_recogniser(project, tools.offer, "none")

    def search(**words):
        draft = draft_of(project) or starter("news")
        for kind, names in words.items():
            draft = draft.changed(kind, words=names)
        save_draft(project, draft)
        do(project, tools, "campaign", labels_as="me")
        with project.campaign() as campaign:
            return sorted(group for (group,) in campaign.rows("SELECT grp FROM items"))

    before = search(person="Ada", organisation="Acme", place="Corvo, Vela")
    assert before == ["organisation-place", "person-place", "person-place"]
    with project.campaign() as campaign:
        number = campaign.value("SELECT id FROM items WHERE grp = 'person-place'")
        cast_vote(campaign, find_person(campaign, "me"), number, "NA")
    # Vela's pair is now the other way round.
    after = search(person="Ada, Vela", organisation="Acme, Corvo", place="Lima")
    assert after == ["person-organisation", "person-organisation", "person-place"]


def test_the_owner_sees_a_files_name_and_the_dataset_does_not(project, tools):
    name = "ward/private.txt"
    add_uploads(project, [(name, b"Aspirin is often taken for a migraine.")])
    add_uploads(project, [(name, b"Doctors say that aspirin helps against a migraine.")])
    save_draft(project, starter("health"))
    do(project, tools, "preview")
    assert {example["document"] for example in project.outcome(Preview).examples} == {name}
    do(project, tools, "campaign", labels_as="me")
    with project.campaign() as campaign:
        me = find_person(campaign, "me")
        for item in deal(campaign, me):
            cast_vote(campaign, me, item.number, item.group.labels[0].name)
    submit_results(project)
    run_jobs(project, tools)
    files = [path for path in project.dataset_folder.rglob("*") if path.is_file()]
    published = b"".join(path.read_bytes() for path in files)
    assert b"file-1" in published and b"file-2" in published and b"private.txt" not in published
    assert search_facts(project)[1][0].evidence[0].extra["document"] == name
    assert name.encode() in (project.facts_folder / "facts.jsonl").read_bytes()


def test_a_name_that_the_owner_cannot_have_is_refused_before_the_search(prepared, tools):
    with pytest.raises(TinyrelError, match="is taken"):
        do(prepared, tools, "campaign", labels_as="Lead")
    assert not prepared.candidates_file.exists()


@pytest.mark.parametrize(
    ("earlier", "last", "trend"),
    [
        (0.60, (0.70, 0.66, 0.74), "rising"),
        (0.70, (0.71, 0.67, 0.75), "flat"),
        (0.60, (0.70, 0.50, 0.85), "unclear"),
        (0.20, (0.70, 0.50, 0.85), "rising"),
    ],
)
def test_a_curve_claims_no_more_than_its_interval_allows(earlier, last, trend):
    points = [(25, 0, 0, 1), (50, earlier, 0, 1), (100, *last)]
    assert Curve(revision=0, points=points).trend == trend


def test_an_interrupted_job_starts_again_but_not_for_ever(project):
    number = submit(project, "read")
    assert submit(project, "read") == number
    with Project(project.folder) as other:
        for _ in range(3):
            claims = claim_jobs(project)
            assert next(claims).number == number
            assert list(claim_jobs(other)) == []
            claims.close()
    assert list(claim_jobs(project)) == []
    assert "interrupted 3 times" in job(project, number).failure.en


def test_a_cancelled_job_makes_nothing(prepared, tools):
    submit(prepared, "campaign")
    for claimed in claim_jobs(prepared):
        cancel(prepared, claimed.number)
        perform(prepared.folder, claimed.number, tools)
        assert job(prepared, claimed.number).state == "cancelled"
    assert not prepared.has_campaign and not prepared.scratch_folder.exists()
