import json
from collections import Counter

import pytest

from tests.formats.helpers import shown
from tinyrel.formats import read_instances


@pytest.fixture
def save(tmp_path):
    """Save text, or records as lines."""

    def run(*content, name="data", encoding="utf-8"):
        lines = [c if isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in content]
        (path := tmp_path / name).write_bytes("\n".join(lines).encode(encoding))
        return path

    return run


@pytest.fixture
def read(save):
    """Save and read again: marked sentences with labels, and notes."""

    def run(*content, **options):
        notes = Counter()
        return [shown(i) for i in read_instances(save(*content, **options), notes=notes)], notes

    return run
