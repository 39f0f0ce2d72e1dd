import gzip
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testkit.pair_recall import gold_names, recall
from testkit.prose import dictionaries
from tinyrel.crawlers import corpus
from tinyrel.crawlers.align import align, output
from tinyrel.crawlers.align.matching import Matcher
from tinyrel.crawlers.align.ranking import LAST_BELOW, PAIRS_PER_SENTENCE, SENTENCES_PER_PAIR
from tinyrel.errors import TinyrelError
from tinyrel.formats import read_instances
from tinyrel.instance import Instance
from tinyrel.io.reading import read_json_lines
from tinyrel.io.writing import write_json_lines
from tinyrel.sources import load_source


def read(path):
    return [Instance.from_dict(record) for _, record in read_json_lines(path)]


def pairs(candidates):
    return [(c.head.text, c.tail.text, c.group) for c in candidates]


def ahead(candidates):
    return [c for c in candidates if c.extra["score"] >= LAST_BELOW]


@pytest.fixture
def run(tmp_path, names):
    def aligned(*texts, **options):
        write_json_lines(path := tmp_path / "corpus.jsonl", ({"text": text} for text in texts))
        aligned.report = align([path], [names], tmp_path / "out.jsonl", **options)
        return read(tmp_path / "out.jsonl")

    return aligned


def test_the_command_writes_instances_with_their_source(tinyrel, tmp_path):
    document = {"id": 7, "url": "http://127.0.0.1/a", "text": '你好。"菠菜"\\对😀贫血有益。'}
    write_json_lines(tmp_path / "corpus.jsonl", [document])
    (tmp_path / "d.txt").write_text("贫血\n", "utf-8")
    (tmp_path / "f.txt").write_text("菠菜\n苹果\n牛奶\n", "gbk")
    done = tinyrel(
        "align", "corpus.jsonl", "--dict", "disease=d.txt", "food=f.txt", "--out", "c.jsonl"
    )
    [candidate] = read(tmp_path / "c.jsonl")
    assert pairs([candidate]) == [("贫血", "菠菜", "D-F")]
    assert (candidate.head.type, candidate.tail.type, candidate.label) == ("disease", "food", None)
    assert (candidate.extra["document"], candidate.extra["url"]) == ("7", document["url"])
    assert "1  sentences with fewer than two names" in done.stdout
    assert not done.stderr


@pytest.mark.parametrize(
    "dictionaries", [["--dict", "disease.txt", "food.txt"], ["--dict=disease.txt", "food.txt"]]
)
def test_every_file_after_dict_is_a_dictionary(tinyrel, tmp_path, dictionaries):
    texts = {"a": "贫血宜吃菠菜。", "b": "贫血宜吃猪肝。", "disease": "贫血", "food": "菠菜\n猪肝"}
    for name, text in texts.items():
        (tmp_path / f"{name}.txt").write_text(text, "utf-8")
    tinyrel("align", "a.txt", *dictionaries, "--out", "c.jsonl", "b.txt")
    assert {c.tail.text for c in read(tmp_path / "c.jsonl")} == {"菠菜", "猪肝"}


def test_a_file_with_no_text_field_gives_its_prose(tmp_path, names, caplog):
    records = [
        {"name": "胃炎和牛奶", "title": "头晕吃苹果？", "desc": "贫血宜吃菠菜。", "views": 3},
        {"name": "胃炎", "desc": "高血压宜吃芹菜", "tips": ["Oranges prevent scurvy."]},
    ]
    write_json_lines(path := tmp_path / "corpus.jsonl", records)
    align([path], [names], out := tmp_path / "out.jsonl")
    assert {c.tail.text for c in read(out)} == {"菠菜", "芹菜", "Oranges"}
    assert "read desc, tips" in caplog.text
    align([path], [names], out, text_fields=["name"])
    assert {c.tail.text for c in read(out)} == {"牛奶"}


def test_width_and_case_are_ignored_but_kept(run):
    assert pairs(run("苹果含维生素ｃ。")) == [("苹果", "维生素ｃ", "F-U")]


