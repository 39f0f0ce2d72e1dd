"""Time each command, Python entry point and page, and print a table.

This process stays small and imports little: a child starts from its parent's peak memory.
"""

import math
import os
import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.everything.jobs import JOBS, PAGES, SIZES, Job
from benchmarks.process import run_python
from testkit.prose import data_parser, dictionaries
from testkit.static_site import served

_WATCH_TORCH = (
    "import atexit, sys\natexit.register(lambda: 'torch' in sys.modules and print('TORCH'))\n"
)
_ROOT = str(Path(__file__).parents[2])


def with_inputs(wanted: list[Job]) -> list[Job]:
    """Those jobs, and all the earlier ones whose files they need."""
    chosen: list[Job] = []
    for job in reversed([*JOBS, PAGES]):
        if job in wanted or any(later.needs(job) for later in chosen):
            chosen.insert(0, job)
    return chosen


def cell(seconds: float, megabytes: float) -> str:
    time = f"{seconds:.1f} s" if seconds >= 0.1 else f"{math.ceil(1000 * seconds)} ms"
    return f"{time}, {megabytes:,.0f} MB"


def run(job: Job, folder: Path, values: dict[str, object], cpu: bool) -> Iterator[tuple[str, str]]:
    """The job's rows, as names and cells."""
    before = os.times()
    seconds, megabytes, output = run_python(
        folder,
        *("-c", _WATCH_TORCH + job.code.format(**values), *shlex.split(job.words.format(**values))),
        PYTHONPATH=_ROOT,
        TINYREL_MIRROR=f"{values['data']}/mirror",
        TINYREL_CACHE=str(folder / "cache"),
        HF_HOME=str(folder / "cache"),
        HF_HUB_OFFLINE="1",
    )
    if job is PAGES:
        for name, took, peak in re.findall(r"^ROW\t(.*)\t(.*)\t(.*)$", output, re.MULTILINE):
            yield name, cell(float(took), float(peak))
        return
    if took := re.search(r"^TOOK (\S+) (\S+)", output, re.MULTILINE):
        seconds = float(took[2 if cpu else 1])
    elif cpu:
        seconds = sum(os.times()[2:4]) - sum(before[2:4])
    yield job.name + " †" * ("TORCH" in output), cell(seconds, megabytes)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a pattern for the jobs' names")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["small", "large"])
    parser.add_argument("--cpu", action="store_true", help="CPU time, but for pages")
    options = parser.parse_args()
    wanted = [job for job in [*JOBS, PAGES] if job.name and re.search(options.filter, job.name)]
    data = options.data.resolve()
    table: defaultdict[str, list[str]] = defaultdict(list)
    for size in options.sizes:
        with TemporaryDirectory() as scratch, served(Path(scratch, "pages")) as site:
            values = SIZES[size] | {
                "data": str(data),
                "site": site,
                "words": shlex.join(dictionaries(data)),
                "participants": ",".join(
                    ["a", *(f"p{n}" for n in range(1, SIZES[size]["people"]))]
                ),
            }
            for job in with_inputs(wanted):
                for name, figures in run(job, Path(scratch), values, options.cpu):
                    if job in wanted:
                        table[name].append(figures)
                        print(f"{size}: {name}: {figures}", file=sys.stderr, flush=True)
    print(f"| | {' | '.join(map(str.capitalize, options.sizes))} |")
    print(f"|{' --- |' * (len(options.sizes) + 1)}")
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
