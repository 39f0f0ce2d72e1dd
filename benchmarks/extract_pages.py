"""`extract` on real saved pages: decoding, F1 over character 4-grams, and speed."""

import logging
import time
from pathlib import Path
from statistics import mean

from testkit.page_scores import extracted, scores, wrongly_decoded
from testkit.prose import data_parser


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
