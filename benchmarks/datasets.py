"""Time the data commands on copies of TinyRel-CM, and `load_dataset` beside the stock loader.

Run `python -m benchmarks.datasets` with TINYREL_MIRROR set, or with a network.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.process import run_python
from tinyrel.formats import write_instances
from tinyrel.sources import load_source

FORMATS = ("csv", "xlsx", "fewrel", "label-studio", "brat")
LOAD = """
import time, datasets, tinyrel
load = {library}.load_dataset
start = time.perf_counter()
assert len(load("./published", "D-D")["test"])
print(time.perf_counter() - start)
"""


def run(folder: Path, *arguments: str, cache: str = "cache") -> tuple[float, float, str]:
    return run_python(folder, *arguments, HF_HUB_OFFLINE="1", HF_HOME=str(folder / cache))


def measure(copies: int, folder: Path) -> dict[str, str]:
    instances = load_source("tinyrel_cm").instances
    rows = (
        replace(instance, id=f"{copy}-{instance.id}", text=f"{instance.text}{copy}")
        for copy in range(copies)
        for instance in instances
    )
    write_instances(rows, folder / "rows.jsonl")
    commands = {"check": "check rows.jsonl", "publish": "publish rows.jsonl --out published"}
    for format in FORMATS:
        commands[f"convert to {format}"] = f"convert rows.jsonl as-{format} --to {format}"
        commands[f"convert from {format}"] = f"convert as-{format} back.jsonl"
    figures = {}
    for name, command in commands.items():
        seconds, megabytes, _ = run(folder, "-m", "tinyrel", *command.split())
        figures[name] = f"{seconds:.1f} s, {megabytes:.0f} MB"

    def load(library: str, cache: str) -> float:
        return float(run(folder, "-c", LOAD.format(library=library), cache=cache)[2].split()[-1])

    for name, library, caches in (
        ("tinyrel.load_dataset", "tinyrel", "aaa"),
        ("datasets.load_dataset, first time", "datasets", "bcd"),
        ("datasets.load_dataset, cached", "datasets", "bcd"),
    ):
        figures[name] = f"{median(load(library, cache) for cache in caches):.2f} s"
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    columns = {}
    for copies in parser.parse_args().copies:
        with TemporaryDirectory() as folder:
            columns[f"{copies} x TinyRel-CM"] = measure(copies, Path(folder))
    print(f"| | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for name in next(iter(columns.values())):
        print(f"| {name} | {' | '.join(column[name] for column in columns.values())} |")


if __name__ == "__main__":
    main()
