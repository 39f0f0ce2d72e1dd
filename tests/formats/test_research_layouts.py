import unicodedata

import pytest

from tests.formats.helpers import reasons
from tinyrel.errors import TinyrelError
from tinyrel.formats import read_instances

WORDS = ["Floods", "follow", "heavy", "rain", "."]
TEXT = " ".join(WORDS)
TAGGED = "<e1>Floods</e1> follow <e2>heavy rain</e2> ."
CAUSE = [(TEXT, (14, "heavy rain"), (0, "Floods"), "Cause")]

TACRED = {"token": WORDS, "subj_start": 2, "subj_end": 3, "obj_start": 0, "obj_end": 0}
SPERT = {
    "tokens": WORDS,
    "entities": [{"type": "Harm", "start": 0, "end": 1}, {"type": "Sky", "start": 2, "end": 4}],
    "relations": [{"type": "Cause", "head": 1, "tail": 0}],
}
DOCRED = {
    "title": "d1",
    "sents": [["It", "rained", "."], WORDS],
    "vertexSet": [
        [{"sent_id": 1, "pos": [0, 1], "type": "Harm"}],
        [{"sent_id": 0, "pos": [1, 2]}, {"sent_id": 1, "pos": [2, 4], "type": "Sky"}],
    ],
    "labels": [{"r": "Cause", "h": 1, "t": 0, "evidence": [1]}],
}
RAIN = {"start": 14, "end": 24, "token_start": 2, "token_end": 3, "label": "Sky"}
FLOODS = {"start": 0, "end": 6, "token_start": 0, "token_end": 0, "label": "Harm"}
PRODIGY = {"text": TEXT, "relations": [{"head_span": RAIN, "child_span": FLOODS, "label": "Cause"}]}
SPO = {"subject": "heavy rain", "predicate": "Cause", "object": "Floods"}
DEEPKE = "sentence,relation,head,head_offset,tail,tail_offset"


@pytest.mark.parametrize(
    "content",
    [
        [f'7\t"{TAGGED}"\r', "Cause(e2,e1)\r", "Comment: not <e1>\r", "\r"],
        ["Batch one", "", f'7 "{TAGGED}"', "Cause(e2,e1)"],
        ["Cause(e2,e1)\t<e1> Floods </e1> follow <e2> heavy rain </e2> ."],
        ["<e2>Floods</e2> follow <e1>heavy rain</e1> .", "Cause(e1,e2)"],
        ["id\tsentence\trelation", f'7\t"{TAGGED}"\tCause(e2,e1)'],
        [{"sentence": TAGGED, "relation": "Cause(e2,e1)"}],
        [{"token": WORDS, "h": {"pos": [0, 1]}, "t": {"pos": [2, 4]}, "relation": "Cause(e2,e1)"}],
        [[TACRED | {"relation": "Cause"}]],
        [[TACRED | {"relation": "Cause(e1,e2)"}]],
        [[SPERT | {"relations": []}, SPERT]],
        [[DOCRED]],
        [{"text": TEXT, "answer": "ignore"}, PRODIGY | {"answer": "reject"}, PRODIGY],
        [
            {
                "text": TEXT,
                "spans": [FLOODS, RAIN],
                "relations": [{"head": 3, "child": 0, "label": "Cause"}],
            }
        ],
        [{"text": TEXT, "spo_list": [SPO]}],
        [{"text": TEXT, "spo_list": [SPO | {"object": {"@value": "floods", "inArea": "x"}}]}],
        [{"text": TEXT, "spo_list": [list(SPO.values())]}],
        [DEEPKE, f"{TEXT},Cause,heavy rain,14,Floods,0"],
        [[{"sentence": TEXT, "relation": "Cause", "head": "heavy rain", "tail": "Floods"}]],
    ],
)
def test_every_layout_gives_the_same_relation(read, content):
    assert read(*content)[0] == CAUSE


@pytest.mark.parametrize(
    ("record", "document"),
    [
        (TACRED | {"subj_type": "Sky", "obj_type": "Harm", "docid": "d1"}, "d1"),
        (SPERT | {"orig_id": 4}, "4"),
        (DOCRED, "d1"),
        (PRODIGY, None),
        (
            {
                "text": TEXT,
                "spo_list": [SPO | {"subject_type": "Sky", "object_type": {"@value": "Harm"}}],
            },
            None,
        ),
    ],
)
def test_types_and_documents_are_kept(save, record, document):
    (found,) = read_instances(save(record))
    assert (found.head.type, found.tail.type) == ("Sky", "Harm")
    assert found.extra.get("document") == document


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([f'1\t"{TAGGED}"', "Other", '2\t"<e1>a</e1> b"', "Other"], "line 3: .*just once"),
        ([f'1\t"{TAGGED}"', "Other", "Cause(e1,e2)"], "line 1: expected one label"),
        ([[TACRED | {"subj_end": 9}]], "item 1: tokens 2 to 9 are no part"),
        ([[SPERT | {"relations": [{"type": "A", "head": -1, "tail": 0}]}]], "-1 is not a position"),
        ([[DOCRED | {"sents": [["It"], WORDS]}]], "no part of sentence 0"),
        ([{"text": TEXT, "spo_list": [{"subject": "rain"}]}], "'object' is missing"),
        ([PRODIGY | {"answer": "yes"}], "accept, reject or ignore, not 'yes'"),
    ],
)
def test_a_malformed_row_is_named(read, content, message):
    with pytest.raises(TinyrelError, match=message):
        read(*content)


