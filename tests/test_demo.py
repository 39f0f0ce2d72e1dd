import json
import re

from tinyrel.campaign.people import authenticate
from tinyrel.campaign.queue import deal
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import cast_vote
from tinyrel.io.tables import read_table


def test_the_demo_runs_the_whole_loop_and_a_rerun_keeps_your_votes(tinyrel, tmp_path):
    folder = tmp_path / "tinyrel-demo"
    token = re.search(r"key=(\w+)", tinyrel("demo", "--no-serve").stdout)[1]
    assert "4 of the annotators are simulated" in (folder / "dataset/README.md").read_text("utf-8")
    assert len(json.loads((folder / "benchmark/results.json").read_bytes())["cells"]) == 4
    report = json.loads(tinyrel("study", "report", folder / "study", "--json").stdout)
    assert report["models"][0]["answers"] == report["questions"] > 0
    facts = [row for _, row in read_table(folder / "facts.csv", ["head", "tail", "address"])]
    assert len(facts) > 100 and facts[0]["address"].startswith("http://127.0.0.1:")
    assert facts[0]["head"] in (folder / "facts.html").read_text("utf-8")

    with Campaign(folder / "campaign") as campaign:
        before, you = campaign_status(campaign), authenticate(campaign, token)
        assert 24 <= before.open <= 48 and before.unresolved
        while hand := deal(campaign, you):
            cast_vote(campaign, you, hand[0].number, hand[0].group.labels[0].name)
        after = campaign_status(campaign)
        assert after.open == 0 and after.accepted > before.accepted
        tinyrel("demo", "--no-serve")
        assert campaign_status(campaign) == after


def test_the_demo_leaves_other_folders_alone(tinyrel, tmp_path):
    (tmp_path / "corpus").mkdir()
    assert "is not empty" in tinyrel("demo", ".", "--no-serve", fails=True).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]
