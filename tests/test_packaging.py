import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PARTS = ("annotate_app", "crawlers", "models")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sources as a checkout without links has them, and the wheel built from those."""
    source = tmp_path_factory.mktemp("source")
    for folder in ("tinyrel", *PARTS):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", *PARTS)
        )
    for part in PARTS:
        (source / "tinyrel" / part).write_text(f"../{part}")
    files = [path.relative_to(source) for path in source.rglob("*") if path.suffix]
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    return files, next((source / "dist").glob("*.whl"))


def test_the_wheel_holds_every_file_under_one_name(built):
    files, wheel = built
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {f"tinyrel/{path.as_posix().removeprefix('tinyrel/')}" for path in files}


def test_the_wheel_runs_beside_a_models_folder_of_the_users_own(built, tmp_path):
    zipfile.ZipFile(built[1]).extractall(tmp_path / "site")
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "__init__.py").write_text("raise SystemExit('not this one')")
    code = "import tinyrel.cli, tinyrel.models; print(tinyrel.models.__file__); tinyrel.cli.main()"
    flags = ["--encoder", "ngrams", "--steps", "2", "--episodes", "5"]
    done = subprocess.run(
        [sys.executable, "-c", code, "benchmark", "sample", *flags],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.stdout.startswith(str(tmp_path / "site")), done.stderr
    assert "ridge on ngrams" in done.stdout, done.stderr


def test_help_imports_no_heavy_library():
    heavy = {"torch", "numpy", "pydantic", "datasets", "streamlit", "requests", "jieba"}
    code = f"import sys, tinyrel.cli; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
