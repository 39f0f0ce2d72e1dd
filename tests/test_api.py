import ast
import subprocess
import sys
from pathlib import Path

import pytest

import tinyrel

REFERENCE = Path(__file__).parents[1] / "docs" / "python.md"


@pytest.mark.parametrize("name", tinyrel.__all__)
def test_a_public_name_is_documented(name):
    assert getattr(tinyrel, name).__doc__
    assert f"`{name}" in REFERENCE.read_text("utf-8")


def test_type_checkers_see_the_same_names():
    tree = ast.parse(Path(tinyrel.__file__).read_bytes())
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    typed = {alias.name: node.module for node in imports for alias in node.names if alias.asname}
    assert typed == tinyrel._MODULE_OF


def imported_by(code):
    code = f"import sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_importing_the_package_imports_nothing_else_of_weight():
    added = imported_by("import tinyrel")
    assert {name for name in added if name.split(".")[0] not in sys.stdlib_module_names} == {
        "tinyrel"
    }


def test_a_text_method_can_be_defined_without_torch():
    assert "torch" not in imported_by("from tinyrel import TextMethod")
