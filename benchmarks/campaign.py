"""A campaign at scale, without a browser: python -m benchmarks.campaign

The sentences are the bundled sample's, numbered to make them distinct. The votes are simulated.
"""

import argparse
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from threading import Event

import numpy as np
import requests

from testkit.crowd import faults, vote_at_once
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.people import find_person
from tinyrel.campaign.queue import deal
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import cast_vote
from tinyrel.formats import write_instances
from tinyrel.instance import Instance
from tinyrel.io.tables import write_table
from tinyrel.schema import REJECT, Group, default_schema
from tinyrel.sources import load_source

TEAM = "abcde"


def labelled(count: int) -> list[Instance]:
    sample = islice(cycle(load_source("sample").instances), count)
    return [replace(one, id=f"c{n}", text=f"{one.text}（{n}）") for n, one in enumerate(sample)]


def noisy_label(truth: str, group: Group, rng: random.Random) -> str:
    """Right nine times in ten, and otherwise any other choice."""
    others = [name for name in (*(label.name for label in group.labels), REJECT) if name != truth]
    return truth if rng.random() < 0.9 else rng.choice(others)


def write_votes(path: Path, instances: list[Instance], each: int) -> None:
    rng, groups = random.Random(0), default_schema().groups_by_name
    rows = (
        (name, i.id, noisy_label(i.label, groups[i.group], rng))
        for i in instances
        for name in rng.sample(TEAM, each)
    )
    write_table(path, ("annotator", "id", "label"), rows)


def spread(milliseconds: list[float]) -> str:
    median, p95, worst = np.percentile(milliseconds, [50, 95, 100])
    return f"median {median:.1f} ms, 95th percentile {p95:.1f} ms, worst {worst:.0f} ms"


def command(title: str, *arguments: object) -> None:
    started = time.perf_counter()
    line = [sys.executable, "-m", "tinyrel", "campaign", *map(str, arguments)]
    subprocess.run(line, check=True, capture_output=True)
    print(f"{title}: {time.perf_counter() - started:.1f} s", flush=True)


def commands(scratch: Path, count: int) -> None:
    instances, folder = labelled(count), scratch / "large"
    write_instances((replace(i, label=None) for i in instances), scratch / "candidates.jsonl")
    write_votes(scratch / "votes.csv", instances, 3)
    options = ("--candidates", scratch / "candidates.jsonl", "--annotators", ",".join(TEAM))
    command(f"create, {count:,} candidates", "create", folder, *options)
    command(f"import-votes, {3 * count:,} votes", "import-votes", folder, scratch / "votes.csv")
    command("status", "status", folder, "--json")
    command("export", "export", folder, scratch / "dataset.jsonl")
    command("export-votes", "export-votes", folder, scratch / "all.csv")
    command("backup", "backup", folder, scratch / "backup")


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    """Run the real server, and yield its address."""
    line = [sys.executable, "-m", "tinyrel", "serve", str(folder), "--port=0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", said) for said in server.stderr)
            yield next(filter(None, addresses))[0]
        finally:
            server.terminate()


def save_until(stop: Event, url: str, token: str, items: Iterator[int]) -> list[float]:
    """Vote twice a second, by the route that browsers use. Returns each save's milliseconds."""
    waits = []
    with requests.Session() as session:
        session.trust_env = False
        session.headers["X-Tinyrel-Key"] = token
        session.post(f"{url}/api/sync", json=[]).raise_for_status()
        while not stop.wait(0.5):
            item = next(items)
            event = {"id": str(item), "kind": "vote", "item": item, "label": REJECT}
            started = time.perf_counter()
            reply = session.post(f"{url}/api/sync", json=[event])
            waits.append(1000 * (time.perf_counter() - started))
            assert reply.json()["refused"] == []
    return waits


def saves_during_import(scratch: Path, count: int) -> None:
    """Five people vote through the server, on items that the import is changing too."""
    instances, folder, table = labelled(count), scratch / "busy", scratch / "busy.csv"
    voters = [f"voter{n}" for n in range(5)]
    tokens = create_campaign(folder, instances, [*TEAM, *voters])
    write_votes(table, instances, 3)
    stop, items = Event(), iter(random.Random(0).sample(range(1, count + 1), count))
    with serving(folder) as url, ThreadPoolExecutor(len(voters)) as pool:
        saving = [pool.submit(save_until, stop, url, tokens[name], items) for name in voters]
        try:
            command(f"import-votes, {3 * count:,} votes, served", "import-votes", folder, table)
        finally:
            stop.set()
        waits = [wait for voter in saving for wait in voter.result()]
    with Campaign(folder) as campaign:
        missing = 3 * count + len(waits) - campaign.value("SELECT count(*) FROM votes")
    print(f"{len(waits):,} saves meanwhile: {spread(waits)}; {missing} votes missing")


def crowd(scratch: Path) -> None:
    folder, started = scratch / "crowd", time.perf_counter()
    create_campaign(folder, labelled(3000), [f"p{n}" for n in range(20)])
    cast = vote_at_once(folder, 500)
    astray, wrong = faults(folder, cast)
    print(
        f"20 processes, {len(cast):,} votes, {time.perf_counter() - started:.0f} s: {astray} votes "
        f"lost, doubled or altered; {wrong} outcomes differ from a recount"
    )


def lone_annotator(scratch: Path, count: int) -> None:
    """The queue's worst case: it must pass over all that one person has done and nobody else."""
    instances, folder = labelled(count), scratch / "lone"
    create_campaign(folder, instances, TEAM)
    with Campaign(folder) as campaign:
        person, seconds = find_person(campaign, "a"), []
        with campaign.writing():
            for number in range(1, count // 2):
                cast_vote(campaign, person, number, "reject")
        for _ in range(60):
            started = time.perf_counter()
            cast_vote(campaign, person, deal(campaign, person)[0].number, "reject")
            seconds.append(time.perf_counter() - started)
    print(
        f"vote and deal, {count // 2:,} votes ahead of the team: "
        f"mean {1000 * mean(seconds):.0f} ms, worst {1000 * max(seconds):.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=100_000)
    count = parser.parse_args().candidates
    with TemporaryDirectory() as scratch:
        commands(Path(scratch), count)
        saves_during_import(Path(scratch), count)
        lone_annotator(Path(scratch), count)
        crowd(Path(scratch))


if __name__ == "__main__":
    main()
