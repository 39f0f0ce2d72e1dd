"""What is timed, in an order in which each job finds the files of earlier ones.

`{pages}` and the like are filled in from the size, `{data}` is the folder of public data, `{site}`
serves the pages, and `{words}` are the dictionaries.
"""

import re
import shlex
from dataclasses import dataclass

_AMOUNTS = {
    "pages": (20, 200),
    "megabytes": (0.4, 4),
    "candidates": (1000, 10_000),
    "dataset": (540, 1350),
    "support": (135, 405),
    "queries": (100, 1000),
    "people": (3, 5),
    "episodes": (20, 200),
}
SIZES = {
    "small": {name: small for name, (small, _) in _AMOUNTS.items()},
    "usual": {name: usual for name, (_, usual) in _AMOUNTS.items()},
    "large": {name: 10 * usual for name, (_, usual) in _AMOUNTS.items()},
}

_MAIN = "from tinyrel.cli import main\nmain()"


@dataclass(frozen=True)
class Job:
    name: str
    """Empty for a job that only prepares an input."""
    code: str
    words: str = ""
    makes: str = ""
    """The files that it writes or changes, which later jobs may name."""
    reads: str = ""
    """Those that it needs and does not name."""

    def needs(self, earlier: "Job") -> bool:
        named = re.findall(r"[\w.-]+", f"{self.code} {self.words} {self.reads}")
        return not set(named).isdisjoint(earlier.makes.split())


def prepare(call: str, makes: str, reads: str = "") -> Job:
    code = f"from pathlib import Path\nfrom benchmarks.everything import inputs\ninputs.{call}"
    return Job("", code, makes=makes, reads=reads)


def command(words: str, makes: str = "", *, note: str = "", reads: str = "") -> Job:
    first, *rest = shlex.split(words)
    name = f"`{first} {rest[0]}`" if first in ("campaign", "study") else f"`{first}`"
    return Job(f"{name}, {note}" if note else name, _MAIN, words, makes, reads)


def call(name: str, setup: str, timed: str) -> Job:
    """The call alone is timed, without `setup`."""
    start = "import time\nstarted = time.perf_counter(), time.process_time()"
    end = "print('\\nTOOK', time.perf_counter() - started[0], time.process_time() - started[1])"
    return Job(name, "\n".join([setup, start, timed, end]))


def _conversions(format: str) -> list[Job]:
    return [
        command(
            f"convert dataset.jsonl as-{format} --to {format}", f"as-{format}", note=f"to {format}"
        ),
        command(f"convert as-{format} back.jsonl", note=f"from {format}"),
    ]


_FORMATS = ("csv", "xlsx", "tinyrel-cm", "fewrel", "opennre", "doccano", "label-studio", "brat")
_FIRST_ACCEPTED = (
    "import json, sys\nfirst = json.loads(open('accepted.jsonl', 'rb').readline())\n"
    "sys.argv += [first['id'], first['label']]\n"
)
_SOURCE = "from tinyrel.sources import load_source\n"
_DATA = _SOURCE + "data = load_source('dataset.jsonl').instances\n"
_CLASSIFIER = (
    _SOURCE + "from tinyrel.models.classifier import Classifier\n"
    "support, queries = (load_source(f).instances for f in ('support.jsonl', 'queries.jsonl'))\n"
)
_FITTED = _CLASSIFIER + "classifier = Classifier(support, encoder='ngrams')"
_CAMPAIGN = (
    "from tinyrel.campaign import adjudication, people, queue, status, store, votes\n"
    "campaign = store.Campaign('voted')\n"
    "person = people.find_person(campaign, 'b')"
)

