"""`extract` on real saved pages: decoding, F1 over character 4-grams, and speed."""

import logging
import time
from collections import Counter
from pathlib import Path
from statistics import mean

from benchmarks.prose import data_parser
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


def stock_trafilatura(pages: list[Path]) -> dict[str, str]:
    import trafilatura

    return {
        page.name: trafilatura.extract(page.read_bytes(), include_comments=False) or ""
        for page in pages
    }


def main() -> None:
    logging.getLogger("tinyrel").setLevel(logging.ERROR)
    folder = data_parser(__doc__).parse_args().data / "pages"
    pages = sorted(folder.glob("*.html"))
    print(f"{len(pages) - len(wrongly_decoded(folder))} of {len(pages)} pages decoded rightly")
    for name, run in (("tinyrel", extracted), ("trafilatura alone", stock_trafilatura)):
        seconds = []
        for _ in range(4):
            start = time.process_time()
            texts = run(pages)
            seconds.append(time.process_time() - start)
        found = scores(folder, texts)
        print(
            f"{name}: mean F1 {mean(found.values()):.3f} on {len(found)} pages, "
            f"{len(pages) / min(seconds):.0f} pages/s on one core"
        )
    texts = extracted([page for page in pages if "39.net" in page.name], profile="39.net")
    for name, score in scores(folder, texts).items():
        print(f"{name} through its profile: F1 {score:.3f}")


if __name__ == "__main__":
    main()
