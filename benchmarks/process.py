"""Timing a whole command, as its user waits for it."""

import os
import subprocess
import sys
import time
from pathlib import Path


def run_python(folder: Path, *arguments: str, **settings: str) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output of a fresh Python, with `settings` in its environment."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(output)
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output
