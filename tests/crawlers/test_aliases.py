import pytest

from tinyrel.crawlers.align import align
from tinyrel.crawlers.align.aliases import split_aliases
from tinyrel.crawlers.align.ranking import LAST_BELOW, SENTENCES_PER_PAIR
from tinyrel.errors import TinyrelError

FOODS = {"food": ["山药"]}


def main_names(diseases, mentions=("糖尿病", "消渴", "DM", "贫血", "无")):
    """For each of the mentions that is found, its `head_name`."""
    found = align([f"{mention}患者宜吃山药。" for mention in mentions], [diseases, FOODS])
    return {candidate.head.text: candidate.extra.get("head_name") for candidate in found}


EXPECTED = {"糖尿病": None, "消渴": "糖尿病", "DM": "糖尿病", "贫血": None}


@pytest.mark.parametrize(
    "table",
    [
        "name,type,aliases\n糖尿病,disease,消渴|DM\n贫血,disease,\n",
        "name,aliases\n糖尿病,消渴; DM\n贫血,N/A\n",
        'Name,Synonyms\n糖尿病,"消渴, DM"\n贫血,-\n',
        "name;aliases\n糖尿病;消渴, DM\n贫血;\n",
        "名称\t别名\n糖尿病\t消渴、DM\n贫血\t无\n",
        "疾病,疾病别名\n糖尿病,消渴，DM\n贫血,暂无\n",
        "disease,alias 1,alias 2\n糖尿病,消渴,DM\n贫血\n",
        "名称,别名（用顿号分隔）\n糖尿病,消渴、DM\n贫血,\n",
        "name,alias\n糖尿病,消渴\n糖尿病,DM\n贫血,贫血\n",
        "alias,canonical name\n消渴,糖尿病\nDM,糖尿病\n,贫血\n",
        "other names,disease name\n消渴|DM,糖尿病\n,贫血\n",
        "术语,标准名称\n消渴,糖尿病\nDM,糖尿病\n贫血,\n",
        "name,url,alias of\n糖尿病,,\n消渴,,糖尿病\nDM,,糖尿病\n贫血,,\n",
        ",name,aliases\n0,糖尿病,\"['消渴', 'DM']\"\n1,贫血,[]\n",
        "name,aliases\n糖尿病,消渴,DM\n贫血\n",
    ],
)
def test_every_usual_table_gives_the_same_aliases(tmp_path, table):
    (path := tmp_path / "disease.csv").write_text(table, "utf-8")
    assert main_names(path) == EXPECTED


def test_a_dict_gives_aliases_but_its_frequencies_are_none():
    assert main_names({"disease": {"糖尿病": ["消渴", "DM"], "贫血": 120}}) == EXPECTED
    with pytest.raises(TinyrelError, match="not a list of aliases"):
        main_names({"disease": {"糖尿病": [1]}})


@pytest.mark.parametrize("table", ["糖尿病,消渴\n贫血,DM\n", "name,note\n糖尿病,消渴\n贫血,DM\n"])
def test_a_column_is_no_alias_without_such_a_header(tmp_path, table):
    (path := tmp_path / "disease.csv").write_text(table, "utf-8")
    assert main_names(path) == {"糖尿病": None, "贫血": None}


@pytest.mark.parametrize(
    ("column", "aliases"),
    [
        (["Contoso, Inc., CTS"], [["Contoso, Inc.", " CTS"]]),
        (["1,2-丙二醇,PG"], [["1,2-丙二醇", "PG"]]),
        (["Lee, Ann|AL", "Roe, Bo"], [["Lee, Ann", "AL"], ["Roe, Bo"]]),
        (["HIV/AIDS"], [["HIV/AIDS"]]),
    ],
)
def test_a_comma_or_a_slash_may_be_part_of_an_alias(column, aliases):
    assert split_aliases(column) == aliases


def test_a_name_is_not_taken_for_a_missing_value():
    cells = ["Na", "Nan", "NA", "NaN", "<NA>", "None", "n/a"]
    assert split_aliases(cells) == [["Na"], ["Nan"], [], [], [], [], []]


def test_an_alias_that_another_list_holds_is_still_an_alias():
    lists = [{"disease": ["消渴", "贫血"]}, {"disease": {"糖尿病": ["消渴", "DM"]}}]
    assert main_names(lists) == EXPECTED


def test_an_unclear_alias_stands_for_itself(caplog):
    diseases = {"糖尿病": ["DM", "贫血"], "皮肌炎": ["DM"], "贫血": ["血虚"]}
    assert main_names({"disease": diseases}) == {"糖尿病": None, "DM": None, "贫血": None}
    assert "2 links from aliases that fit several names" in caplog.text


def test_a_plural_or_another_case_carries_the_dictionarys_spelling():
    [found] = align(["Oranges prevent SCURVY."], {"food": ["orange"], "disease": ["Scurvy"]})
    assert (found.extra["head_name"], found.extra["tail_name"]) == ("Scurvy", "orange")


def test_a_name_and_its_alias_are_one_entity():
    names = {"disease": {"糖尿病": ["消渴"]}} | FOODS
    assert list(align(["糖尿病古称消渴。"], names)) == []
    texts = [
        f"{name}患者{hex(n * 7919**9)}宜吃山药。" for n, name in enumerate(["糖尿病", "消渴"] * 5)
    ]
    ahead = [c for c in align(texts, names) if c.extra["score"] >= LAST_BELOW]
    assert len(ahead) == SENTENCES_PER_PAIR
