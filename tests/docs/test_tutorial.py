"""The tutorial's own commands, with a real site, app and browser.

tests/annotate_app/test_owner.py takes the walk of its first part.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from testkit.app_rig import CHROMIUM, Server, chromium
from testkit.static_site import served
from tests.annotate_app.helpers import press, wait_until_saved
from tests.docs import manual
from tinyrel.annotate_app.words import WORDS
from tinyrel.cli import app
from tinyrel.facts import find_facts

FILES = manual.TUTORIAL.with_suffix("")
SITE = "http://127.0.0.1:8000"


def tinyrel(*words):
    """In this process, so that torch is imported once."""
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def answer_everything(link):
    """A simulated reader, who always presses 1."""
    with chromium() as browser:
        page = browser.new_page(locale="en-US")
        page.goto(link)
        while True:
            page.wait_for_selector("[data-item], .primary[data-key=Enter], .ending h2")
            if page.locator(".ending h2").count():
                break
            press(page, "1" if page.locator("[data-item]").count() else "Enter")
        wait_until_saved(page)


def follow(folder, site):
    """Do what each block says. Text blocks must be in the last output, and others in a file."""
    files = [path.read_text("utf-8") for path in FILES.glob("*.*")]
    output = token = None
    for language, text in manual.blocks(manual.TUTORIAL):
        if language == "text":
            assert set(text.splitlines()) <= set(output.splitlines()), output
        elif language == "python":
            offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "cache")}
            subprocess.run([sys.executable, "-c", text], cwd=folder, env=offline, check=True)
        elif language != "sh":
            assert any(text in file for file in files), text
        for program, *words in manual.commands(text) if language == "sh" else ():
            if program == "python":
                # The site is served already, on a port that is sure to be free.
                profile = folder / "profile.toml"
                profile.write_text(profile.read_text().replace(SITE, site))
                assert (words[2], words[-1]) == (SITE.rpartition(":")[2], "pages")
            elif words == ["serve", "my-news"]:
                assert not (folder / "my-news").exists()
            elif words[0] == "serve":
                with Server(*(folder / name for name in words[1:])) as server:
                    answer_everything(server.link(token))
            else:
                output = tinyrel(*words).stdout
                if link := re.search(r"^you\t.*key=(\w+)", output, re.MULTILINE):
                    token = link[1]


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on PATH")
def test_the_tutorial_works_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    with served(tmp_path / "pages") as site:
        follow(tmp_path, site)

    def column(name, key):
        return [row[key] for row in csv.DictReader((tmp_path / name).open(encoding="utf-8-sig"))]

    assert column("terms.csv", "name") == ["blackthorn", "dogwood"]
    status = json.loads(tinyrel("campaign", "status", "wildlife", "--json").stdout)
    assert status["open"] == 0 and status["accepted"] > 72
    report = json.loads(tinyrel("study", "report", "people", "--json").stdout)
    assert report["people"]["answers"] == report["models"][0]["answers"] == report["questions"] > 0
    assert "cc-by-4.0" in (tmp_path / "wildlife-dataset" / "README.md").read_text("utf-8")
    cells = json.loads((tmp_path / "results" / "results.json").read_bytes())["cells"]
    assert [(c["group"], c["ways"], c["shots"]) for c in cells] == [("A-A", 3, 5), ("A-P", 3, 5)]
    assert column("predicted.csv", "label") == ["looks-like", "preys-on", "feeds-on", "shelters-in"]
    facts = find_facts(tmp_path / "predicted.jsonl")
    about_stoats = {(fact.head.lower(), fact.relation, fact.tail.lower()) for fact in facts}
    assert ("stoat", "preys-on", "rabbit") in about_stoats
    assert about_stoats & {("stoat", "looks-like", "weasel"), ("weasel", "looks-like", "stoat")}
    assert "stoat" in (tmp_path / "facts.html").read_text("utf-8")


def test_the_tutorial_names_buttons_as_the_pages_do():
    part = manual.TUTORIAL.read_text("utf-8").split("\n## ")[1]
    # A step's own heading ends with a full stop.
    named = {" ".join(name.split()) for name in re.findall(r"\*\*(.+?)\*\*", part, re.DOTALL)}
    phrases = {phrase["en"] for kind in ("owner", "lead") for phrase in WORDS[kind].values()}
    assert len(named) > 20 and {name for name in named if name[-1] != "."} <= phrases
