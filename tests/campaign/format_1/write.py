"""Writes the files of this folder, from made-up data. Run it with version afe6630 on PYTHONPATH.

The dumps are what that version stored. `expected.json` is what it then said about them.
"""

import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tinyrel.campaign.adjudication import review, settle
from tinyrel.campaign.candidates import add_candidates, create_campaign
from tinyrel.campaign.desk import Envelope, sync
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.people import find_person, revoke
from tinyrel.campaign.status import campaign_progress
from tinyrel.campaign.steering import Advice, Doubt, Pick, follow
from tinyrel.campaign.store import Campaign, CampaignSettings
from tinyrel.campaign.study import Study, create_study
from tinyrel.campaign.vote_tables import export_votes, import_votes
from tinyrel.campaign.votes import cast_vote, retract
from tinyrel.instance import Instance, Span

HERE = Path(__file__).parent
POS, NEG, FORBID, NA = (f"DISEASE-{name}-FOOD" for name in ("POS", "NEG", "NO", "NA"))


def pair(number, label=None, group="D-F"):
    text = f"贫血的人可以多吃菠菜，第{number}句。"
    head, tail = Span(0, 2, "贫血"), Span(8, 10, "菠菜")
    return Instance(id=f"c{number}", text=text, head=head, tail=tail, group=group, label=label)


def dump(store):
    lines = [*store.sql.iterdump(), "PRAGMA user_version = 1;", "PRAGMA journal_mode = WAL;\n"]
    (HERE / f"{store.KIND}.sql").write_text("\n".join(lines), "utf-8")


def write_campaign(folder):
    pairs = [*map(pair, range(1, 12)), pair(12, group="D-D")]
    tokens = create_campaign(folder, pairs, "abcde", settings=CampaignSettings(full_share=0.2))
    with Campaign(folder) as campaign:
        people = {name: find_person(campaign, name) for name in tokens}

        def vote(number, *labels, **details):
            for name, label in zip("abcde", labels, strict=False):
                cast_vote(campaign, people[name], number, label, **details)

        add_candidates(campaign, [pair(13, POS)], gold=True)
        follow(campaign, Advice([Pick(1, "model"), Pick(2, "random"), Pick(11, "model")]))
        vote(1, POS, POS, POS, seconds=2.5)
        vote(2, NEG, NEG, NEG)
        vote(3, "reject", "reject", "reject", note="广告")
        vote(4, POS, NEG, FORBID, NA)
        settle(campaign, people["lead"], 4, FORBID)
        vote(5, POS, POS, POS)
        review(campaign, people["lead"], 5, NEG)
        review(campaign, people["lead"], 2, NEG)
        vote(6, None, note="看不懂; 'why?'")
        vote(7, POS, NEG)
        retract(campaign, people["b"], 7)
        vote(12, *["DISEASE-CAUSE-DISEASE"] * 3, offsets=(8, 10, 0, 4))
        vote(13, POS, NEG)
        (table := folder / "in.csv").write_text(f"annotator,id,label\nd,c8,{NA}\n")
        import_votes(campaign, table)
        follow(campaign, Advice([], [Doubt(1, POS, NEG, 0.9)], 4))
        events = [Envelope(id="hello", kind="briefed")]
        sync(campaign, people["a"], [*events, Envelope(id="sent", kind="vote", item=9, label=NA)])
        revoke(campaign, "e")
        dump(campaign)
        export_votes(campaign, HERE / "votes.csv")
        progress = asdict(campaign_progress(campaign))
    counts = ("accepted", "rejected", "unresolved", "open", "adjudicated", "votes", "gold")
    return {
        "tokens": tokens,
        "counts": {name: progress[name] for name in counts},
        "dataset": [instance.to_dict() for instance in export_dataset(folder, True).instances],
    }


def write_study(folder):
    data = [pair(number, (POS, NEG)[number % 2]) for number in range(16)]
    tokens = create_study(folder, data, "ab", shots=1, episodes=2)
    with Study(folder) as study:
        for question in range(1, study.size()[1] + 1):
            study.answer(find_person(study, "a"), question, question % 2, 3.0)
        event = Envelope(id="sent", kind="vote", item=1, label="1")
        sync(study, find_person(study, "b"), [event])
        study.record_model("first", [np.zeros_like(g.episodes.queries) for g in study.groups])
        dump(study)
    return {"tokens": tokens}


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        expected = {
            "campaign": write_campaign(Path(scratch, "diet")),
            "study": write_study(Path(scratch, "people")),
        }
    text = json.dumps(expected, ensure_ascii=False)
    (HERE / "expected.json").write_text(text + "\n", "utf-8")
