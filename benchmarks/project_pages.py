"""Time a project's jobs and each of its owner's pages, on made-up news of two sizes.

python -m benchmarks.project_pages [SENTENCES ...]
"""

import os
import random
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import requests
from playwright.sync_api import Page

from testkit.app_rig import LAPTOP, Server, chromium
from tinyrel.campaign.people import find_person
from tinyrel.campaign.queue import deal
from tinyrel.campaign.votes import cast_vote
from tinyrel.cli.project_tools import ProjectTools
from tinyrel.project import (
    Project,
    active_jobs,
    add_uploads,
    choose_recogniser,
    create_project,
    run_jobs,
    save_draft,
    starter,
    submit,
)
from tinyrel.project.links import labelling_token

SENTENCES_IN_A_FILE = 20
MOST_LABELS = 2000
VERBS = {"joined": "works_for", "now leads": "works_for", "criticised": "NA", "sued": "NA"}
FILLER = "after before during a long short quiet tense public week meeting season dispute".split()  # noqa: SIM905
PAGES = (
    *("1&section=", "2&section=form", "2&section=names", "2&section=preview", "3&section="),
    *(
        "4&section=progress",
        "4&section=curve",
        "4&section=labels",
        "5&section=facts",
        "5&section=dataset",
    ),
    *("5&section=benchmark", "5&section=study"),
)
_IDLE = '[data-test-script-state="notRunning"] [class*="st-key-section-"] > *'


def build(project: Project, sentences: int) -> None:
    """Take the project to its results, with a simulated annotator, and time each job."""
    rng, tools = random.Random(0), ProjectTools(encoders=["ngrams"])
    count = max(10, sentences // 20)
    names = {
        kind: [
            f"{kind[:3].title()}{''.join(rng.choices('aeioulmnrst', k=7))}" for _ in range(count)
        ]
        for kind in ("person", "organisation")
    }

    def sentence() -> str:
        person, organisation = map(rng.choice, names.values())
        return (
            f"{person} {rng.choice([*VERBS])} {organisation} {' '.join(rng.sample(FILLER, 8))}.\n"
        )

    files = [
        (f"{number}.txt", "".join(sentence() for _ in range(SENTENCES_IN_A_FILE)).encode())
        for number in range(sentences // SENTENCES_IN_A_FILE)
    ]
    started = time.perf_counter()
    add_uploads(project, files)
    print(f"  storing {len(files):,} files: {time.perf_counter() - started:.2f} s")
    lists = [(f"{kind}.txt", "\n".join(words).encode()) for kind, words in names.items()]
    add_uploads(project, lists, "dictionary")
    save_draft(project, starter("news"))
    choose_recogniser(project, tools.offer, "none")
    for kind in ("read", "preview", "campaign", "dataset", "facts", "curve", "benchmark", "study"):
        if kind == "dataset":
            label(project, min(MOST_LABELS, sentences // 2))
        started, used = time.perf_counter(), time.process_time()
        submit(project, kind, **({"labels_as": "me"} if kind == "campaign" else {}))
        run_jobs(project, tools)
        took, used = time.perf_counter() - started, time.process_time() - used
        print(f"  job {kind}: {took:.2f} s, {used:.2f} s of CPU", flush=True)


def label(project: Project, count: int) -> None:
    with project.campaign() as campaign, campaign.writing():
        me = find_person(campaign, "me")
        for item in deal(campaign, me, count):
            answer = next(label for verb, label in VERBS.items() if verb in item.candidate.text)
            cast_vote(campaign, me, item.number, answer)


def processor_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def time_page(page: Page, server: Server, link: str, repeats: int = 5) -> float:
    """The server's CPU time for drawing the page again."""
    page.goto(link)
    page.wait_for_selector(_IDLE, timeout=120_000)
    page.wait_for_load_state("networkidle")
    used = processor_seconds(server)
    for _ in range(repeats):
        page.get_by_role("button", name="Refresh").click()
        page.wait_for_timeout(300)
        page.wait_for_selector(_IDLE, timeout=120_000)
    return (processor_seconds(server) - used) / repeats


def time_votes(server: Server, token: str, count: int = 40) -> str:
    with requests.Session() as session:
        session.trust_env = False
        session.headers["X-Tinyrel-Key"] = labelling_token(token)
        events, times = [], []
        for _ in range(count + 1):
            started = time.perf_counter()
            hand = session.post(f"{server.url}/api/sync", json=events).json()["hand"]
            times.append(1000 * (time.perf_counter() - started))
            event = {"id": str(time.time()), "kind": "vote", "item": hand[0]["item"], "label": "NA"}
            events = [event]
            time.sleep(0.1)
    return f"median {median(times[1:]):.0f} ms, longest {max(times[1:]):.0f} ms"


def main() -> None:
    for sentences in map(int, sys.argv[1:] or (400, 100_000)):
        print(f"{sentences:,} sentences")
        with TemporaryDirectory() as scratch:
            token = create_project(folder := Path(scratch, "project"))
            with Project(folder) as project:
                build(project, sentences)
                with Server(folder, "--encoder", "ngrams") as server:
                    with chromium() as browser:
                        page = browser.new_page(locale="en-US", **LAPTOP)
                        for place in PAGES:
                            used = time_page(page, server, f"{server.link(token)}&step={place}")
                            print(f"  page {place}: {used:.2f} s of the server's CPU")
                    print(f"  saving a vote: {time_votes(server, token)}")
                    for kind in ("facts", "curve", "benchmark"):
                        submit(project, kind)
                    print(f"  saving a vote during a job: {time_votes(server, token)}")
                    assert active_jobs(project), "the jobs ended before the votes did"


if __name__ == "__main__":
    main()
