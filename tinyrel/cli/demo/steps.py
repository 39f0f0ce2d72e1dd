"""The demo's steps. A rerun keeps the campaign and the study, and publishes the votes so far."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.export import is_campaign
from tinyrel.campaign.people import LEAD, link, new_token
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.status import campaign_progress
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study, create_study
from tinyrel.cli.demo import site
from tinyrel.cli.demo.simulation import ANNOTATORS, simulate
from tinyrel.cli.study import score_model
from tinyrel.crawlers.align import align
from tinyrel.crawlers.crawl import crawl
from tinyrel.errors import input_error
from tinyrel.facts import find_facts, write_facts
from tinyrel.formats import read_instances
from tinyrel.instance import Instance
from tinyrel.io.writing import set_aside, write_text
from tinyrel.publish import publish
from tinyrel.runtime.progress import notice
from tinyrel.schema import default_schema
from tinyrel.sources import load_source

YOU = "you"
_MARKER = ".tinyrel-demo"
_FACTS_PAGE = "facts.html"
_FACTS_SHOWN = 5
# It needs no download, and trains in seconds.
_MODEL: dict[str, Any] = {"encoder": "ngrams", "steps": 20}


def run_demo(folder: Path | str) -> None:
    """Crawl, align, label, publish, benchmark, set up a study and find facts, under `folder`."""
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise input_error(folder, None, "is not empty; give the demo a folder of its own")
    write_text(folder / _MARKER, "")
    sample = load_source("sample").instances
    yours = load_source(Path(str(files("tinyrel") / "data/demo/sentences.txt"))).instances
    if is_campaign(folder / "campaign"):
        notice(f"1-3. Keeping the campaign in {folder}, with your votes so far.")
    else:
        _crawl_and_align(folder, sample + yours)
    _label(folder, sample, yours)
    publish(folder / "campaign", folder / "dataset")
    notice(f"4. Published the accepted instances: {folder / 'dataset'}")
    _benchmark(folder)
    if not Study.file_in(folder / "study").exists():
        create_study(
            folder / "study",
            sample,
            [YOU],
            schema=default_schema(),
            groups=["D-S", "D-D"],
            episodes=1,
        )
    score_model(folder / "study", **_MODEL)
    notice(f"6. Set up a study, and had the same model answer it: {folder / 'study'}")
    _find_facts(folder)


def demo_links(folder: Path, url: str) -> str:
    """New links to the demo's pages, as lines to print."""
    pages = (
        ("Label, as the fifth annotator", Campaign, YOU),
        ("Watch the campaign, as its lead", Campaign, LEAD),
        ("Take the few-shot study", Study, YOU),
        ("Compare yourself with the model", Study, LEAD),
    )
    lines = []
    for purpose, kind, name in pages:
        with kind(folder / kind.KIND) as store:
            lines.append(f"{purpose:33}{link(url, new_token(store, name))}")
    lines.append(f"{'Search the facts':33}{(folder / _FACTS_PAGE).resolve().as_uri()}")
    return "\n".join(["", *lines, ""])


def _crawl_and_align(folder: Path, instances: list[Instance]) -> None:
    corpus, schema = folder / "corpus", default_schema()
    # An interrupted crawl cannot resume, since the site gets a new port each time.
    if corpus.exists():
        set_aside(corpus)
    with site.serving(site.build_pages(instances, schema)) as url:
        write_text(folder / "site.toml", site.profile(url, schema))
        crawled = crawl(folder / "site.toml", corpus, delay=0)
    notice(f"1. Crawled {crawled.documents} articles from a site on this computer: {corpus}")
    out = folder / "candidates.jsonl"
    aligned = align([corpus / "corpus.jsonl"], [corpus / "dictionary.tsv"], out)
    notice(
        f"2. Aligned them with {aligned.names} names into {aligned.candidates} candidates: {out}"
    )


def _label(folder: Path, sample: list[Instance], yours: list[Instance]) -> None:
    # The simulation can vote only on the pairs whose label it knows.
    known = {_pair(instance): instance for instance in sample + yours}
    candidates = [c for c in read_instances(folder / "candidates.jsonl") if _pair(c) in known]
    if not is_campaign(folder / "campaign"):
        settings = CampaignSettings(target=15)
        create_campaign(folder / "campaign", candidates, [YOU], settings=settings)
    with Campaign(folder / "campaign") as campaign:
        if campaign_progress(campaign).votes:
            return
        truths = {candidate.id: known[_pair(candidate)] for candidate in candidates}
        simulate(campaign, truths, {key for key, truth in truths.items() if truth in yours})
        status = campaign_progress(campaign)
    notice(
        f"3. {ANNOTATORS} simulated annotators voted on {len(candidates)} of them. "
        f"{status.accepted} are accepted, and {status.open} wait for your vote: {campaign.folder}"
    )


def _pair(instance: Instance) -> tuple[object, ...]:
    return instance.text, instance.group, *sorted((s.start, s.end) for s in instance.spans.values())


def _benchmark(folder: Path) -> None:
    from tinyrel.models.benchmark import run_benchmark

    out = folder / "benchmark"
    results = run_benchmark(
        folder / "dataset", out, replace=True, **_MODEL, shots=(5,), episodes=200
    )
    cells = ", ".join(f"{cell.group} {cell.accuracy:.0%}" for cell in results.cells)
    notice(f"5. Benchmarked a character n-gram model at 5 shots ({cells}): {out / 'report.html'}")


def _find_facts(folder: Path) -> None:
    from tinyrel.models.predict import predict_file

    predicted = folder / "predicted.jsonl"
    candidates = folder / "candidates.jsonl"
    predict_file(candidates, folder / "campaign", predicted, encoder=_MODEL["encoder"])
    facts = find_facts(predicted)
    write_facts(facts, folder / "facts.csv")
    write_facts(facts, folder / _FACTS_PAGE)
    notice(
        f"7. Predicted all {facts.predictions} candidates, the labelled ones included, and merged "
        f"them into {len(facts)} facts: {folder / 'facts.csv'}"
    )
    for fact in facts[:_FACTS_SHOWN]:
        notice(f"     {fact.confidence:.2f}  {fact.head}  {fact.relation}  {fact.tail}")