def test_english_matches_whole_words_and_plurals(run):
    found = run("Oranges prevent SCURVY.", "A peaceful environment eases anaemia.")
    assert pairs(found) == [("SCURVY", "Oranges", "D-F")]


def test_only_pairs_with_a_group_are_made(run):
    assert run("菠菜和猪肝都好。", "补铁后不再头晕。") == []
    assert run.report.dropped["pairs of types that the schema has no group for"] == 2


def test_a_same_type_pair_is_one_candidate(run):
    assert pairs(run("高血压会引起冠心病。")) == [("高血压", "冠心病", "D-D")]


def test_a_name_with_two_types_takes_its_neighbours_first(run):
    found = [c for c in run("胃炎表现为恶心、腹泻。") if c.tail.text == "腹泻"]
    assert [c.group for c in found] == ["D-S", "D-D"]
    assert [c.id for c in found] == [found[0].identity, f"{found[0].identity}-2"]


def test_nested_names_rank_below_the_whole_and_never_pair_with_it(run):
    assert pairs(run("缺铁性贫血宜吃猪肝。"))[0] == ("缺铁性贫血", "猪肝", "D-F")
    assert set(pairs(run("维生素B12缺乏宜吃猪肝。"))) == {
        ("维生素B12缺乏", "猪肝", "D-F"),
        ("猪肝", "维生素B12", "F-U"),
    }


def test_of_repeated_mentions_the_closest_comes_first(run):
    near, far = run("贫血很常见，很多人都有，贫血宜吃菠菜。")
    assert (near.head.start, far.head.start) == (12, 0)
    assert ahead([near, far]) == [near]


def test_a_match_that_cuts_a_word_is_kept_but_ranks_lower(run):
    found = run("高血压的人要测血糖。", "高血压的人要少吃糖。")
    assert [c.text[-3:] for c in found] == ["吃糖。", "血糖。"]


def test_duplicates_are_dropped_and_near_duplicates_come_last(run):
    text = "专家提醒，贫血的人平时可以适当多吃一些菠菜，对身体很有好处。"
    found = run(text, text.replace("，", ", "), text.replace("专家", "医生"), "头晕别吃苹果吗？")
    assert [c.text[:2] for c in found] == ["专家", "头晕", "医生"]
    assert run.report.dropped["duplicate sentences"] == 1


def test_floods_come_last(run):
    listing = "贫血、胃炎、高血压宜吃芹菜、猪肝、苹果、香蕉、牛奶。"
    rng = random.Random(0)
    common = [f"冠心病{''.join(rng.sample('甲乙丙丁戊己庚辛壬癸', 9))}，吃菠菜。" for _ in range(9)]
    found = run(listing, *common)
    assert len(found) == 18 + 9
    assert sum(c.text == listing for c in ahead(found)) == PAIRS_PER_SENTENCE
    assert sum(c.text != listing for c in ahead(found)) == SENTENCES_PER_PAIR
    assert run.report.ranked_last.total() == len(found) - len(ahead(found))
    scores = [c.extra["score"] for c in found]
    assert scores == sorted(scores, reverse=True)
    assert run(listing, *common, limit=4) == found[:4]
    assert run(listing, *common, min_score=LAST_BELOW) == ahead(found)


def test_a_sentence_of_nothing_but_names_is_bounded(run):
    assert len(run("贫血铁钙糖" * 100)) <= 300
    assert any("beyond a sentence's best" in reason for reason in run.report.dropped)


def test_ids_do_not_depend_on_the_rest_of_the_corpus(run):
    [alone] = run("贫血宜吃菠菜。")
    assert alone.id in {c.id for c in run("胃炎宜喝牛奶。", "贫血宜吃菠菜。")}


