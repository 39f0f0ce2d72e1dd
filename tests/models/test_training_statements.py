from dataclasses import replace
from pathlib import Path

import pytest
import torch

from tests.models.helpers import CPU
from tinyrel import Schema, run_benchmark
from tinyrel.models.benchmark.plan import make_plan
from tinyrel.models.common.recurring import recurring_statements
from tinyrel.models.encoders.frozen.judge import Judge
from tinyrel.models.encoders.frozen.judged import JudgedViews
from tinyrel.models.encoders.hub import ENGLISH_JUDGE
from tinyrel.models.model_folder import load_model, train_model
from tinyrel.models.parts import DataTraits
from tinyrel.models.presets import resolve
from tinyrel.sources import Source


@pytest.fixture
def best(tiny_bert, tiny_judge):
    models = {"encoder": "ngrams", "tuned_encoder": tiny_bert, "training_judge": tiny_judge}
    return {"preset": "best", "steps": 2, **models}


def only(source, *groups):
    return replace(source, instances=[i for i in source.instances if i.group in groups])


def test_a_shared_relation_is_stated_as_in_its_largest_group(sample):
    both = only(sample, "D-D", "D-F")

    def stated_with_more_of(group):
        instances = both.instances + only(sample, group).instances * 5
        return recurring_statements([replace(both, instances=instances)], chinese=False)

    assert stated_with_more_of("D-D") == ("{head} causes {tail}.",)
    assert stated_with_more_of("D-F") == ("Eating {tail} causes {head}.",)


def test_na_and_relations_of_one_group_are_not_stated(sample, toy):
    assert recurring_statements([only(sample, "D-S", "F-U", "D-F")], chinese=True) == ()
    assert recurring_statements([Source("toy", toy())], chinese=False) == ()


def test_two_labels_of_one_group_do_not_make_a_relation_shared(sample):
    content = sample.schema.model_dump()
    for group in content["groups"]:
        for label in group["labels"]:
            label["relation"] = group["name"]
    source = replace(sample, schema=Schema.model_validate(content))
    assert recurring_statements([source], chinese=True) == ()


def test_a_judge_with_nothing_to_read_is_not_looked_for(toy, best):
    plan = make_plan({"source": toy(), **best, "training_judge": "no/such-model"})
    assert "no/such-model" not in plan.config.weights


def test_each_statement_gives_the_judges_two_states_as_views(toy, tiny_judge):
    statements, instances = ["{head} cue1 {tail}.", "{tail} cue2 {head}."], toy()[:3]
    judged = JudgedViews(tiny_judge, statements)
    views = judged.views(instances, CPU, keep=False)
    for number, statement in enumerate(statements):
        alone = judged.judge.judge([(each, statement) for each in instances], CPU, keep=False)
        found = torch.stack([views[f"verdict {number}"], views[f"statement {number}"]], 1)
        torch.testing.assert_close(found.float(), alone.states, atol=0.01, rtol=0)


def test_best_judges_training_statements_alone(best, monkeypatch):
    read, judge = set(), Judge.judge

    def recording(self, claims, *others, **options):
        read.update(statement for _, statement in claims)
        return judge(self, claims, *others, **options)

    monkeypatch.setattr(Judge, "judge", recording)
    results = run_benchmark("sample", groups="F-U", episodes=2, **best)
    assert list(read) == results.training[0].statements == ["吃{tail}会引起{head}。"]
    tuned = Path(best["tuned_encoder"]).name
    system = f"ridge on ngrams + judged training relations + tuned {tuned}"
    assert results.config["system"] == system


def test_best_judges_nothing_where_only_the_test_shares_a_relation(best):
    results = run_benchmark("sample", groups="D-F", episodes=2, **best)
    assert results.training[0].statements == []
    assert results.config["system"].startswith("ridge on ngrams + tuned")


def test_a_model_folder_keeps_its_statements(best, tmp_path):
    training = train_model("sample", tmp_path / "model", **best)
    model, _, _ = load_model(tmp_path / "model", CPU)
    assert list(model.encoder.judged.statements) == training.statements != []
    assert model.encoder.tuned is not None


def test_naming_the_bert_to_tune_leaves_the_judge_out():
    def judge(**settings):
        return resolve("best", settings, DataTraits(chinese=False, events=False)).training_judge

    assert (judge(), judge(tuned_encoder="a/model")) == (ENGLISH_JUDGE, None)
