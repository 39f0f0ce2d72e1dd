"""The named datasets, and what is known of each before it is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tinyrel.io.downloads import Pin
from tinyrel.schema import Schema

SOURCE_OF = "Source of "
"""Begins the heading of a fact that says where one split came from."""


@dataclass(frozen=True)
class Conventions:
    """How the field benchmarks on a dataset."""

    train: str | None = None
    """The SOURCE to train on when any of its splits is tested, or when its bare name is given."""
    ways: tuple[int, ...] = ()
    shots: tuple[int, ...] = (5, 10, 15)
    paper_task: tuple[int, int] | None = None
    """The ways and shots of the MICK paper's training episodes."""


@dataclass(frozen=True)
class Entry:
    name: str
    splits: Mapping[str, Pin | Path]
    default: tuple[str, ...] = ("train",)
    """The splits that the bare name stands for."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """Sections of the dataset's card, by heading."""
    schema: Schema | None = None
    license: str = "unknown"
    shrunken_from: str | None = None
    """The split from which the MICK paper's shrunken sets are drawn, as further splits."""
    conventions: Conventions = Conventions()


def _pins(repository: str, commit: str, path: str, **blob_ids: str) -> dict[str, Pin]:
    return {name: Pin(repository, commit, path.format(name), id) for name, id in blob_ids.items()}


_NO_LICENCE = (
    "Its publishers state no licence. tinyrel downloads it from them and does not redistribute it. "
    "Ask them before you share or upload a copy."
)

_FEWREL = "thunlp/FewRel", "278a2315d2138810a379cd8d5718914dc56e2582"
WIKIDATA_NAMES = Pin(*_FEWREL, "data/pid2name.json", "00b632be58e00b5337c054ac8a46bda1f4c27b0e")
"""The name and the description of each Wikidata property that FewRel may use as a label."""

_ENTRIES = (
    Entry(
        "tinyrel_cm",
        _pins(
            "XiaoqingGeng/MICK",
            "5379953c25614fbd2b6da5ac5c5dc650fa40e0f6",
            "data/TinyRel-CM.txt",
            train="64b8a3df9328766d85fd4941d1f64b717c362ec0",
        ),
        facts={
            "About": "TinyRel-CM: relations between diseases, symptoms, foods and nutrients, in "
            "sentences from Chinese health sites. Every row is as published, faults included: "
            "`tinyrel check tinyrel_cm` lists them.",
            "Credit": "Built by Xiaoqing Geng, Xiwen Chen and Kenny Q. Zhu, and labelled by their "
            "annotators, for *MICK: A Meta-Learning Framework for Few-shot Relation Classification "
            "with Little Training Data* (2020).",
            "Licence": _NO_LICENCE,
        },
    ),
    Entry(
        "fewrel",
        _pins(
            *_FEWREL,
            "data/{}.json",
            train_wiki="4fee283724b455bab1fcbf76bfdef02283bb44f5",
            val_wiki="fe103ba5f52de1f0c070d66c7a8ba9de20c9f96c",
            val_pubmed="cb7098a24db7cdcc213ffa3e0826967b15e2897b",
            val_nyt="bbfd7345fa93e4f028569564ef8580552f7af35c",
            val_semeval="a248aabd5b9f270c56987a35d40979383782874d",
        ),
        default=("val_wiki",),
        facts={
            "About": "FewRel: English few-shot relation classification, with validation sets from "
            "four domains. Its test relations were never released. Tokens are joined by spaces, "
            "and an entity with several mentions is marked at its first.",
            "Credit": "Collected and labelled by the authors of FewRel (Han et al., 2018) and "
            "FewRel 2.0 (Gao et al., 2019), and by those of the corpora that they drew on.",
            "Licence": "MIT, as its repository states.",
        },
        license="mit",
        shrunken_from="train_wiki",
        conventions=Conventions("fewrel:train_wiki", (5, 10), (1, 5), paper_task=(20, 10)),
    ),
    Entry(
        "crownpku",
        _pins(
            "crownpku/Information-Extraction-Chinese",
            "cc81efe99b56d280f475ae7c28d0c0ad44c6d383",
            "RE_BGRU_2ATT/origin_data/{}.txt",
            train="c7cf73c4dad0134b14cb50f6d12574991c5e3e2a",
            test="335f9b024185fc64c56b54e67cdab30315c50ab4",
        ),
        default=("train", "test"),
        facts={
            "About": "Relations between people in Chinese sentences. The source gives names and "
            "no offsets, so where a name repeats, the closest pair of mentions is marked. Its "
            "label `unknown` is its NA: it says that none of the other relations holds.",
            "Credit": "Collected and labelled by crownpku, for Information-Extraction-Chinese.",
            "Licence": _NO_LICENCE,
        },
    ),
    Entry(
        "sample",
        {"train": Path(__file__).parents[1] / "data" / "sample.txt"},
        facts={
            "About": "A small Chinese health dataset for trying tinyrel. It is model-written and "
            "model-labelled, and is not medical advice.",
            "Licence": "MIT, as part of tinyrel.",
        },
        license="mit",
    ),
)
NAMED = {entry.name: entry for entry in _ENTRIES}


def conventions_of(source: object) -> Conventions:
    """Those of a named dataset or of one of its splits. Any other source has the defaults."""
    entry = NAMED.get(source.partition(":")[0]) if isinstance(source, str) else None
    return entry.conventions if entry else Conventions()
