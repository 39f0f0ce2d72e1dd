import json
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from tests.campaign.helpers import FORBID, NEG, POS, candidates, decide, telling, vote
from tinyrel.campaign.candidates import add_candidates
from tinyrel.campaign.steering import Advice, follow
from tinyrel.models.adviser import Adviser, group_model, sparse_ridge
from tinyrel.models.adviser.sparse_ridge import SparseRidge, sparse_features
from tinyrel.schema import Group, Label, Schema


@pytest.fixture
def start(start):
    return partial(start, steer=True)


def first(instances, **counts):
    wanted = Counter(instance.label for instance in telling(**counts))
    by_label = {label: [i for i in instances if i.label == label] for label in wanted}
    return [instance for label, count in wanted.items() for instance in by_label[label][:count]]


def picked(instances, advice, chosen="model"):
    return Counter(instances[item - 1].label for item, how in advice.picks if how == chosen)


def test_picks_go_to_the_short_class_and_a_fifth_are_random(start):
    instances = telling(POS=300, NEG=50, REJECT=100)
    campaign, adviser = start(instances, target=45), Adviser()
    decide(campaign, first(instances, POS=45, NEG=4, REJECT=5))
    advice = adviser.advise(campaign)
    assert picked(instances, advice) == {NEG: 32}
    drawn = picked(instances, advice, "random")
    assert drawn.total() == 8 and drawn[POS] > drawn[NEG]
    assert len({pick.item for pick in advice.picks}) == 40
    follow(campaign, advice)
    assert adviser.advise(campaign).picks == []


def test_with_every_class_full_it_still_avoids_rejects(start):
    instances = telling(POS=60, REJECT=200)
    group = Group(name="D-F", head="disease", tail="food", labels=[Label(name=POS)])
    schema = Schema(types={"disease": "", "food": ""}, groups=[group])
    campaign = start(instances, schema=schema, target=1)
    decide(campaign, first(instances, POS=10, REJECT=10))
    assert picked(instances, Adviser().advise(campaign)) == {POS: 32}


def test_one_early_annotators_votes_are_enough_and_new_candidates_are_seen(start):
    instances = telling(POS=100, NEG=4, FORBID=60)
    campaign, adviser = start(instances[:108]), Adviser()
    assert adviser.advise(campaign) == Advice()
    for instance in first(instances, POS=55, NEG=4, FORBID=4):
        vote(campaign, "a", instance.id, instance.label)
    adviser.advise(campaign)
    add_candidates(campaign, instances[108:])
    assert picked(instances, adviser.advise(campaign)) == {FORBID: 32}


def test_a_group_with_no_votes_yet_still_gets_its_turn(start):
    instances = telling(POS=50, NEG=50)
    campaign = start(instances + candidates(30, "D-S", start=100))
    decide(campaign, first(instances, POS=10, NEG=10))
    picks = Adviser().advise(campaign).picks
    assert [chosen for item, chosen in picks if item > 100] == ["random"] * 20


def test_a_repeated_sentence_does_not_take_over(start):
    instances = telling(POS=100, NEG=60)
    copies = [replace(instances[100], id=f"copy{n}") for n in range(40)]
    campaign = start(instances + copies)
    decide(campaign, first(instances, POS=50, NEG=4))
    picks = Adviser().advise(campaign).picks
    assert [item for item, chosen in picks if item > 160 and chosen == "model"] == []


@pytest.mark.parametrize("most_examples", [30, 2000])
def test_a_mislabelled_item_is_doubted_with_steering_off_too(start, monkeypatch, most_examples):
    monkeypatch.setattr(group_model, "MOST_EXAMPLES", most_examples)
    instances = telling(POS=30, NEG=30)
    campaign = start(instances, steer=False)
    decide(campaign, [*instances[:50], replace(instances[50], label=POS)])
    advice = Adviser().advise(campaign)
    assert (advice.picks, advice.examples) == ([], min(51, most_examples))
    assert [doubt[:3] for doubt in advice.doubts] == [(51, POS, NEG)]


def test_held_out_probabilities_equal_those_of_a_fit_without_the_example(monkeypatch):
    monkeypatch.setattr(sparse_ridge, "_calibration", lambda *_: (1.0, np.zeros(2, np.float32)))
    features, targets = sparse_features(telling(POS=6, NEG=6)), np.eye(2).repeat(6, 0)
    whole = SparseRidge.fit(features, targets)
    rest = features[1:].toarray()
    duals = np.linalg.solve(rest @ rest.T + np.eye(11), targets[1:] - 0.5)
    odds = np.exp(features[:1] @ rest.T @ duals)[0]
    assert whole.held_out[0] == pytest.approx(odds / odds.sum(), abs=1e-5)


def test_the_commands_list_doubts_review_them_and_switch_steering(start, tinyrel):
    instances = telling(POS=15, NEG=15)
    campaign = start(instances)
    decide(campaign, [replace(instances[0], label=NEG), *instances[1:]])
    [doubt] = json.loads(tinyrel("campaign", "doubts", "campaign", "--json").stdout)
    assert (doubt["id"], doubt["label"], doubt["guess"]) == ("c0", NEG, POS)
    assert (
        "is not a label" in tinyrel("campaign", "review", "campaign", "c0", "x", fails=True).stderr
    )
    assert "confirmed" in tinyrel("campaign", "review", "campaign", "c0", NEG).stdout
    assert Adviser().advise(campaign).doubts == []
    tinyrel("campaign", "set", "campaign", "--no-steer", "--random-share", 0.5)
    assert (campaign.settings.steer, campaign.settings.random_share) == (False, 0.5)
