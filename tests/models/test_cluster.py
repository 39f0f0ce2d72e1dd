"""A real Dask scheduler and two worker processes on loopback."""

import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import orjson
import pytest
from distributed import Client

from tinyrel.crawlers import corpus
from tinyrel.crawlers.align import align
from tinyrel.errors import TinyrelError
from tinyrel.formats import write_instances
from tinyrel.io.reading import read_json, text_encoding
from tinyrel.io.writing import write_json_lines
from tinyrel.models import predict
from tinyrel.models.benchmark import run_benchmark
from tinyrel.models.classifier import runner
from tinyrel.models.experiment import run_experiment
from tinyrel.models.model_folder import train_model
from tinyrel.runtime import cluster as cluster_module
from tinyrel.runtime.parallel import map_chunks

GRID = """
title = "Encoders"
compare = "encoder"
settings = { source = "data.csv", enrich = ["more.jsonl"], steps = 4, episodes = 30 }

[axes.encoder]
ngrams = { encoder = "ngrams" }
bert = { encoder = "bert" }
cnn = { encoder = "cnn", vectors = "words.txt", method = "sent_along:Mine" }
"""
TRACK_GRID = """
title = "Statements"
compare = "judge"
axes.judge.tiny = { statements = true, judge = "judge", encoder = "ngrams", steps = 0 }
settings = { source = "data.jsonl", schema = "schema.toml", episodes_from = "first/episodes.jsonl" }
"""


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