def test_workers_give_the_same_output(run, monkeypatch, tmp_path, names):
    rng = random.Random(0)
    words = ["贫血", "菠菜", "腹泻", "铁", "苹果", "可以", "导致", "、", "，", "。"]
    texts = ["".join(rng.choices(words, k=40)) for _ in range(60)]
    whole = run(*texts)
    assert len({c.id for c in whole}) == len(whole) > 1000
    written = (tmp_path / "out.jsonl").read_bytes()
    monkeypatch.setattr(corpus, "_CHUNK_CHARACTERS", 300)
    monkeypatch.setattr(output, "_LINES_IN_A_PART", 70)
    assert run(*texts, workers=2) == whole
    assert (tmp_path / "out.jsonl").read_bytes() == written
    align(texts, names, tmp_path / "out.jsonl.gz", workers=2)
    assert gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).count(b"\n") == len(whole)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.jsonl", "utf-8-sig"), ("a.jsonl", "gbk"), ("a.jsonl.gz", "utf-8")]
)
def test_workers_read_their_own_share_of_any_large_file(monkeypatch, tmp_path, name, encoding):
    monkeypatch.setattr(corpus, "_CHUNK_CHARACTERS", 50)
    lines = "".join(f'{{"text": "第{n**9}天，贫血宜吃菠菜。"}}\r\n' for n in range(30)).encode(
        encoding
    )
    (path := tmp_path / name).write_bytes(gzip.compress(lines) if name.endswith("gz") else lines)
    found = list(align(path, NAMES, workers=2))
    assert len(found) == 30
    assert found == list(align(path, NAMES))


def test_ids_are_those_that_a_reader_gives(run, tmp_path):
    found = run("胃炎表现为恶心、腹泻。", "腹泻的人别吃😀苹果。", "Oranges prevent scurvy.")
    without_ids = ({k: v for k, v in c.to_dict().items() if k != "id"} for c in found)
    write_json_lines(path := tmp_path / "plain.jsonl", without_ids)
    assert [c.id for c in found] == [c.id for c in read_instances(path)]
    assert len({c.id for c in found}) == len(found) > len({c.identity for c in found})


@pytest.mark.parametrize("listed", ["维生素B12", "维生素 B12", "维生素　Ｂ１２"])
def test_a_space_between_chinese_and_letters_is_optional(listed):
    texts = ["猪肝含维生素B12。", "猪肝富含维生素 B12。", "猪肝不含维生素 B1。"]
    found = align(texts, {"food": ["猪肝"], "nutrient": [listed]})
    assert sorted(c.tail.text for c in found) == ["维生素 B12", "维生素B12"]


@pytest.mark.parametrize("listed", ["café", "cafe\u0301"])
def test_an_accent_may_be_one_character_or_two(listed):
    texts = ["Café eases gout.", "Cafe\u0301 worsens gout."]
    assert len(list(align(texts, {"food": [listed], "disease": ["gout"]}))) == 2


def test_spaces_in_different_places_keep_their_own_wording():
    texts = ["甲型 h1流感宜吃梨。", "甲型h1 流感可吃梨。"]
    found = align(texts, {"disease": ["甲型H1流感"], "food": ["梨"]})
    assert {c.head.text for c in found} == {"甲型 h1流感", "甲型h1 流感"}


def test_list_items_stay_apart_and_wrapped_lines_are_joined(run):
    assert run("Ward notes follow.\nscurvy in bed two\noranges for bed six") == []
    [found] = run("On long voyages the only cure for scurvy was thought to be\nSeville oranges.")
    assert found.text.endswith("to be Seville oranges.")


def test_a_long_wrapped_file_is_not_cut_within_a_sentence(tmp_path, names, monkeypatch):
    sentences = [f"第{n}位病人因为长期贫血，医生建议他平时多吃一些新鲜的菠菜。" for n in range(40)]
    (path := tmp_path / "a.txt").write_text(textwrap.fill("".join(sentences), 25), "utf-8")
    monkeypatch.setattr(corpus, "_CHUNK_CHARACTERS", 100)
    assert {c.text for c in align(path, names)} == set(sentences)


TEXTS = ["贫血宜吃菠菜。", None, "胃炎宜喝牛奶。"]
NAMES = {"disease": ["贫血", "胃炎"], "食物": ("菠菜", "牛奶")}


