"""The project's facts: making them, searching them, and sending doubtful ones to the annotators."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import orjson

from tinyrel.campaign.export import export_dataset, rejected_examples
from tinyrel.campaign.front import ask_first, still_asked, without_prediction
from tinyrel.campaign.people import folded
from tinyrel.instance import Instance
from tinyrel.io.reading import read_json_lines
from tinyrel.io.writing import write_json_lines
from tinyrel.project.jobs import Reporter
from tinyrel.project.refusals import refusal
from tinyrel.project.results import Made, replace_folder, revision_of
from tinyrel.project.store import Project
from tinyrel.project.texts import file_names, with_file_name
from tinyrel.project.tools import Tools, encoder_of
from tinyrel.schema import Schema
from tinyrel.selection import is_adjudicated

if TYPE_CHECKING:
    from tinyrel.facts import Fact

FACT_FILES = ("facts.csv", "facts.html", "facts.jsonl")

Showing = Literal["all", "confirmed", "doubtful"]

_EVIDENCE_KEPT = 3
_CONFIRMED = "confirmed"
_UNDECIDED = "SELECT record FROM items WHERE state IN ('open', 'unresolved') ORDER BY id"
_SELECTIONS = {
    "all": ("1", "id"),
    "confirmed": ("confirmed", "id"),
    "doubtful": ("NOT confirmed", "id DESC"),
}


class FactCounts(Made):
    facts: int
    confirmed: int
    unjudged: int
    """Candidates that the model gave no label, for want of examples of their group."""


class ListedFact(NamedTuple):
    number: int
    head: str
    relation: str
    tail: str | None
    confidence: float
    sentences: int
    is_confirmed: bool
    """Annotators have accepted one of its sentences."""
    is_asked: bool
    has_conflict: bool
    evidence: list[Instance]
    """The best few sentences."""


def make_facts(project: Project, tools: Tools, report: Reporter) -> None:
    """People's answers count where they have decided. A model labels the campaign's other items."""
    # Every server imports this module as it starts, and few of them merge facts.
    from tinyrel.facts import find_facts, write_facts

    revision, out = revision_of(project), project.scratch_folder / "facts"
    # Read before the answers, so that an item which is decided meanwhile is in one or both.
    with project.campaign() as campaign:
        undecided = [orjson.loads(record) for (record,) in campaign.rows(_UNDECIDED)]
        asked = still_asked(campaign)
    dataset = export_dataset(project.campaign_folder, include_adjudicated=True)
    if all(map(is_adjudicated, dataset.instances)):
        raise refusal("nothing_accepted")
    answers = {
        one.id: one for one in dataset.instances + rejected_examples(project.campaign_folder)
    }
    report("predicting")
    rows = _predicted(project, tools, undecided, out / "predicted.jsonl") if undecided else []
    report("merging")
    rows = [row for row in rows if row.id not in answers] + list(map(_confirmed, answers.values()))
    names = file_names(project)
    rows = [with_file_name(row, names) for row in rows]
    # The page lists the doubtful facts too, so that annotators can be asked about them.
    facts = find_facts(rows, schema=dataset.schema, threshold=0)
    for name in FACT_FILES:
        write_facts(facts, out / name)
    unjudged = sum(row.label is None for row in rows)
    listed = list(_rows(facts, dataset.schema, asked))
    with project.writing():
        project.rows("DELETE FROM facts")
        project.sql.executemany(
            "INSERT INTO facts (words, confidence, confirmed, asked, record) "
            "VALUES (?, ?, ?, ?, ?)",
            listed,
        )
        confirmed = project.value("SELECT count(*) FROM facts WHERE confirmed")
        project.keep(
            FactCounts(revision=revision, facts=len(facts), confirmed=confirmed, unjudged=unjudged)
        )
        replace_folder(project.facts_folder, out)


def _predicted(project: Project, tools: Tools, records: list[object], out: Path) -> list[Instance]:
    queries = project.scratch_folder / "undecided.jsonl"
    write_json_lines(queries, records)
    tools.predict(queries, project.campaign_folder, out, encoder_of(project, tools.offer))
    return [Instance.from_dict(row) for _, row in read_json_lines(out)]


def _confirmed(answer: Instance) -> Instance:
    # The aligner's doubt about a mention ends when annotators accept it.
    extra = {key: value for key, value in answer.extra.items() if key != "broken"}
    return replace(answer, extra=extra | {"confidence": 1.0, _CONFIRMED: True})


def _rows(
    facts: "list[Fact]", schema: Schema, asked: set[str]
) -> Iterator[tuple[str, float, bool, bool, bytes]]:
    for fact in facts:
        evidence = [one.instance for one in fact.evidence]
        words = [fact.head, fact.tail or "", *fact.head_aliases, *fact.tail_aliases, fact.relation]
        if label := schema.label(evidence[0].group, fact.relation):
            words += [label.title.zh, label.title.en]
        record = {
            "names": (fact.head, fact.relation, fact.tail),
            "count": fact.count,
            "has_conflict": bool(fact.conflicts),
            "evidence": [without_prediction(one).to_dict() for one in evidence[:_EVIDENCE_KEPT]],
        }
        is_confirmed = any(_CONFIRMED in one.extra for one in evidence)
        is_asked = any(one.id in asked for one in evidence)
        searched = folded("\n".join(words))
        yield searched, fact.confidence or 0, is_confirmed, is_asked, orjson.dumps(record)


def search_facts(
    project: Project, query: str = "", showing: Showing = "all", limit: int = 50
) -> tuple[int, list[ListedFact]]:
    """How many facts have every word of the query in their names or relation, and the first.

    The most confident come first, except that "doubtful" begins with the least confident.
    """
    selected, order = _SELECTIONS[showing]
    words = folded(query).split()[:20]
    condition = " AND ".join([selected, *["instr(words, ?)"] * len(words)])
    with project.reading():
        count = project.value(f"SELECT count(*) FROM facts WHERE {condition}", *words)
        return count, _select(project, f"{condition} ORDER BY {order} LIMIT ?", *words, limit)


def ask_annotators(project: Project, number: int) -> None:
    """Put a fact's best sentences at the front of the campaign's queue."""
    with project.writing():
        found = _select(project, "id = ?", number)
        if not found:
            raise refusal("fact_is_gone")
        # A mended answer would come back as a new item, and bring its file's name with it.
        undecided = [one for one in found[0].evidence if _CONFIRMED not in one.extra]
        with project.campaign() as campaign:
            sent = ask_first(campaign, undecided)
        if not (sent.added or sent.moved):
            raise refusal("fact_is_answered")
        project.rows("UPDATE facts SET asked = 1 WHERE id = ?", number)


def _select(project: Project, condition: str, *parameters: object) -> list[ListedFact]:
    query = f"SELECT id, confidence, confirmed, asked, record FROM facts WHERE {condition}"
    facts = []
    for number, confidence, confirmed, asked, stored in project.rows(query, *parameters):
        record = orjson.loads(stored)
        head, relation, tail = record["names"]
        facts.append(
            ListedFact(
                number,
                head,
                relation,
                tail,
                confidence,
                record["count"],
                is_confirmed=bool(confirmed),
                is_asked=bool(asked),
                has_conflict=record["has_conflict"],
                evidence=list(map(Instance.from_dict, record["evidence"])),
            )
        )
    return facts
