"""`tinyrel facts` beside a plain pandas groupby, and its page in Chromium.

python -m benchmarks.facts_speed PREDICTED.jsonl [--rows 1000,500000] [--page]

The predictions are repeated up to each size. Every repeat has sentences and entities of its own,
so facts grow with the rows. The groupby takes the highest score, the number of distinct texts and
the best text. It checks no mention, merges no alias or near-copy, and marks no conflict.
"""

import argparse
import resource
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.process import run_python
from tinyrel.formats import read_instances
from tinyrel.io.writing import write_json_lines

GROUPBY = """
import pandas as pd
parts = []
for rows in pd.read_json("predicted.jsonl", lines=True, chunksize=20_000):
    rows = rows[~rows.label.str.contains("-NA-|^NA$|^reject$", na=True)]
    confidence = [scores[label] for scores, label in zip(rows.scores, rows.label)]
    parts.append(rows[["head_name", "label", "tail_name", "text"]].assign(confidence=confidence))
rows = pd.concat(parts).sort_values("confidence", ascending=False)
groups = rows.groupby(["head_name", "label", "tail_name"])
columns = {"confidence": "max", "text": ["nunique", "first"]}
groups.agg(columns).to_csv("groupby.csv")
"""


def repeated(path: Path) -> Iterator[dict[str, object]]:
    rows = list(read_instances(path))
    for repeat in count():
        for row in rows:
            names = {f"{role}_name": f"{span.text}{repeat}" for role, span in row.spans.items()}
            yield (
                row.to_dict() | names | {"id": f"{row.id}-{repeat}", "text": f"{row.text} {repeat}"}
            )


def report(name: str, folder: Path, *arguments: str) -> str:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    _, megabytes, output = run_python(folder, *arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"  {name:16}{seconds:7.1f} s of CPU{megabytes:7,.0f} MB", flush=True)
    return output


def time_page(path: Path) -> None:
    """The CPU time of the page's main thread, to open it and for each letter typed."""
    from testkit.app_rig import chromium

    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(0)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            page.evaluate("() => new Promise(requestAnimationFrame)")
            metrics = session.send("Performance.getMetrics")["metrics"]
            return float(next(m["value"] for m in metrics if m["name"] == "TaskDuration"))

        page.goto(path.as_uri())
        print(f"  The page, of {path.stat().st_size / 1e6:.1f} MB, opens in {busy():.1f} s of CPU")
        for letter in page.locator("h2 .head").first.inner_text()[:3]:
            before = busy()
            page.keyboard.type(letter)
            print(f"  A letter typed takes {1000 * (busy() - before):.0f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predicted", type=Path)
    parser.add_argument("--rows", default="1000,500000")
    parser.add_argument("--page", action="store_true", help="also open and search the page")
    options = parser.parse_args()
    for size in map(int, options.rows.split(",")):
        with TemporaryDirectory() as name:
            folder = Path(name)
            write_json_lines(folder / "predicted.jsonl", islice(repeated(options.predicted), size))
            print(f"{size:,} predictions")
            command = ("-m", "tinyrel", "facts", "predicted.jsonl", "--out")
            report("pandas groupby", folder, "-c", GROUPBY)
            print(" ", report("facts, as CSV", folder, *command, "facts.csv").splitlines()[0])
            if options.page:
                report("facts, as a page", folder, *command, "facts.html")
                time_page(folder / "facts.html")


if __name__ == "__main__":
    main()