JOBS = [
    prepare("pages(Path({data!r}), {pages})", "pages"),
    prepare("chinese(Path({data!r}), {megabytes}, 'chinese.jsonl')", "chinese.jsonl"),
    prepare("chinese(Path({data!r}), {megabytes} / 40, 'excerpt.jsonl')", "excerpt.jsonl"),
    prepare("english({megabytes})", "english.jsonl english.tsv"),
    prepare(
        "instances(Path({data!r}), candidates={candidates}, dataset={dataset}, "
        "support={support}, queries={queries})",
        "candidates.jsonl votes.csv dataset.jsonl support.jsonl queries.jsonl grid.toml",
        reads="chinese.jsonl",
    ),
    prepare("predictions()", "predicted.jsonl gold.jsonl", reads="candidates.jsonl"),
    prepare("names_and_events()", "names.toml events.toml triggers.txt"),
    prepare("finished_runs({episodes})", "run-a run-b", reads="dataset.jsonl"),
    command("--help"),
    command("demo --no-serve"),
    command("crawl {site} --out crawled --delay 0", reads="pages"),
    command("extract pages --out extracted.jsonl"),
    command("align chinese.jsonl --dict {words} --out aligned.jsonl", note="Chinese"),
    command("align english.jsonl --dict english.tsv --out aligned.jsonl", note="English"),
    command(
        "align excerpt.jsonl --ner jieba --schema names.toml --out aligned.jsonl",
        note="jieba, on a fortieth of the text",
    ),
    command(
        "align english.jsonl --dict triggers.txt --schema events.toml --out aligned.jsonl",
        note="events",
    ),
    command("propose chinese.jsonl --dict {words} --out chinese.csv", note="Chinese"),
    command("propose english.jsonl --dict english.tsv --out english.csv", note="English"),
    command("campaign create fresh --candidates candidates.jsonl --annotators a,b,c,d,e", "fresh"),
    command("campaign backup fresh voted", "voted"),
    command("campaign add fresh candidates.jsonl", note="all known"),
    command("campaign import-votes voted votes.csv", "voted"),
    command("campaign status voted"),
    command("campaign set voted --target 100000"),
    command("campaign export voted accepted.jsonl", "accepted.jsonl"),
    command("campaign doubts voted"),
    Job("`campaign review`", _FIRST_ACCEPTED + _MAIN, "campaign review voted"),
    command("campaign export-votes voted exported.csv"),
    command("campaign history voted history.csv"),
    command("campaign backup voted revised", "revised", note="with votes"),
    command("campaign ask-first fresh candidates.jsonl", note="all"),
    command("campaign reword-label revised DISEASE-NA-FOOD --title unrelated"),
    command("campaign add-label revised CURES --group D-F --ask-again", note="asking again"),
    command("campaign invite fresh f"),
    command("campaign link fresh e"),
    command("campaign revoke fresh e"),
    command("study create study --data dataset.jsonl --participants {participants}", "study"),
    prepare("answers()", "study", reads="study"),
    command("study score study --encoder ngrams", "study"),
    command("study report study"),
    command("study invite study late"),
    command("study link study a"),
    command("study revoke study p1"),
    command("study backup study copy"),
    command("check dataset.jsonl"),
    command("check voted", note="a campaign"),
    *(job for format in _FORMATS for job in _conversions(format)),
    command("publish dataset.jsonl --out published", "published"),
    command("publish voted", note="a campaign"),
    command("benchmark dataset.jsonl --encoder ngrams --out results"),
    command("experiment grid.toml --out runs", note="two runs"),
    command("train dataset.jsonl --encoder ngrams --out model", "model"),
    command("predict queries.jsonl --support support.jsonl --encoder ngrams --out labelled.jsonl"),
    command("evaluate predicted.jsonl --gold gold.jsonl", note="against gold"),
    command("evaluate support.jsonl --encoder ngrams", note="cross-validating"),
    command("facts predicted.jsonl --threshold 0.5 --out facts.csv --out facts.html"),
    command("compare run-a run-b"),
    call("`import tinyrel`", "", "import tinyrel"),
    call("`load_source`", _SOURCE, "load_source('dataset.jsonl')"),
    call(
        "`write_instances`",
        _DATA + "from pathlib import Path\nfrom tinyrel.formats import write_instances",
        "write_instances(data, Path('written.jsonl'))",
    ),
    call(
        "`read_instances`",
        "from pathlib import Path\nfrom tinyrel.formats import read_instances",
        "for _ in read_instances(Path('candidates.jsonl')): pass",
    ),
    call(
        "`tinyrel.load_dataset`",
        "from tinyrel import load_dataset",
        "load_dataset('./published', 'D-D')",
    ),
    call(
        "`datasets.load_dataset`, first time",
        "from datasets import load_dataset",
        "load_dataset('./published', 'D-D')",
    ),
    call(
        "`datasets.load_dataset`, cached",
        "from datasets import load_dataset\nload_dataset('./published', 'D-D')",
        "load_dataset('./published', 'D-D')",
    ),
    call(
        "`sample_episodes`, 2,000",
        _DATA + "from tinyrel.episodes import sample_episodes",
        "sample_episodes(data, ways=5, shots=5, count=2000)",
    ),
    call(
        "`shrink`",
        _DATA + "from tinyrel.shrink import SHRUNKEN, shrink",
        "shrink(data, SHRUNKEN['train_0.22'])",
    ),
    call("`Classifier`", _CLASSIFIER, "Classifier(support, encoder='ngrams')"),
    call("`Classifier.predict`", _FITTED, "for _ in classifier.predict(queries): pass"),
    call("`Classifier.nearest`", _FITTED, "classifier.nearest(queries[0])"),
    call("`campaign_progress`", _CAMPAIGN, "status.campaign_progress(campaign)"),
    call("`disputes`", _CAMPAIGN, "adjudication.disputes(campaign)"),
    call(
        "`deal`, `cast_vote` and `retract`",
        _CAMPAIGN,
        "number = queue.deal(campaign, person)[0].number\n"
        "votes.cast_vote(campaign, person, number, 'reject')\n"
        "votes.retract(campaign, person, number)",
    ),
]
PAGES = Job("pages", "from benchmarks.everything.pages import main\nmain()", "voted study")
"""Prints a row of its own for `serve` and for each page."""
