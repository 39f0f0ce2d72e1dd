"""However a command is stopped, it says so in one line and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and signals")

MAIN = "from tinyrel.cli import main; main()"

SLOW_WORKERS = """
import sys, time
from pathlib import Path
from tinyrel.cli.failures import failures_reported
from tinyrel.io.writing import atomic_write
from tinyrel.runtime.parallel import map_chunks

def work(number):
    with atomic_write(Path(f"out/{number}")):
        time.sleep(600)

if __name__ == "__main__":
    with failures_reported():
        list(map_chunks(work, range(4), 2, set_up=int if sys.argv[1] == "spawn" else None))
"""


def start(folder, *arguments):
    return subprocess.Popen(
        [sys.executable, "-B", *arguments],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        # A shell starts background jobs, such as CI's, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_until(process, condition):
    while process.poll() is None and not condition():
        time.sleep(0.01)


@pytest.mark.parametrize(
    "arguments",
    [
        "convert sample out.jsonl",
        "convert sample out.csv",
        "convert sample out.xlsx",
        "convert sample out --to brat",
        "publish sample --out out",
    ],
)
def test_a_disk_that_fills_leaves_one_message_and_no_file(tmp_path, arguments):
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    process = start(tmp_path, "-c", f"{limited}; {MAIN}", *arguments.split())
    _, message = process.communicate()[1].splitlines()
    assert message.startswith("Error: ") and "out" in message and ".part" not in message
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_standard_output_on_a_full_disk():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-c", MAIN, "--version"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.stderr, done.returncode) == ("Error: No space left on device\n", 1)


def test_ctrl_c_stops_a_command_and_its_workers(tmp_path):
    (tmp_path / "corpus.txt").write_text("Kale helps with gout.\n" * 500_000)
    (tmp_path / "names.csv").write_text("kale,food\ngout,disease\n")
    arguments = ["align", "corpus.txt", "--dict", "names.csv", "--workers", "2", "--out", "out"]
    process = start(tmp_path, "-c", MAIN, *arguments)
    wait_until(process, lambda: len(psutil.Process(process.pid).children()) >= 2)
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(timeout=60)[1], process.returncode) == ("Stopped by Ctrl-C.\n", 130)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("workers", ["fork", "spawn"])
@pytest.mark.parametrize("send", ["kill", "killpg"])
def test_sigterm_ends_busy_workers_and_leaves_no_file(tmp_path, workers, send):
    (tmp_path / "slow.py").write_text(SLOW_WORKERS)
    process = start(tmp_path, "slow.py", workers)
    wait_until(process, lambda: len(list(tmp_path.glob("out/.*"))) == 2)
    getattr(os, send)(process.pid, signal.SIGTERM)
    assert process.communicate(timeout=60)[1] == "Stopped by SIGTERM.\n"
    assert process.returncode == 143 and not list(tmp_path.glob("out/*"))


def test_ctrl_c_is_quiet_while_workers_are_still_starting(tmp_path):
    slow_start = "if __name__ != '__main__': Path('starting').touch(); time.sleep(0.5)"
    (tmp_path / "slow.py").write_text(SLOW_WORKERS + slow_start)
    process = start(tmp_path, "slow.py", "spawn")
    wait_until(process, (tmp_path / "starting").exists)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=60)[1] == "Stopped by Ctrl-C.\n"


@pytest.mark.parametrize(
    "reading",
    ["sqlite3.connect('team/campaign.sqlite').execute('SELECT * FROM t')", "orjson.loads('{x')"],
)
def test_a_damaged_database_is_named(tmp_path, reading):
    (tmp_path / "team").mkdir()
    (tmp_path / "team/campaign.sqlite").write_text("not a database" * 100)
    imports = "import orjson, sqlite3; from tinyrel.cli.failures import failures_reported"
    code = f"{imports}\nwith failures_reported(): {reading}"
    message = start(tmp_path, "-c", code, "status", "team").communicate()[1]
    assert message.startswith("Error: team/campaign.sqlite is damaged")
    assert message.count("\n") == 1
