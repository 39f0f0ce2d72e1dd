import os
import time
from contextlib import suppress
from pathlib import Path

from tinyrel.annotate_app.job_runner import running_jobs
from tinyrel.project import Project, add_uploads, cancel, create_project, submit
from tinyrel.project.jobs import job


class Stuck:
    """Tools that note their process and its priority, and then never return or report."""

    def __init__(self, note):
        self.note = note

    def read(self, path):
        Path(f"{self.note}.new").write_text(f"{os.getpid()} {os.nice(0)}")
        Path(f"{self.note}.new").rename(self.note)
        time.sleep(600)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    with suppress(ProcessLookupError):
        os.kill(process, 0)
        return False
    return True


def test_a_job_outlives_its_server_and_is_cancelled_even_when_it_is_stuck(tmp_path):
    create_project(folder := tmp_path / "project")
    first, second = tmp_path / "first", tmp_path / "second"
    with Project(folder) as project:
        add_uploads(project, [("a.txt", b"Some text.")])
        with running_jobs([folder], Stuck(first)):
            until(first.exists)
        process, niceness = map(int, first.read_text().split())
        assert niceness == min(19, os.nice(0) + 10)
        until(lambda: is_gone(process))
        assert job(project, 1).state == "running"

        with running_jobs([folder], Stuck(second)):
            until(second.exists)
            following = submit(project, "curve")
            cancel(project, 1)
            until(lambda: job(project, following).state == "failed")
        assert is_gone(int(second.read_text().split()[0]))
        assert job(project, 1).state == "cancelled"
        assert "not been created" in job(project, following).failure.en
