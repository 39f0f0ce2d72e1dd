import re

import pytest

from tinyrel.crawlers.align import align
from tinyrel.crawlers.align.jieba_tagger import JiebaTagger
from tinyrel.crawlers.align.tag_types import types_of_tags
from tinyrel.errors import TinyrelError
from tinyrel.io.writing import write_json_lines
from tinyrel.schema import Schema

TAGS = {
    "Mary Washington": "PER",
    "Washington": "PER",
    "Ada": "PER",
    "Contoso": "ORG",
    "Fabrikam": "ORG",
    "Leeds": "LOC",
    "Dutch": "MISC",
}


class ListTagger:
    tags = ("PER", "ORG", "LOC", "MISC")

    def tag(self, sentences):
        pattern = re.compile("|".join(TAGS))
        return [[(*m.span(), TAGS[m[0]], 0.9) for m in pattern.finditer(s)] for s in sentences]


def schema_of(first, *others):
    groups = [
        {"name": other, "head": first, "tail": other, "labels": [{"name": "related"}]}
        for other in others
    ]
    return Schema(types={kind: kind for kind in (first, *others)}, groups=groups)


NEWS = schema_of("person", "company", "place")


def found(text, names=None, **options):
    candidates = align([text], names, ner=ListTagger(), schema=NEWS, **options)
    return {(c.head.text, c.tail.text, c.group): c.extra for c in candidates}


def test_a_tagger_needs_no_dictionary():
    assert set(found("Hello. Contoso hired Ada, who is Dutch, in Leeds.")) == {
        ("Ada", "Contoso", "company"),
        ("Ada", "Leeds", "place"),
    }


@pytest.mark.parametrize("text", ["", "Nobody is here.", "Ada is alone.", "Ada met Ada."])
def test_a_tagger_may_find_nothing(text):
    assert found(text) == {}


def test_a_dictionary_adds_names_and_gives_its_main_names_to_tagged_ones():
    names = {"company": {"Contoso Ltd": ["Contoso"], "Litware": []}}
    pairs = found("Ada left Litware for Contoso.", names)
    assert set(pairs) == {("Ada", "Litware", "company"), ("Ada", "Contoso", "company")}
    assert pairs["Ada", "Contoso", "company"]["tail_name"] == "Contoso Ltd"


def test_where_the_two_disagree_on_a_type_both_readings_are_kept():
    pairs = found("Ada and Washington joined Contoso.", {"place": ["Washington"]})
    assert ("Ada", "Washington", "place") in pairs
    assert "head_name" not in pairs["Washington", "Contoso", "company"]


def test_a_listed_name_inside_a_tagged_one_is_broken():
    pairs = found("Ada saw Mary Washington in Leeds.", {"place": ["Washington"]})
    assert pairs["Ada", "Washington", "place"]["broken"]
    assert "broken" not in pairs["Mary Washington", "Leeds", "place"]


def test_workers_give_the_same_file_and_unused_tags_are_counted(tmp_path):
    texts = [f"In week {n}, Ada sold {n} Dutch cheeses to Fabrikam. " * 400 for n in range(30)]
    write_json_lines(corpus := tmp_path / "in.jsonl", ({"text": text} for text in texts))
    for workers in (1, 2):
        out = tmp_path / f"{workers}.jsonl"
        report = align([corpus], out=out, ner=ListTagger(), schema=NEWS, workers=workers)
    assert (tmp_path / "1.jsonl").read_bytes() == out.read_bytes()
    assert report.candidates == 30
    assert report.dropped["mentions tagged MISC, which stands for no type"] == 12_000


@pytest.mark.parametrize(
    ("tags", "types", "chosen", "expected"),
    [
        ("PER ORG LOC MISC", "Peop Org Loc", {}, "Peop Org Loc -"),
        ("PERSON GPE LOC ORG", "people place organisation", {}, "people place place organisation"),
        ("PER LOC ORG", "人物 地点 机构", {}, "人物 地点 机构"),
        ("PER ORG LOC", "person company city", {}, "person company city"),
        ("ORG company", "organization company", {}, "organization company"),
        ("PER country", "person city", {}, "person -"),
        ("Sign_symptom Disease_disorder", "disease symptom", {}, "symptom disease"),
        ("PER ORG", "person employer", {"org": "Employer"}, "person employer"),
        ("PER ORG", "person company", {"ORG": None}, "person -"),
    ],
)
def test_tags_are_matched_to_types(tags, types, chosen, expected):
    matched = types_of_tags(tags.split(), schema_of(*types.split()), chosen)
    assert [matched.get(tag, "-") for tag in tags.split()] == expected.split()


def test_a_tag_that_fits_two_types_is_left_to_the_user(caplog):
    matched = types_of_tags(["PER", "LOC"], schema_of("person", "city", "country"), {})
    assert matched == {"PER": "person"}
    assert "LOC, which may mean city or country" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ner": None}, "give at least one dictionary .* or a tagger"),
        ({"schema": None}, r"none of the tagger's tags \(LOC, MISC, ORG, PER\) .*\(disease, "),
        ({"schema": schema_of("person", "award")}, "gives only person names, but .* --ner-type"),
        ({"ner_types": {"GPE": "place"}}, "no tag 'GPE', only LOC"),
        ({"ner_types": {"LOC": "town"}}, "no type 'town', only person"),
        ({"device": "cpu"}, "--device is for a model"),
        ({"ner": 3}, "an object with `tags`"),
    ],
)
def test_errors_name_the_cause(options, message):
    with pytest.raises(TinyrelError, match=message):
        align(["Ada joined Contoso."], **{"ner": ListTagger(), "schema": NEWS} | options)


def test_a_mention_outside_its_sentence_is_refused():
    tagger = ListTagger()
    tagger.tag = lambda sentences: [[(0, 99, "PER", 1.0)] for _ in sentences]
    with pytest.raises(TinyrelError, match="is no mention in 'Ada left"):
        align(["Ada left."], ner=tagger, schema=NEWS)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("鲁迅曾在北京大学任教，后来去了上海。", {"鲁迅": "PER", "北京大学": "ORG", "上海": "LOC"}),
        ("玛丽·居里生于华沙。", {"玛丽·居里": "PER", "华沙": "LOC"}),
        ("他在杭州的青山科技有限公司工作。", {"杭州": "LOC", "青山科技有限公司": "ORG"}),
        ("爱因斯坦说，城市里的青少年很有智慧。", {"爱因斯坦": "PER"}),
        ("Nothing here is Chinese.", {}),
    ],
)
def test_jieba_finds_people_places_and_organisations(sentence, expected):
    [mentions] = JiebaTagger().tag([sentence])
    assert {sentence[start:end]: tag for start, end, tag, _ in mentions} == expected


def test_the_command_takes_jieba_and_a_mapping(tinyrel, tmp_path):
    (tmp_path / "news.txt").write_text("鲁迅曾在北京大学任教。", "utf-8")
    (tmp_path / "s.toml").write_text(
        '[types]\nwriter = "作家"\norg = "机构"\n'
        '[[groups]]\nname = "W-O"\nhead = "writer"\ntail = "org"\nlabels = [{name = "works"}]\n',
        "utf-8",
    )
    options = ["--schema", "s.toml", "--ner-type", "PER=作家", "--out", "c.jsonl"]
    done = tinyrel("align", "news.txt", "--ner", "jieba", *options)
    assert done.stderr == "Reading the tags PER as writer, ORG as org.\n"
    assert '"text":"鲁迅","type":"writer"' in (tmp_path / "c.jsonl").read_text("utf-8")
