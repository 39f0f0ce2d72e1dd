from collections import Counter
from dataclasses import replace

import torch

from tests.models.helpers import CPU, config
from tinyrel import run_benchmark
from tinyrel.models.common.training_set import training_set
from tinyrel.models.encoders.frozen.judge import shared_judge
from tinyrel.models.encoders.hub import load_entailment_model
from tinyrel.models.methods import claim_corrector
from tinyrel.models.methods.claim_corrector import ClaimCorrector, training_claims
from tinyrel.sources import Source


def stated(source, **settings):
    reading = config(method="ridge", statements=True, train_shots=1, train_queries=1, **settings)
    return training_set([source], reading)


def test_a_claim_is_true_under_the_statement_of_its_own_label_alone(sample):
    claims, truths = training_claims(stated(sample), seed=0)
    assert set(truths) == {True, False}
    for (instance, statement), truth in zip(claims, truths, strict=True):
        [group] = (group for group in sample.schema.groups if group.name == instance.group)
        labels = {label.statement_in("zh"): label for label in group.labels if label.statement}
        assert truth == (labels[statement].name == instance.label)
        assert labels[statement].relation != "none"


def test_a_large_training_set_gives_each_instance_one_true_claim_and_one_false(toy, monkeypatch):
    monkeypatch.setattr(claim_corrector, "_CLAIMS", 10)
    instances = toy()
    claims, truths = training_claims(stated(Source("toy", instances)), seed=0)
    counts = Counter((each.id, truth) for (each, _), truth in zip(claims, truths, strict=True))
    assert list(counts.values()) == [1] * 2 * len(instances)


def test_label_noise_moves_a_statement_with_its_label(toy):
    training = stated(Source("toy", toy()), label_noise=0.5)
    assert len(set(zip(training.classes, training.statements, strict=True))) == len(
        set(training.classes)
    )


def test_fitting_brings_the_guesses_closer_to_the_truth(sample, tiny_judge):
    training, corrector = stated(sample), ClaimCorrector()
    claims, truths = training_claims(training, seed=0)
    judged = shared_judge(tiny_judge).judge(claims, CPU, keep=True)

    def error():
        return (corrector.guesses(judged) - 0.45 * torch.tensor(truths)).var()

    before = error()
    torch.testing.assert_close(corrector.guesses(judged), 0.025 * judged.log_odds)
    corrector.fit(tiny_judge, training, 0, CPU)
    assert error() < before


def test_only_training_classes_correct_the_judge(toy, tiny_judge, monkeypatch):
    taught = []

    def recording(training, seed):
        claims, truths = training_claims(training, seed)
        taught.extend(claims)
        return claims, truths

    monkeypatch.setattr(claim_corrector, "training_claims", recording)
    settings = {"statements": True, "judge": tiny_judge, "encoder": "ngrams", "steps": 0}
    results = run_benchmark(toy(groups=0), **settings, ways=2, shots=1, episodes=2)
    [tested] = results.statements.values()
    assert taught
    assert not tested.keys() & {instance.label for instance, _ in taught}
    assert not set(tested.values()) & {statement for _, statement in taught}


def test_the_second_state_is_the_mean_of_the_statements_tokens(toy, tiny_judge):
    instance = toy()[0]
    tokenizer, model, _ = load_entailment_model(tiny_judge)
    tokens = tokenizer(instance.text, "cue1 cue2", return_tensors="pt")
    layers = model(**tokens, output_hidden_states=True).hidden_states
    expected = layers[round((len(layers) - 1) * 5 / 6)][0, -3:-1].mean(0)
    longer = replace(instance, text=instance.text + " cue3 cue3")
    claims = [(instance, "cue1 cue2"), (longer, "cue1")]
    found = shared_judge(tiny_judge).judge(claims, CPU, keep=False).states[0, 1]
    torch.testing.assert_close(found, expected, atol=0.05, rtol=0)
