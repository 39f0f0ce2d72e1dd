"""The default benchmark's 18 cells, as whole commands: python -m benchmarks.benchmark_time

It runs with an empty feature cache, then with a full one under each protocol. BERT's weights should
be on disk already.
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.process import run_python

RUNS = {"nothing-cached": "paper", "features-cached": "paper", "strict": "strict"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/timed"))
    out, here = parser.parse_args().out, Path.cwd()
    times = [run_python(here, "-m", "tinyrel", "--help")[0] for _ in range(9)]
    print(f"tinyrel --help: {median(times):.2f} s", flush=True)
    with TemporaryDirectory() as cache:
        for name, protocol in RUNS.items():
            command = [
                "-m",
                "tinyrel",
                "benchmark",
                "--protocol",
                protocol,
                "--replace",
                "--out",
                str(out / name),
            ]
            seconds, megabytes, output = run_python(here, *command, TINYREL_CACHE=cache)
            print(f"{output}{name}: {seconds:.0f} s, {megabytes:.0f} MB\n", flush=True)


if __name__ == "__main__":
    main()