@pytest.mark.parametrize("shape", ["texts", "generator", "dicts", "frame", "series", "dataset"])
def test_texts_in_memory_give_the_same_candidates_as_a_file(tmp_path, shape):
    import datasets
    import pandas as pd

    corpora = {
        "texts": TEXTS,
        "generator": iter(TEXTS),
        "dicts": [{"text": text} for text in TEXTS],
        "frame": pd.DataFrame({"text": TEXTS, "views": [1, None, 3]}),
        "series": pd.Series(TEXTS),
        "dataset": datasets.Dataset.from_dict({"text": TEXTS}).with_format("numpy"),
    }
    records = ({"id": n, "text": text} for n, text in enumerate(TEXTS))
    write_json_lines(path := tmp_path / "corpus.jsonl", records)
    assert align([str(path)], NAMES, out := tmp_path / "out.jsonl").candidates == 2
    assert list(align(corpora[shape], NAMES)) == read(out)


def test_memory_and_files_mix(tmp_path, names):
    assert pairs(align("贫血宜吃苋菜。", [names, {"food": ["苋菜"]}])) == [("贫血", "苋菜", "D-F")]
    assert align(["贫血宜吃菠菜。" + "好" * 300], NAMES, tmp_path / "out.jsonl").candidates == 1
    [found] = align(
        [{"id": "a", "url": "u", "body": "贫血宜吃菠菜。"}], NAMES, text_fields=["body"]
    )
    assert (found.extra["document"], found.extra["url"]) == ("a", "u")
    with pytest.raises(TinyrelError, match="no such file"):
        align(["my corpus.jsonl"], NAMES, tmp_path / "out.jsonl")
    with pytest.raises(TinyrelError, match=r"to read the file, pass Path\("):
        align([str(names)], NAMES)


@pytest.mark.parametrize(
    ("corpora", "dictionaries", "message"),
    [
        (["好。", 3], NAMES, "row 1: expected a text or a dict, not int"),
        (["\ud83d"], NAMES, "row 0: .* lone surrogate"),
        (None, NAMES, "expected a list of texts"),
        (TEXTS, {"food": "菠菜"}, r"dictionaries\['food'\]: give a list of names"),
        (TEXTS, {"food": ["菠菜", 3]}, "item 1: 3 is not a name"),
        (TEXTS, {"drug": ["黄连"]}, "no type 'drug'.*give a schema"),
    ],
)
def test_bad_input_in_memory_is_refused_at_the_call(corpora, dictionaries, message):
    with pytest.raises(TinyrelError, match=message):
        align(corpora, dictionaries)


def test_a_corpus_may_be_a_json_list(tmp_path, names):
    (path := tmp_path / "corpus.json").write_text('[\n{"text": "贫血宜吃菠菜。"}\n]', "utf-8")
    assert align([path], [names], tmp_path / "out.jsonl").candidates == 1


def test_folders_text_gzip_tables_and_fields(tmp_path, names):
    (folder := tmp_path / "texts" / "deep").mkdir(parents=True)
    (folder / "a.txt").write_text("贫血宜吃菠菜。", "gbk")
    (folder / "b.txt.gz").write_bytes(gzip.compress("胃炎宜喝牛奶。".encode()))
    record = '{"desc": "高血压宜吃芹菜。", "tips": ["头晕宜吃苹果。"]}\n{"desc": null}'
    (folder / "c.jsonl.gz").write_bytes(gzip.compress(record.encode()))
    (table := tmp_path / "d.csv").write_text("id,desc,tips\n001,猪肝含铁。,\n", "utf-8")
    out = tmp_path / "out.jsonl"
    report = align([folder.parent, table], [names], out, text_fields=["desc", "tips"])
    assert sorted(c.extra["document"] for c in read(out)) == [
        "001",
        "deep/a.txt",
        "deep/b.txt.gz",
        *["deep/c.jsonl.gz:1"] * 2,
    ]
    assert report.dropped["documents with no text"] == 1


