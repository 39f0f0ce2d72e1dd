"""The public prose and dictionaries that the alignment benchmarks share."""

import argparse
import os
import random
import re
from pathlib import Path

import orjson

TEXT_FIELDS = ["text", "desc", "cause", "prevent"]
WORD_LISTS = {
    "disease.txt": "disease",
    "symptom.txt": "symptom",
    "food.txt": "food",
    "thuocl_food.txt": "food",
    "nutrient.txt": "nutrient",
}


def data_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    mirror = os.environ.get("TINYREL_MIRROR")
    parser.add_argument(
        "--data",
        type=Path,
        default=mirror and Path(mirror).resolve().parent,
        required=not mirror,
        help="the folder of public data; by default the one that holds TINYREL_MIRROR",
    )
    return parser


def dictionaries(data: Path) -> list[str]:
    return [f"{kind}={data / 'dictionaries' / name}" for name, kind in WORD_LISTS.items()]


def write_spliced_prose(data: Path, out: Path, megabytes: float) -> None:
    """Any amount of text in which no sentence repeats, from the 5.6 MB of real prose.

    Each sentence is the start of one real sentence, up to a comma, and the rest of another.
    """
    # Imported here, since a process that measures its children's memory must stay small.
    from tinyrel.crawlers.align.sentences import split_sentences
    from tinyrel.crawlers.corpus import Corpus

    texts = (d.text for chunk in Corpus([data / "prose"], TEXT_FIELDS).chunks() for d in chunk)
    real = [s for text in texts for s in split_sentences(text) if s.endswith("。") and "，" in s]
    commas = [[comma.end() for comma in re.finditer("，", sentence)] for sentence in real]
    rng, seen, size = random.Random(0), set(), 0
    with out.open("wb") as file:
        while size < megabytes * 1e6:
            sentences: list[str] = []
            while len(sentences) < 25:
                one, other = rng.randrange(len(real)), rng.randrange(len(real))
                start, rest = rng.choice(commas[one]), rng.choice(commas[other])
                if (key := hash(sentence := real[one][:start] + real[other][rest:])) not in seen:
                    seen.add(key)
                    sentences.append(sentence)
            text = "".join(sentences)
            size += len(text.encode())
            file.write(orjson.dumps({"id": str(size), "text": text}) + b"\n")
