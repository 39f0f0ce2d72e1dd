"""The timing script keeps up with the command line. Nothing is timed here."""

from benchmarks.everything.__main__ import with_inputs
from benchmarks.everything.jobs import JOBS
from tests.docs.commands_page import all_commands


def test_every_command_is_timed():
    timed = {tuple(job.words.split()[:length]) for job in JOBS for length in (1, 2)}
    assert all_commands().keys() - timed == {("serve",)}  # It is timed with the pages.


def test_a_chosen_job_brings_those_that_make_its_input():
    wanted = [job for job in JOBS if job.name == "`campaign status`"]
    commands = [job.words.split()[1] for job in with_inputs(wanted) if job.name]
    assert commands == ["create", "backup", "import-votes", "status"]