class Cluster:
    """Its processes have a folder and a cache of their own, where no test's path leads."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", file)
        self.address = orjson.loads(until(lambda: file.exists() and file.read_bytes()))["address"]
        self.client = Client(self.address, set_as_default=False)

    def _start(self, module, *arguments):
        loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        command = [sys.executable, "-m", f"distributed.cli.{module}", *arguments, *loopback]
        env = os.environ | {
            "TINYREL_CACHE": str(self.folder / "cache"),
            "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s",
        }
        process = subprocess.Popen(command, cwd=self.folder, env=env, stderr=subprocess.DEVNULL)
        self.processes.append(process)
        return process

    def grow(self, size):
        for _ in range(size - len(self.client.nthreads())):
            self._start("dask_worker", self.address, "--nthreads", "1", "--no-nanny")
        self.client.wait_for_workers(size, timeout=120)

    @contextmanager
    def killing_a_worker(self):
        """Kill a worker outright as soon as it has a chunk to work on."""
        pids = self.client.run(os.getpid)

        def busy():
            tasks = self.client.processing().items()
            return next((w for w, keys in tasks if any("run_chunk" in k for k in keys)), None)

        with ThreadPoolExecutor() as background:
            killed = background.submit(lambda: os.kill(pids[until(busy)], signal.SIGKILL))
            yield
            killed.result(timeout=0)
        assert len(self.client.nthreads()) == 1

    def stop(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    started.stop()


@pytest.fixture
def cluster(running, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    running.grow(2)
    return running


def same(*names):
    return len({Path(name).read_bytes() for name in names}) == 1


def test_align_gives_the_local_output_also_when_a_worker_is_killed(cluster, tinyrel, monkeypatch):
    rng = random.Random(0)
    words = ["anaemia", "spinach", "kale", "gout", "helps", "with", "and", ",", ". So"]
    texts = ({"text": " ".join(rng.choices(words, k=40))} for _ in range(200))
    write_json_lines(Path("corpus.jsonl"), texts)
    Path("names.csv").write_text("anaemia,disease\ngout,disease\nspinach,food\nkale,food\n")
    assert align(["corpus.jsonl"], ["names.csv"], "local").candidates > 1000
    flags = ["--dict", "names.csv", "--scheduler", cluster.address]
    tinyrel("align", "corpus.jsonl", *flags, "--out", "remote")
    monkeypatch.setattr(corpus, "_CHUNK_CHARACTERS", 1000)
    with cluster.killing_a_worker():
        align(["corpus.jsonl"], ["names.csv"], "killed", scheduler=cluster.address)
    assert same("local", "remote", "killed")


def test_predict_sends_its_model_and_survives_a_killed_worker(cluster, toy, tiny_bert, monkeypatch):
    shutil.copytree(tiny_bert, "bert")
    write_instances(toy(), Path("support.jsonl"))
    write_instances(toy(seed=1), Path("queries.jsonl"))
    train_model("support.jsonl", "model", encoder="bert", steps=2)
    monkeypatch.setattr(runner, "_INSTANCES_A_CHUNK", 10)

    def run(out, **options):
        predict.predict_file("queries.jsonl", "support.jsonl", out, **options)

    run("local", model="model")
    with cluster.killing_a_worker():
        run("remote", model="model", scheduler=cluster.address)
    assert same("local", "remote")
    # The model names its encoder by a full path, which a worker elsewhere could not follow.
    [config] = (cluster.folder / "cache/received").glob("*/moved-model/config.json")
    assert Path(read_json(config)["config"]["encoder"]).is_relative_to(cluster.folder)

    run("local", encoder="bert")
    run("remote", encoder="bert", scheduler=cluster.address)
    assert same("local", "remote")
    with pytest.raises(TinyrelError, match="on a worker of the cluster: cnn knows nothing"):
        run("refused", encoder="cnn", scheduler=cluster.address)
    assert not Path("refused").exists()


def test_an_experiment_sends_its_data_and_survives_a_killed_worker(cluster, toy, tiny_bert):
    shutil.copytree(tiny_bert, "bert")
    write_instances(toy(classes=12, groups=0), Path("data.csv"))
    write_instances(toy(classes=14, groups=0, seed=1), Path("more.jsonl"))
    Path("words.txt").write_text("the 0.1 0.2\ncue1 0.5 -0.3\n")
    module = "from tinyrel.models.methods.proto import Proto\nclass Mine(Proto): ..."
    Path("sent_along.py").write_text(module)
    Path("grid.toml").write_text(GRID)
    local = run_experiment("grid.toml", "local")
    with cluster.killing_a_worker():
        remote = run_experiment("grid.toml", "remote", scheduler=cluster.address)
    assert [(s.tables, s.curves) for s in remote] == [(s.tables, s.curves) for s in local]
    folders = list(Path("local").glob("*-seed0-*"))
    assert len(folders) == 3
    for here in folders:
        there = Path("remote", here.name)
        assert {file.name for file in here.iterdir()} == {file.name for file in there.iterdir()}
        assert same(here / "episodes.jsonl", there / "episodes.jsonl")
        ours, theirs = (read_json(folder / "results.json") for folder in (here, there))
        assert (ours["config"], ours["cells"]) == (theirs["config"], theirs["cells"])
        assert "received" not in (there / "report.html").read_text("utf-8")


def test_an_experiment_sends_its_schema_episodes_and_judge(cluster, toy, tiny_judge):
    shutil.copytree(tiny_judge, "judge")
    write_instances(data := toy(classes=8, groups=0), Path("data.jsonl"))
    labels = "".join(
        f'[[groups.labels]]\nname = "{name}"\nstatement = "{{head}} café {name} {{tail}}"\n'
        for name in sorted({instance.label for instance in data})
    )
    schema = '[types]\nthing = "thing"\n[[groups]]\nname = "all"\nhead = "thing"\ntail = "thing"\n'
    Path("schema.toml").write_text(schema + labels, "cp437")
    Path("grid.toml").write_text(TRACK_GRID)
    with text_encoding("cp437"):
        settings = {"schema": "schema.toml", "encoder": "ngrams", "steps": 0}
        run_benchmark("data.jsonl", "first", **settings, shots=1, episodes=2)
        run_experiment("grid.toml", "local")
        run_experiment("grid.toml", "remote", scheduler=cluster.address)
    [here], [there] = (Path(side).glob("*-seed0-*") for side in ("local", "remote"))
    ours, theirs = (read_json(folder / "results.json") for folder in (here, there))
    assert "café" in str(ours["statements"])
    for field in ("config", "cells", "statements"):
        assert ours[field] == theirs[field]


def test_chunks_are_read_as_they_are_needed_and_nothing_stays_on_the_scheduler(cluster):
    chunks = iter(range(1000))
    results = map_chunks(str, chunks, scheduler=cluster.address)
    assert [next(results) for _ in range(20)] == list(map(str, range(20)))
    assert next(chunks) <= 24
    results.close()
    until(lambda: not any(cluster.client.has_what().values()))


def test_a_worker_with_another_version_is_named(cluster):
    setting = "import tinyrel; tinyrel.__version__ = {!r}".format
    worker = min(cluster.client.nthreads())
    cluster.client.run(exec, setting("0.0.0"), workers=[worker])
    try:
        with pytest.raises(TinyrelError, match=f"the worker {worker} has tinyrel 0.0.0"):
            list(map_chunks(str, [1], scheduler=cluster.address))
    finally:
        cluster.client.run(exec, setting(cluster_module.__version__), workers=[worker])


def test_a_lost_scheduler_is_an_error(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 2)
    doomed = Cluster(tmp_path)

    def chunks():
        yield 1
        doomed.stop()

    with pytest.raises(TinyrelError, match="lost the connection to the scheduler"):
        list(map_chunks(str, chunks(), scheduler=doomed.address))
    assert "no worker. Waiting for one" in caplog.text


@pytest.mark.parametrize("accepts", [False, True])
def test_an_address_where_nothing_answers(monkeypatch, accepts):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        if accepts:
            unused.listen()
        with pytest.raises(TinyrelError, match="no Dask scheduler answered"):
            list(map_chunks(str, [1], scheduler=f"127.0.0.1:{unused.getsockname()[1]}"))


def test_a_missing_extra_and_both_kinds_of_worker(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(TinyrelError, match=r"pip install .*\[cluster\]"):
        list(map_chunks(str, [1], scheduler="unused"))
    with pytest.raises(TinyrelError, match="not both"):
        list(map_chunks(str, [1], 2, "unused"))
