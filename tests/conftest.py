import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Tests change directory, so a relative setting is fixed before any of them runs.
if os.environ.get("TINYREL_MIRROR"):
    os.environ["TINYREL_MIRROR"] = str(Path(os.environ["TINYREL_MIRROR"]).resolve())


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TINYREL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def mirror():
    folder = Path(os.environ.get("TINYREL_MIRROR") or "unset")
    if not folder.is_dir():
        pytest.skip("needs the published datasets: set TINYREL_MIRROR to a mirror of them")
    return folder


@pytest.fixture(scope="session")
def real_data(mirror):
    """Find a file or folder of public data that is kept beside the mirror."""

    def find(name):
        if not (path := mirror.parent / name).exists():
            pytest.skip(f"needs the public data {name} beside the folder that TINYREL_MIRROR names")
        return path

    return find


@pytest.fixture(scope="module")
def browser():
    # The models' tests also run on machines that have no Playwright.
    from testkit.app_rig import CHROMIUM, chromium

    if CHROMIUM is None:
        pytest.skip("needs Chromium: install it so that `chromium` is on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def tinyrel(tmp_path):
    """Run the command in a scratch folder, as a user would. `fails=True` expects a clean error."""

    def run(*arguments, fails=False):
        command = [sys.executable, "-m", "tinyrel", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stderr
        return done

    return run
