"""Scoring `extract` against the expected text of saved pages."""

from collections import Counter
from pathlib import Path

from tinyrel.crawlers.extract import extract
from tinyrel.crawlers.extract.decoding import decode_page
from tinyrel.io.tables import read_table


def f1(found: str, expected: str) -> float:
    texts = ["".join(text.split()) for text in (found, expected)]
    one, other = (Counter(text[i : i + 4] for i in range(len(text) - 3)) for text in texts)
    return 2 * (one & other).total() / (one.total() + other.total())


def scores(folder: Path, texts: dict[str, str]) -> dict[str, float]:
    """The F1 of each of these pages that has expected text."""
    expected = {name: folder / "expected" / Path(name).with_suffix(".txt") for name in texts}
    return {
        name: f1(texts[name], path.read_text("utf-8"))
        for name, path in expected.items()
        if path.exists()
    }


def extracted(pages: list[Path], **options: object) -> dict[str, str]:
    found = {document.id: document.text for document in extract(pages, **options)}
    return {page.name: found.get(page.name, "") for page in pages}


def wrongly_decoded(folder: Path) -> list[str]:
    wrong = []
    for _, row in read_table(folder / "SOURCES.tsv", ["file", "actual_charset"]):
        content = (folder / row["file"]).read_bytes()
        actual = "utf-8-sig" if row["actual_charset"] == "utf-8" else "gb18030"
        if decode_page(content).html != content.decode(actual):
            wrong.append(row["file"])
    return wrong
