"""Each page's commands and Python run, in order, on the files that a reader is taken to have.

`sample` stands in for TinyRel-CM, n-grams for the pretrained encoder, and simulated votes for the
app. An example that needs another download runs until it asks for it.
"""

import html
import re
import shutil
import tomllib
from contextlib import suppress
from dataclasses import replace

import huggingface_hub.constants
import pytest

from testkit.static_site import served
from tests.docs import manual
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.export import is_campaign
from tinyrel.campaign.guide import load_guide
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import import_votes
from tinyrel.cli import app
from tinyrel.crawlers.align import align
from tinyrel.crawlers.crawl import crawl
from tinyrel.crawlers.extract import load_profile
from tinyrel.formats import read_instances, write_instances
from tinyrel.io.downloads import UnavailableError
from tinyrel.io.tables import write_table
from tinyrel.schema import default_schema, load_schema
from tinyrel.sources import load_source

PAGES = [page for page in manual.PAGES if page != manual.TUTORIAL and manual.blocks(page)]
QUICKLY = {
    "benchmark": "--encoder ngrams --steps 2 --episodes 5",
    "train": "--encoder ngrams --steps 2",
    "predict": "--encoder ngrams",
    "evaluate diet": "--encoder ngrams",
    "study score": "--encoder ngrams --steps 2",
}
ONLY_PARSED = re.compile(r"://|\.\.\.|--scheduler|^tinyrel (demo|experiment)|^python -m")
PROFILE = """
start = ["{url}/"]
delay = 0
pages = [{{ body = "article" }}]
names = [{rules}]
"""


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    folder, sample = tmp_path_factory.mktemp("reader"), load_source("sample").instances
    names = sorted({(span.text, span.type) for i in sample for span in i.spans.values()})
    text = "".join(f"<p>{html.escape(instance.text)}</p>" for instance in sample)
    items = "".join(f'<li class="{kind}">{name}</li>' for name, kind in names)
    (pages := folder / "saved-pages").mkdir()
    (pages / "index.html").write_text(f"<article>{text}</article><ul>{items}</ul>", "utf-8")
    write_table(folder / "names.tsv", ["name", "type"], names)
    (folder / "foods.txt").write_text("菠菜\n", "utf-8")
    (folder / "nutrients.txt").write_text("叶酸\n", "utf-8")
    for name in ("examples.csv", "my-data.csv", "predicted.jsonl"):
        write_instances(sample, folder / name)
    checks = [replace(i, id="", text=f"{i.text} (check)") for i in sample[:3]]
    write_instances(checks, folder / "checks.csv")
    for name in ("my.json", "my-train.json"):
        write_instances(sample, folder / name, "fewrel")
    rules = (f'{{ type = "{kind}", select = ".{kind}" }}' for kind in default_schema().types)
    with served(pages) as url:
        (folder / "my-profile.toml").write_text(PROFILE.format(url=url, rules=", ".join(rules)))
        crawl(folder / "my-profile.toml", folder / "site")
        shutil.copy(folder / "site" / "corpus.jsonl", folder)
        align([folder / "corpus.jsonl"], [folder / "names.tsv"], folder / "candidates.jsonl")
        yield folder


def vote(folder):
    """Three people agree on each disease and food, with two labels in turn."""
    candidates = [c for c in read_instances(folder.parent / "candidates.jsonl") if c.group == "D-F"]
    labels = default_schema().groups_by_name["D-F"].labels
    rows = [(who, c.id, labels[n % 2].name) for n, c in enumerate(candidates) for who in "abc"]
    write_table(table := folder.parent / "votes.csv", ["annotator", "id", "label"], rows)
    with Campaign(folder) as campaign:
        import_votes(campaign, table)


def run(words, folder):
    line = " ".join(words)
    if ONLY_PARSED.search(line):
        return
    if words[1:3] == ["campaign", "restore"]:
        (folder / words[4]).rename(folder / "moved-away")  # The manual says to do this first.
    if words[0] == "python":
        exec(words[2], {})
    elif words[1] == "serve":
        if is_campaign(folder / words[2]):
            vote(folder / words[2])
    else:
        quickly = (flags for name, flags in QUICKLY.items() if line.startswith(f"tinyrel {name}"))
        flags = [] if "--model" in words else next(quickly, "").split()
        assert not app([*words[1:], *flags], standalone_mode=False), line


def read_settings(path):
    """Read a TOML example as the kind of file that its keys show it to be."""
    keys = tomllib.loads(path.read_text("utf-8")).keys()
    if "start" in keys:
        load_profile(path)
    elif keys & {"types", "events"}:
        load_schema(path)
    elif "practice" in keys:
        load_guide(path, default_schema())
    elif "axes" in keys:
        flags = ["--set=steps=2", "--set=episodes=5", "--set=groups=D-F"]
        assert not app(["experiment", str(path), *flags], standalone_mode=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, readers_files, tmp_path, monkeypatch):
    shutil.copytree(readers_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TINYREL_MIRROR", str(tmp_path / "empty"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    if page.name == "serving.md":  # It goes on from the campaign of campaigns.md.
        create_campaign("diet", "candidates.jsonl", list("abcde"))
    for language, text in manual.blocks(page):
        text = text.replace("tinyrel_cm", "sample")
        if language == "sh":
            for words in manual.commands(text):
                with suppress(UnavailableError):
                    run(words, tmp_path)
        elif language == "python":
            # Each block stands alone, and `propose` never overwrites.
            (tmp_path / "terms.xlsx").unlink(missing_ok=True)
            with suppress(UnavailableError):
                exec(compile(text, page, "exec"), {})
        elif language == "toml":
            (path := tmp_path / "example.toml").write_text(text, "utf-8")
            read_settings(path)