def test_another_schema(tinyrel, tmp_path):
    (tmp_path / "s.toml").write_text(
        '[types]\nperson = "person"\ncity = "city"\n[[groups]]\nname = "P-C"\nhead = "person"\n'
        'tail = "city"\nlabels = [{name = "born"}]\n'
    )
    (tmp_path / "n.csv").write_text("Köln,city\nAda Lovelace,person\n", "utf-8")
    (tmp_path / "t.txt").write_text("KÖLN never saw Ada\nlovelace.", "utf-8")
    (tmp_path / "headed.csv").write_text("name,type\nKöln,city\n", "utf-8")
    with pytest.raises(TinyrelError, match="--schema"):
        align([tmp_path / "t.txt"], [tmp_path / "headed.csv"], tmp_path / "c.jsonl")
    tinyrel("align", "t.txt", "--dict", "n.csv", "--schema", "s.toml", "--out", "c.jsonl")
    assert pairs(read(tmp_path / "c.jsonl")) == [("Ada lovelace", "KÖLN", "P-C")]


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ('{"text": "贫血宜吃菠菜。"}\n{"text": ', {}, "line 2: not valid"),
        ('{"desc": "贫血"}', {}, "line 1: there is no field 'text'; choose among desc"),
        ('{"text": 5}', {}, "line 1: the field 'text' does not hold text"),
        ('{"text": "贫血"}', {"text_fields": ["text", "dsec"]}, "text field 'dsec'"),
    ],
)
def test_bad_input_leaves_the_old_output(tmp_path, names, lines, options, message):
    (path := tmp_path / "corpus.jsonl").write_text(lines, "utf-8")
    (out := tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(TinyrelError, match=message):
        align([path], [names], out, **options)
    assert out.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"text": ', "not valid JSON"),
        (b"[1]", "each line must hold one JSON object"),
        (b'{"desc": "a"}', "there is no field 'text'"),
        (b'{"text": "%b"}' % (b"a" * 2000), "the line is over the limit"),
    ],
)
def test_a_fault_deep_in_a_large_file_is_named_by_its_line(tmp_path, monkeypatch, line, message):
    monkeypatch.setattr(corpus, "_CHUNK_CHARACTERS", 30)
    monkeypatch.setattr(corpus, "MAX_LINE_BYTES", 1000)
    good = '{"text": "贫血宜吃菠菜。"}\r\n\r\n'.encode() * 20
    (path := tmp_path / "corpus.jsonl").write_bytes(good + line + b"\n" + good)
    with pytest.raises(TinyrelError, match=f"line 41: {message}"):
        align(path, NAMES, workers=2)


def test_inputs_are_not_overwritten_and_dictionaries_must_make_a_pair(tmp_path, names):
    write_json_lines(path := tmp_path / "corpus.jsonl", [{"text": "贫血"}])
    for out in (path, names):
        with pytest.raises(TinyrelError, match="overwrite"):
            align([path], [names], out)
    with pytest.raises(TinyrelError, match="only food names"):
        align([path], [f"food={names}"], tmp_path / "out.jsonl")


def test_the_gold_pairs_are_found(real_data):
    gold = load_source("tinyrel_cm").instances
    word_lists = [*dictionaries(real_data("dictionaries").parent), gold_names(gold)]
    assert recall(gold, word_lists)["among the candidates"] >= 0.97


@pytest.mark.parametrize("texts", [(), ("",), ("你好。",), ("贫血",), ("a", "pea")])
def test_a_corpus_with_nothing_to_find(run, texts):
    assert run(*texts) == []


@given(
    st.lists(st.text("贫血缺铁性菠菜钙胃炎的𠮷，", max_size=12).map(lambda t: t + "。"), max_size=4)
)
def test_matches_are_those_of_a_plain_search(sentences):
    names = ("缺铁性贫血", "胃炎", "菠菜", "血钙", "贫血", "钙", "铁", "𠮷")
    matcher = Matcher({name: number for number, name in enumerate(names)})
    text = "\n".join(["", *sentences, ""])
    assert sorted(matcher.occurrences(text).T.tolist()) == [
        [number, start, start + len(name)]
        for number, name in enumerate(names)
        for start in range(len(text))
        if text.startswith(name, start)
    ]


def test_a_name_that_the_corpus_lists_with_its_type_is_trusted_more(run):
    found = run("胃炎宜吃苹果。", "胃炎宜吃香蕉。", "有香蕉、牛奶。")
    assert [c.tail.text for c in found] == ["香蕉", "苹果"]
