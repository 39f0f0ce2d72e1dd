import json
import re

from tests.campaign.helpers import NEG, POS, candidates
from tinyrel.campaign.people import authenticate
from tinyrel.campaign.store import Campaign
from tinyrel.formats import read_instances, write_instances
from tinyrel.formats.label_studio import write as write_label_studio


def tokens(output):
    return dict(re.findall(r"^(.+)\thttp\S+key=(\w+)$", output, re.MULTILINE))


def test_from_candidates_to_a_published_dataset(tinyrel, tmp_path):
    write_instances(candidates(3), tmp_path / "c.jsonl")
    create = ("campaign", "create", "run", "--candidates", "c.jsonl", "--annotators", "a,b，c,d,e")
    assert list(tokens(tinyrel(*create).stdout)) == ["lead", *"abcde"]
    assert "already holds a campaign" in tinyrel(*create, fails=True).stderr

    ballots = {"c0": [POS] * 4 + [NEG], "c1": ["reject"] * 4 + [NEG]}
    rows = [f"{n},{key},{x}" for key in ballots for n, x in zip("abcde", ballots[key], strict=True)]
    (tmp_path / "votes.csv").write_text("\n".join(["annotator,id,label", *rows]))
    assert "10 added" in tinyrel("campaign", "import-votes", "run", "votes.csv").stdout
    status = json.loads(tinyrel("campaign", "status", "run", "--json").stdout)
    counts = [status[name] for name in ("accepted", "rejected", "unresolved", "open", "votes")]
    assert counts == [1, 1, 0, 1, 10]
    kappa = f"kappa {status['agreement']['kappa']:.3f}"
    assert kappa in tinyrel("campaign", "status", "run").stdout

    tinyrel("campaign", "export", "run", "out.csv")
    assert [(i.id, i.label) for i in read_instances(tmp_path / "out.csv")] == [("c0", POS)]
    tinyrel("publish", "run", "--out", "dataset")
    assert kappa in (tmp_path / "dataset/README.md").read_text("utf-8")
    tinyrel("campaign", "export-votes", "run", "run/campaign.sqlite", fails=True)


def test_people_settings_and_label_studio_votes(tinyrel, start, tmp_path):
    campaign = start()
    new = tokens(tinyrel("campaign", "link", "campaign", "lead", "--url", "https://x.test").stdout)
    assert authenticate(campaign, new["lead"]).lead
    assert "nobody" in tinyrel("campaign", "revoke", "campaign", "zed", fails=True).stderr
    assert "target=9" in tinyrel("campaign", "set", "campaign", "--target", 9).stdout

    write_label_studio(candidates(2, label=POS), path := tmp_path / "tasks.json")
    tasks = json.loads(path.read_text("utf-8"))
    del tasks[1]["data"]["id"]
    for task in tasks:
        task["annotations"] = [task["annotations"][0] | {"completed_by": n} for n in (1, 2, 3)]
    path.write_text(json.dumps(tasks))
    tinyrel("campaign", "import-votes", "campaign", path, "--add-annotators")
    tinyrel("campaign", "backup", "campaign", "copy")
    with Campaign(tmp_path / "copy") as copy:
        assert copy.rows("SELECT key FROM items WHERE state = 'accepted'") == [("c0",), ("c1",)]


def test_a_study_of_the_published_data_has_the_papers_columns(tinyrel, mirror):
    done = tinyrel("study", "create", "s", "--data", "tinyrel_cm", "--participants", "a,b,c")
    assert list(tokens(done.stdout)) == ["lead", *"abc"]
    report = json.loads(tinyrel("study", "report", "s", "--json").stdout)
    assert list(report["ways"]) == ["D-D", "D-S", "D-F", "D-U", "F-U", "S-F"]
    assert list(report["ways"].values()) == [5, 2, 6, 6, 2, 6]
