"""Events from `align` to `predict`, on MAVEN's sentences, with five simulated annotators.

The sentences are split at random. One part gives the word list, one is labelled by the campaign,
and one is held out for prediction. Aligning, publishing and the models run as a user's commands.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.campaign import noisy_label
from benchmarks.process import run_python
from testkit.prose import data_parser
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.consensus import Spans, spans_of
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.people import add_person
from tinyrel.campaign.queue import deal
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import cast_vote
from tinyrel.evaluation import evaluate
from tinyrel.formats import read_instances
from tinyrel.instance import Instance
from tinyrel.schema import load_schema
from tinyrel.sources import load_source

TYPES = 15
WORDS_A_TYPE = 12
ANNOTATORS = 5
VOTES = 8000
FORGETS_TO_MEND = 0.1

Sentences = dict[str, list[Instance]]
"""MAVEN's events, by their sentence."""


def split(events: Sequence[Instance]) -> tuple[Sentences, Sentences, Sentences]:
    """A quarter of the sentences for the word list, half to label, and a quarter to predict."""
    by_text = defaultdict(list)
    for event in events:
        by_text[event.text].append(event)
    rows = sorted(by_text.items())
    random.Random(0).shuffle(rows)
    quarter = len(rows) // 4
    return dict(rows[:quarter]), dict(rows[quarter:-quarter]), dict(rows[-quarter:])


def word_list(sentences: Sentences) -> list[str]:
    """Each type's commonest first words. So "took" is listed, and "took place" needs mending."""
    counts = defaultdict(Counter)
    for events in sentences.values():
        for event in events:
            counts[event.label][event.trigger.text.split()[0].lower()] += 1
    return sorted({word for c in counts.values() for word, _ in c.most_common(WORDS_A_TYPE)})


def truth(candidate: Instance, sentences: Sentences) -> tuple[str, Spans]:
    """The type and trigger of MAVEN's event that overlaps the candidate, or else NA."""
    for event in sentences.get(candidate.text, []):
        if (
            event.trigger.start < candidate.trigger.end
            and candidate.trigger.start < event.trigger.end
        ):
            return event.label, spans_of(event)
    return "NA", spans_of(candidate)


def vote(folder: Path, sentences: Sentences) -> None:
    rng = random.Random(0)
    with Campaign(folder) as campaign, campaign.writing():
        team = [add_person(campaign, f"simulated-{n}", simulated=True) for n in range(ANNOTATORS)]
        for _ in range(VOTES):
            person = rng.choice(team)
            for item in deal(campaign, person)[:1]:
                label, spans = truth(item.candidate, sentences)
                label = noisy_label(label, item.group, rng)
                mended = None if rng.random() < FORGETS_TO_MEND else spans
                cast_vote(campaign, person, item.number, label, spans=mended)


def print_candidates(path: Path, sentences: Sentences) -> None:
    candidates = list(read_instances(path))
    truths = [(candidate, *truth(candidate, sentences)) for candidate in candidates]
    found = {(c.text, spans["trigger"]) for c, label, spans in truths if label != "NA"}
    events = {(text, spans_of(e)["trigger"]) for text, own in sentences.items() for e in own}
    other = sum(label == "NA" for _, label, _ in truths)
    print(
        f"align: {len(candidates):,} candidates in {len(sentences):,} sentences overlap "
        f"{len(found) / len(events):.1%} of {len(events):,} events; "
        f"{other / len(candidates):.1%} are none of them"
    )


def print_campaign(folder: Path, sentences: Sentences) -> None:
    with Campaign(folder) as campaign:
        status = campaign_status(campaign)
        accepted = export_dataset(folder).instances
        candidates = [campaign.item(campaign.number_of(one.id)).candidate for one in accepted]
    pairs = list(zip(accepted, candidates, strict=True))
    right = sum((one.label, spans_of(one)) == truth(given, sentences) for one, given in pairs)
    mended = sum(one.trigger != given.trigger for one, given in pairs)
    print(
        f"campaign: {status.votes:,} votes accept {len(accepted):,}, of which "
        f"{sum(one.label == 'NA' for one in accepted):,} are NA and {mended:,} were mended; "
        f"{right:,} have MAVEN's type and trigger; kappa {status.agreement.kappa:.2f}"
    )


def run(folder: Path, maven: Path) -> None:
    def tinyrel(command: str) -> None:
        run_python(folder, "-m", "tinyrel", *command.split())

    events = load_source(maven).instances
    types = [name for name, _ in Counter(event.label for event in events).most_common(TYPES)]
    listed, labelled, held_out = split([event for event in events if event.label in types])
    (folder / "schema.toml").write_text("".join(f'[[events]]\nname = "{n}"\n' for n in types))
    words = word_list(listed)
    (folder / "words.txt").write_text("\n".join(words), "utf-8")
    print(f"{len(types)} types, and {len(words)} words from {len(listed):,} other sentences")
    for name, sentences in (("labelled", labelled), ("held-out", held_out)):
        lines = (json.dumps({"text": text}) for text in sentences)
        (folder / f"{name}.jsonl").write_text("\n".join(lines), "utf-8")
        tinyrel(
            f"align {name}.jsonl --dict words.txt --schema schema.toml --out {name}-found.jsonl"
        )
        print_candidates(folder / f"{name}-found.jsonl", sentences)

    # The simulated people join afterwards, so that the dataset card calls them simulated.
    create_campaign(
        folder / "team",
        folder / "labelled-found.jsonl",
        [],
        schema=load_schema(folder / "schema.toml"),
    )
    vote(folder / "team", labelled)
    print_campaign(folder / "team", labelled)
    tinyrel("publish team --out dataset")

    for weight in (0, 1):
        tinyrel(
            f"benchmark dataset --method proto --encoder cnn --loloss {weight} --steps 200 "
            f"--ways 5 --shots 5 --episodes 500 --out loloss-{weight}"
        )
        [cell] = json.loads((folder / f"loloss-{weight}" / "results.json").read_bytes())["cells"]
        print(f"benchmark, --loloss {weight}: {cell['accuracy']:.1%} ± {cell['ci95']:.1%}")

    tinyrel("predict held-out-found.jsonl --support team --encoder ngrams --out predicted.jsonl")
    gold = [event for own in held_out.values() for event in own]
    scores = evaluate(folder / "predicted.jsonl", gold)
    print(
        f"predict: precision {scores.precision:.1%}, recall {scores.recall:.1%}, F1 {scores.f1:.1%}"
    )


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--out", type=Path, help="a new folder in which to keep every step's files")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = arguments.out or Path(scratch)
        folder.mkdir(exist_ok=True)
        run(folder, arguments.data / "events" / "maven_subset.json")


if __name__ == "__main__":
    main()