def test_semeval_s_test_file_has_no_labels_and_keeps_its_quotes(save):
    path = save(f'8\t"{TAGGED}"', '9\t""<e1>Go</e1>," said <e2>Ann</e2>."')
    found = [(i.id, i.text, i.head.text, i.label) for i in read_instances(path)]
    assert found == [("8", TEXT, "Floods", None), ("9", '"Go," said Ann.', "Go", None)]


def test_tacred_s_brackets_are_brackets(read):
    record = TACRED | {"token": ["Ann", "-LRB-", "of", "Kent", "-RRB-"]}
    assert read([record])[0] == [("Ann ( of Kent )", (6, "of Kent"), (0, "Ann"), None)]


def test_docred_prefers_the_evidence_and_keeps_the_sentences_between(read):
    record = DOCRED | {"labels": [{"r": "Cause", "h": 1, "t": 0, "evidence": [0]}]}
    assert read([record])[0] == [(f"It rained . {TEXT}", (3, "rained"), (12, "Floods"), "Cause")]


def test_spo_list_takes_the_closest_names_and_counts_the_rest(read):
    text = "胃炎@多吃易致慢性胃炎，胃炎常伴腹痛。"
    triples = [["胃炎", "症状", "腹痛"], ["慢性胃炎", "程度", "慢性"], ["胃炎", "药物", "铋剂"]]
    found, notes = read({"text": text, "spo_list": triples})
    assert found == [
        (text, (12, "胃炎"), (16, "腹痛"), "症状"),
        (text, (7, "慢性胃炎"), (7, "慢性"), "程度"),
    ]
    assert reasons(notes)["skipped: a name is not in the sentence"] == 1


def test_prodigy_s_offsets_are_checked_against_its_tokens(read):
    tokens = [{"text": word} for word in WORDS]
    # The emoji takes the place of two letters, as it would in UTF-16.
    text = TEXT.replace("follow", "😀llow")
    found, _ = read(PRODIGY | {"text": text, "tokens": tokens})
    assert found == [(text, (13, "heavy rain"), (0, "Floods"), "Cause")]


@pytest.mark.parametrize("start", [13, 15])
def test_prodigy_without_tokens_allows_for_separate_accents(read, start):
    text = unicodedata.normalize("NFD", "Éloïse is in Lyon now")
    spans = {"head_span": {"start": start, "end": start + 4}, "child_span": {"start": 0, "end": 8}}
    found, _ = read({"text": text, "relations": [spans | {"label": "home"}]})
    assert found == [(text, (15, "Lyon"), (0, text[:8]), "home")]


def test_opennre_s_lines_may_be_python_dicts(read):
    row = {"token": ["it's", "rain"], "h": {"pos": [0, 1]}, "t": {"pos": [1, 2]}}
    line = repr(row | {"relation": "Cause(e2,e1)"})
    assert read(line)[0] == [("it's rain", (5, "rain"), (0, "it's"), "Cause")]
    with pytest.raises(TinyrelError, match="line 2: each line must hold one Python dict"):
        read(line, "{'token': list()}")


def test_docred_s_facts_may_be_a_list_for_each_key(read):
    entities = [[{"sent_id": 0, "pos": [n, n + 1]}] for n in (0, 1)]
    labels = {"head": [1], "tail": [0], "relation_id": ["P1"], "evidence": [[0]]}
    found, _ = read({"sents": [["wet", "rain"]], "vertexSet": entities, "labels": labels})
    assert found == [("wet rain", (4, "rain"), (0, "wet"), "P1")]


def test_deepke_s_offsets_choose_the_mention_or_are_mended(read):
    rows = ["甲说甲识乙,友,甲,2,乙,4", "甲识乙,友,甲,0,乙,1", "甲识乙,友,甲,0,丙,-1"]
    found, notes = read(DEEPKE, *rows)
    assert [mentions for _, *mentions, _ in found] == [
        [(2, "甲"), (4, "乙")],
        [(0, "甲"), (2, "乙")],
    ]
    assert [note.split(":")[0] for note in notes] == ["guessed", "skipped"]


def test_a_table_s_further_columns_are_typed_as_a_whole(save):
    rows = [
        "text;head;tail;code;n;score;ok;;n",
        "a b;a;b;7;1;0,5;TRUE;x;p",
        "b a;a;b;007;;1;false;;q",
    ]
    assert [instance.extra for instance in read_instances(save(*rows))] == [
        {"code": "7", "n": 1, "score": 0.5, "ok": True, "n_9": "p"},
        {"code": "007", "score": 1, "ok": False, "n_9": "q"},
    ]


def test_our_own_fields_are_known_in_any_spelling(save):
    rows = ["text,head,tail,Chosen By,SCORE,Document", "a b,a,b,random,０．５,7", "b a,a,b,,n/a,8"]
    assert [instance.extra for instance in read_instances(save(*rows))] == [
        {"chosen_by": "random", "score": 0.5, "document": "7"},
        {"score": "n/a", "document": "8"},
    ]
