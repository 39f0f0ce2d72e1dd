"""All that the manual names exists: commands, flags, Python names, pages and headings."""

import pkgutil
import re
import shlex
from contextlib import suppress
from importlib.util import find_spec
from urllib.parse import unquote, urlsplit

import pytest
import typer

from tests.docs import manual
from tests.docs.commands_page import PAGE, all_commands, current_page
from tinyrel.cli import app

each_page = pytest.mark.parametrize(
    "page", manual.PAGES, ids=lambda page: page.relative_to(manual.ROOT).as_posix()
)
ROOT_COMMAND = typer.main.get_command(app)


def parse(words):
    """Raise what the command line would raise for these words, and run nothing."""
    command, rest = ROOT_COMMAND, list(words)
    while rest and rest[0] in getattr(command, "commands", ()):
        command = command.commands[rest.pop(0)]
    if hasattr(command, "commands"):
        assert rest[:1] in ([], ["--help"], ["--version"], ["..."], ["COMMAND"]), words
    elif rest and "--help" not in rest:
        command.make_context("tinyrel", rest)


def check_script(words):
    if words[1] == "-m" and words[2].startswith(("benchmarks.", "tests.")):
        assert find_spec(words[2]), words


@each_page
def test_commands_parse(page):
    shell = (text for language, text in manual.blocks(page) if language == "sh")
    for words in (words for block in shell for words in manual.commands(block)):
        parse(words[1:]) if words[0] == "tinyrel" else check_script(words)
    for span in manual.code_spans(page):
        if span.startswith("tinyrel "):
            with suppress(typer.BadParameter):  # Prose may leave a value out, or write N for it.
                parse(shlex.split(span)[1:])
        elif span.startswith("python -m "):
            check_script(span.split())


@pytest.mark.parametrize("line", ["chek sample", "check sample --shot 3", "campaign stats diet"])
def test_a_misspelt_command_would_be_noticed(line):
    with pytest.raises(Exception, match=r"chek|--shot|stats"):
        parse(line.split())


@each_page
def test_flags_exist(page):
    parameters = [p for command in all_commands().values() for p in command.params]
    known = {flag for p in parameters for flag in (*p.opts, *p.secondary_opts)}
    scripts = "".join(path.read_text("utf-8") for path in manual.ROOT.glob("benchmarks/**/*.py"))
    blocks = "".join(text for _, text in manual.blocks(page))
    # Other programs' flags count where the page shows them in use.
    known |= {"--help", "--version", *re.findall(r"--[a-z][\w-]*", scripts + blocks)}
    spans = (re.match(r"--[a-z][\w-]*", span) for span in manual.code_spans(page))
    assert {span[0] for span in spans if span} <= known


@each_page
def test_python_names_exist(page):
    for span in manual.code_spans(page):
        if (name := re.match(r"tinyrel(\.\w+)+", span)) and span != "tinyrel.json":
            assert pkgutil.resolve_name(name[0])


@each_page
def test_links_lead_somewhere(page):
    for link in map(urlsplit, manual.links(page)):
        if not link.scheme:
            target = page.parent / unquote(link.path) if link.path else page
            assert target.exists(), link.geturl()
            if link.fragment:
                assert unquote(link.fragment) in manual.anchors(target), link.geturl()


def test_the_readme_links_to_every_page():
    linked = {urlsplit(link).path for link in manual.links(manual.ROOT / "README.md")}
    assert {f"docs/{page.name}" for page in manual.ROOT.glob("docs/*.md")} <= linked


def test_the_list_of_commands_is_current():
    assert PAGE.read_text("utf-8") == current_page(), "run python -m tests.docs.commands_page"
