"""The whole `align` command beside jieba.cut alone, and beside the same job on spaCy's matcher."""

import filecmp
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from testkit.prose import data_parser, dictionaries, write_spliced_prose

JIEBA = """
import json, sys, jieba
jieba.setLogLevel("ERROR")
jieba.dt.tmp_dir = sys.argv[2]
for line in open(sys.argv[1], encoding="utf-8"):
    for _ in jieba.cut(json.loads(line)["text"]):
        pass
"""

# Only the matcher differs. Documents of one token a character are spaCy's default for Chinese.
SPACY = """
import numpy, sys
sys.path.append(sys.argv.pop(1))
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc
from spacy.vocab import Vocab
from tinyrel.cli import main
from tinyrel.crawlers.align import mentions

class Matcher(mentions.Matcher):
    def __init__(self, spellings):
        self.vocab = Vocab()
        self.matcher = PhraseMatcher(self.vocab)
        for name, number in spellings.items():
            self.matcher.add(str(number), [Doc(self.vocab, words=list(name))])

    def occurrences(self, text):
        found, offset = [], 0
        for line in text.split("\\n"):
            for key, start, end in self.matcher(Doc(self.vocab, words=list(line))):
                found.append((int(self.vocab.strings[key]), offset + start, offset + end))
            offset += len(line) + 1
        return numpy.fromiter(found, dtype=(numpy.intp, 3)).T

mentions.Matcher = Matcher
main()
"""


# The parent's own CPU time is the part that no number of workers can shorten.
PARENT = """
import atexit, pathlib, sys, time
log = pathlib.Path(sys.argv.pop(1))
atexit.register(lambda: log.write_text(str(time.process_time())))
from tinyrel.cli import main
main()
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.1f} s ({self.cpu:.1f} s of CPU), peak {self.megabytes:.0f} MB"


def run(*arguments: object, one_core: bool = True) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    if one_core:
        os.sched_setaffinity(process.pid, {max(os.sched_getaffinity(0))})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("A run failed.")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu, usage.ru_maxrss / 1024)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--megabytes", type=float, default=40)
    parser.add_argument("--spacy", help="a folder made by `pip install --target FOLDER spacy`")
    parser.add_argument("--alone", action="store_true", help="run neither jieba nor spaCy")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpus, out, other = (Path(scratch, f"{name}.jsonl") for name in ("in", "out", "other"))
        # A child starts from its parent's peak memory, so the parent must stay small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_spliced_prose, options.data, corpus, options.megabytes).result()
        align = ["align", corpus, *(f"--dict={given}" for given in dictionaries(options.data))]

        ours = run("-m", "tinyrel", *align, "--out", out)
        with out.open("rb") as lines:
            candidates = sum(1 for _ in lines)
        print(f"align, {options.megabytes:g} MB to {candidates:,} candidates: {ours}", flush=True)

        def compare(name: str, cost: Cost) -> None:
            ratios = f"{cost.wall / ours.wall:.1f} x our time ({cost.cpu / ours.cpu:.1f} x the CPU)"
            same = f"; same output: {filecmp.cmp(out, other, False)}" if other.exists() else ""
            print(f"{name}: {cost}; {ratios}{same}", flush=True)
            other.unlink(missing_ok=True)

        log = Path(scratch, "parent.txt")
        two = run("-c", PARENT, log, *align, "--out", other, "--workers=2", one_core=False)
        compare("two workers", two)
        parent = float(log.read_text())
        print(f"their parent: {parent:.1f} s of CPU, {parent / ours.cpu:.1%} of one worker's")
        if options.alone:
            return
        compare("jieba.cut alone", run("-c", JIEBA, corpus, scratch))
        if options.spacy:
            compare("on PhraseMatcher", run("-c", SPACY, options.spacy, *align, "--out", other))


if __name__ == "__main__":
    main()
