"""Inputs of any size, made from the public data. Each function writes into the current folder.

Labels and votes are simulated: time depends on their number, not on their truth.
"""

import random
import re
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from benchmarks.campaign import write_votes
from testkit.prose import dictionaries, write_spliced_prose
from tinyrel.campaign.people import everyone
from tinyrel.campaign.study import Study
from tinyrel.crawlers.align import align
from tinyrel.crawlers.align.dictionary import MAX_NAME_LENGTH
from tinyrel.formats import read_instances, write_instances
from tinyrel.io.tables import write_table
from tinyrel.io.writing import write_json_lines
from tinyrel.schema import default_schema
from tinyrel.sources import load_source

GRID = """
title = "Two small runs"
compare = "loss"
settings = { source = "dataset.jsonl", encoder = "ngrams", groups = ["D-F"], shots = [5] }
axes.loss = { plain = {}, loloss = { loloss = 1.0 } }
"""
NAMES = """
types = { person = "person", place = "place" }
groups = [{ name = "P-L", head = "person", tail = "place", labels = [{ name = "lives_in" }] }]
"""


def pages(data: Path, count: int) -> None:
    """The saved pages in turn, with their own links emptied, and an index that links to all."""
    saved = [path.read_bytes() for path in sorted(data.glob("pages/*.html"))]
    saved = [re.sub(rb"(?i)\b(href|src)\s*=", rb"data-\1=", page) for page in saved]
    (folder := Path("pages")).mkdir()
    for number, page in enumerate(islice(cycle(saved), count - 1)):
        (folder / f"{number}.html").write_bytes(page)
    links = (f'<a href="{number}.html">{number}</a>' for number in range(count - 1))
    (folder / "index.html").write_text("".join(links))


def chinese(data: Path, megabytes: float, name: str) -> None:
    write_spliced_prose(data, Path(name), megabytes)


def english(megabytes: float) -> None:
    """Halves of FewRel's sentences joined at random. Its longer names are the dictionary."""
    instances, rng = load_source("fewrel:val_wiki").instances, random.Random(0)
    names = {row for i in instances for row in ((i.head.text, "disease"), (i.tail.text, "food"))}
    phrases = (row for row in names if " " in row[0] and len(row[0]) <= MAX_NAME_LENGTH)
    write_table(Path("english.tsv"), ["name", "type"], sorted(phrases))
    sentences = [instance.text.replace(" ,", ",").split() for instance in instances]

    def document() -> dict[str, str]:
        pairs = (rng.sample(sentences, 2) for _ in range(25))
        halves = (a[: len(a) // 2] + b[len(b) // 2 :] for a, b in pairs)
        return {"text": " ".join(word for words in halves for word in words)}

    count = round(megabytes * 1e6 / len(document()["text"]))
    write_json_lines(Path("english.jsonl"), (document() for _ in range(count)))


def instances(data: Path, *, candidates: int, dataset: int, support: int, queries: int) -> None:
    """The aligner's best candidates, three votes on each, and labelled sets with even classes."""
    align(["chinese.jsonl"], dictionaries(data), "candidates.jsonl", limit=candidates)
    found, rng = list(read_instances(Path("candidates.jsonl"))), random.Random(0)
    assert len(found) == candidates
    groups = default_schema().groups_by_name
    # A pair that is found under two groups is one item of a campaign, and has the first's labels.
    items = [one for one in found if one.id == one.identity]
    true = [replace(one, label=rng.choice(groups[one.group].labels).name) for one in items]
    write_votes(Path("votes.csv"), true, 3)

    classes = cycle((group, label) for group in groups.values() for label in group.labels)
    labelled = [
        replace(
            one,
            head=replace(one.head, type=group.head),
            tail=replace(one.tail, type=group.tail),
            group=group.name,
            label=label.name,
        )
        for one, (group, label) in zip(found[:dataset], classes, strict=False)
    ]
    write_instances(labelled, Path("dataset.jsonl"))
    write_instances(labelled[:support], Path("support.jsonl"))
    write_instances(found[-queries:], Path("queries.jsonl"))
    Path("grid.toml").write_text(GRID)


def predictions() -> None:
    """A simulated prediction for each candidate, and gold labels that most of them agree with."""
    groups, rng = default_schema().groups_by_name, random.Random(0)
    gold, predicted = [], []
    for one in read_instances(Path("candidates.jsonl")):
        names = [label.name for label in groups[one.group].labels]
        gold.append(replace(one, label=rng.choice(names)))
        label = gold[-1].label if rng.random() < 0.7 else rng.choice(names)
        scores = {label: round(rng.uniform(0.3, 1), 4)}
        predicted.append(replace(one, label=label, extra={**one.extra, "scores": scores}))
    write_instances(gold, Path("gold.jsonl"))
    write_instances(predicted, Path("predicted.jsonl"))


def names_and_events() -> None:
    """Schemas for a tagger's names and for events, and some verbs that are common in Wikipedia."""
    Path("names.toml").write_text(NAMES)
    Path("events.toml").write_text('events = [{ name = "Founding" }, { name = "Winning" }]')
    verbs = "found build establish create form open release publish win defeat play join marry"
    Path("triggers.txt").write_text(verbs.replace(" ", "\n"))


def finished_runs(episodes: int) -> None:
    """Two runs of unequal length, so that `compare` must read their episodes to pair them."""
    from tinyrel import TextMethod, run_benchmark

    class Guesses(TextMethod):
        def score(self, support, queries):
            return [[random.random() for _ in support] for _ in queries]

    for name, count in {"run-a": episodes, "run-b": episodes - 1}.items():
        run_benchmark("dataset.jsonl", name, method=Guesses, shots=5, episodes=count)


def answers() -> None:
    """Every participant of the study but `a` answers everything."""
    with Study("study") as study, study.writing():
        for person in everyone(study):
            if person.name not in ("a", "lead"):
                for question in study.questions(person, answered=False, count=10**6):
                    study.answer(person, question.number, 0)
