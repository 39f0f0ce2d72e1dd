"""How a campaign chooses its items, and what its dataset says about that."""

import random
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace

import orjson
import pytest

from tests.campaign.helpers import NAMES, NEG, POS, candidate, candidates, hand, vote, vote_in_turn
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.migrations import campaign_2_selection
from tinyrel.campaign.people import find_person
from tinyrel.campaign.queue import deal
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.steering import Advice, Pick, follow
from tinyrel.campaign.vote_tables import import_votes
from tinyrel.campaign.votes import cast_vote
from tinyrel.errors import TinyrelError
from tinyrel.selection import selection_statement, selection_warning


def marked(*extras):
    return [replace(candidate(n, label=POS), extra=extra) for n, extra in enumerate(extras)]


def import_table(campaign, path, ballots):
    rows = [f"{n},{key},{x}" for key in ballots for n, x in zip(NAMES, ballots[key], strict=False)]
    path.write_text("\n".join(["annotator,id,label", *rows]))
    import_votes(campaign, path)


def test_screening_fills_a_rare_class_with_the_same_items_for_far_fewer_votes(start):
    truths = {f"c{n}": NEG if n % 20 == 0 else POS if n % 2 else "reject" for n in range(600)}

    def collect(folder, **settings):
        campaign, rare = start(candidates(600), folder=folder, target=15, **settings), Counter()
        with campaign.writing():
            while sum(votes >= 3 for votes in rare.values()) < 15:
                for person in (find_person(campaign, name) for name in "abc"):
                    item = deal(campaign, person)[0]
                    cast_vote(campaign, person, item.number, truths[item.candidate.id])
                    rare[item.candidate.id] += truths[item.candidate.id] == NEG
        dataset = export_dataset(campaign.folder)
        return campaign_status(campaign).votes, dataset, {k for k in rare if rare[k] >= 3}

    votes, dataset, rare = collect("default")
    votes_at_random, _, rare_at_random = collect("random", selection="random")
    assert rare == rare_at_random
    assert votes < 0.6 * votes_at_random
    assert {instance.extra["chosen_by"] for instance in dataset.instances} == {"screened"}
    assert "No model chose" in dataset.facts["Selection"]
    assert "class sizes do not reflect" in dataset.facts["Selection"]


def test_by_default_a_model_picks_nothing_and_what_is_put_aside_is_still_work(start):
    campaign = start(candidates(3))
    follow(campaign, Advice([Pick(1, "model")]))
    rejected, *rest = hand(campaign, "a")
    for key in (rejected, *rest):
        vote(campaign, "a", key, "reject" if key == rejected else POS)
    assert hand(campaign, "b") == [*rest, rejected]
    assert campaign.rows("SELECT DISTINCT chosen FROM items") == [("screened",)]


def test_steer_is_another_name_for_two_of_the_selections(start, tinyrel):
    assert CampaignSettings(steer=True).selection == "greedy"
    assert CampaignSettings(steer=True).changed(target=3).steer
    assert CampaignSettings().changed(steer=False).selection == "random"
    with pytest.raises(TinyrelError, match="only one of the two"):
        CampaignSettings().changed(steer=True, selection="screened")
    with pytest.raises(TinyrelError, match="valid boolean"):
        CampaignSettings().changed(steer="sometimes")
    campaign = start()
    assert "easier" in tinyrel("campaign", "set", "campaign", "--steer").stderr
    tinyrel("campaign", "set", "campaign", "--target", 7)
    assert campaign.settings.selection == "greedy"
    tinyrel("campaign", "set", "campaign", "--selection", "screened")
    assert campaign.settings == CampaignSettings(target=7, full_share=0)


@pytest.mark.parametrize(
    ("steer", "voted_on_a_pick", "selection"),
    [(True, True, "greedy"), (True, False, "screened"), (False, False, "random")],
)
def test_an_older_campaign_stays_greedy_only_once_picks_have_votes(
    start, steer, voted_on_a_pick, selection
):
    scored = [replace(c, extra={"score": 1 - n / 100}) for n, c in enumerate(candidates(100))]
    campaign = start(scored, steer=steer)
    campaign.rows("UPDATE items SET rank = id, place = id")
    follow(campaign, Advice([Pick(1, "model"), Pick(2, "model")]))
    vote(campaign, "a", "c0" if voted_on_a_pick else "c2", POS)
    campaign.rows(
        "UPDATE meta SET value = ? WHERE key = 'settings'", orjson.dumps({"steer": steer})
    )
    with closing(sqlite3.connect(campaign.file_in(campaign.folder))) as sql, sql:
        campaign_2_selection.convert(sql)
    assert campaign.settings.selection == selection
    assert campaign.value("SELECT chosen = 'model' FROM items WHERE id = 2") == voted_on_a_pick
    order = [int(key[1:]) for key in hand(campaign, "a", size=100)]
    assert 30 < sum(order[:30]) / 30 < 60
    assert min(order[-9:]) > 90


@pytest.mark.parametrize(
    ("earlier", "imported", "expected"),
    [
        ("model", True, "model"),
        ("model", False, "model"),
        ("random", True, "random"),
        ("random", False, "screened"),
        ("import", False, "import"),
        (None, True, "import"),
    ],
)
def test_an_earlier_campaigns_choice_is_not_hidden(start, tmp_path, earlier, imported, expected):
    campaign = start(marked({"chosen_by": earlier, "adjudicated": True}))
    if imported:
        import_table(campaign, tmp_path / "votes.csv", {"c0": [POS] * 3})
    else:
        vote_in_turn(campaign, *hand(campaign, "a"), POS, POS, POS)
    dataset = export_dataset(campaign.folder)
    assert dataset.instances[0].extra == {"chosen_by": expected}
    assert ("No model chose" in dataset.facts["Selection"]) == (expected in {"random", "screened"})


def test_the_statement_and_the_warning_hold_for_any_source():
    assert selection_statement(marked({}, {"chosen_by": "a colleague"})) is None
    mixed = marked({"chosen_by": "random"}, {}, {"chosen_by": ["<b>"], "adjudicated": "False"})
    statement = selection_statement(mixed)
    assert "For 2 of them, it is not known" in statement
    assert not any(words in statement for words in ("No model", "<b>", "adjudicated"))
    assert "1 of the 2" in selection_statement(marked({"adjudicated": "True"}, {}))
    assert selection_warning(mixed) is None
    assert selection_warning(marked({"chosen_by": "model"}, {})).startswith("1 of 2 instances")


def test_agreement_on_imported_votes_that_stopped_early_says_that_it_is_biased(start, tmp_path):
    rng = random.Random(0)
    whole = {
        f"c{n}": rng.choices([POS, NEG][:: 1 if n % 2 else -1], [4, 1], k=5) for n in range(80)
    }
    early = {key: votes[:3] if len(set(votes[:3])) == 1 else votes for key, votes in whole.items()}
    campaign = start(candidates(80), full_share=0.5)
    import_table(campaign, tmp_path / "early.csv", early)
    before = campaign_status(campaign)
    assert before.agreement_basis == "incomplete"
    assert "may be biased" in export_dataset(campaign.folder).facts["Agreement"]

    for name in "de":
        for key in hand(campaign, name, size=80):
            vote(campaign, name, key, whole[key][NAMES.index(name)])
    after = campaign_status(campaign)
    assert (after.agreement_basis, after.agreement.items) == ("share", 40)
    assert after.agreement.kappa < before.agreement.kappa
    assert "biased" not in export_dataset(campaign.folder).facts["Agreement"]

    import_table(campaign, tmp_path / "whole.csv", whole)
    assert campaign_status(campaign).agreement_basis == "all"
