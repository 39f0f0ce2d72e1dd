"""Doing the jobs."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

from tinyrel.errors import TinyrelError
from tinyrel.project.facts import make_facts
from tinyrel.project.finding import fill_campaign, make_preview
from tinyrel.project.jobs import CancelledError, JobKind, Reporter, claim_jobs, finish, job
from tinyrel.project.results import make_benchmark, make_curve, make_dataset, make_study
from tinyrel.project.store import Project
from tinyrel.project.texts import read_texts
from tinyrel.project.tools import Tools

_WORK: dict[JobKind, Callable[..., None]] = {
    "read": read_texts,
    "preview": make_preview,
    "campaign": fill_campaign,
    "curve": make_curve,
    "dataset": make_dataset,
    "facts": make_facts,
    "benchmark": make_benchmark,
    "study": make_study,
}


def run_jobs(project: Project, tools: Tools) -> None:
    """Do the waiting jobs in this process. Raises the cause if one fails, and leaves the rest."""
    for claimed in claim_jobs(project):
        perform(project.folder, claimed.number, tools)
        if failure := job(project, claimed.number).failure:
            raise TinyrelError(failure.en)


def perform(folder: Path, number: int, tools: Tools) -> None:
    """Do a job that has been claimed, and record how it ended."""
    with Project(folder) as project:
        claimed = job(project, number)
        try:
            shutil.rmtree(project.scratch_folder, ignore_errors=True)
            project.scratch_folder.mkdir()
            _WORK[claimed.kind](project, tools, Reporter(project, number), **claimed.options)
        except CancelledError:
            pass
        except (TinyrelError, OSError) as error:
            finish(project, number, error)
        except Exception as error:
            logging.getLogger("tinyrel").exception("The job %s failed", claimed.kind)
            finish(project, number, TinyrelError(f"{type(error).__name__}: {error}"))
        else:
            finish(project, number)
        finally:
            shutil.rmtree(project.scratch_folder, ignore_errors=True)
