import json
from dataclasses import replace

import pytest
import torch
from torch.nn.functional import normalize

from tests.models.helpers import CPU, model
from tinyrel import Instance, Span, TextMethod, TinyrelError, run_benchmark
from tinyrel.episodes import sample_episodes
from tinyrel.models.benchmark.evaluator import score_cells
from tinyrel.models.benchmark.plan import make_plan
from tinyrel.models.benchmark.summary import benchmark_tables, conditions
from tinyrel.models.encoders.frozen.judge import Judge, shared_judge
from tinyrel.models.encoders.hub import ENGLISH_LARGE_JUDGE, MULTILINGUAL_JUDGE
from tinyrel.models.methods import claims
from tinyrel.schema import restated
from tinyrel.sources import load_source
from tinyrel.sources.statements import statements_of, wikidata_statement

STATEMENTS = {f"L{n}": f"{{head}} cue{n} {{tail}}." for n in range(8)}


class CueReader(TextMethod):
    """Finds the word that a class's statement has between the mentions."""

    settings = ("statements",)
    answers_nota = True

    def score(self, support, queries, statements, nota=False):
        cues = [statement.split()[1] for statement in statements]
        rows = [[float(cue in query.text.split()) for cue in cues] for query in queries]
        return [[*row, 0.5] for row in rows] if nota else rows


@pytest.fixture
def schema(tmp_path):
    labels = (f'{{name = "{name}", statement = "{text}"}}' for name, text in STATEMENTS.items())
    group = f'name = "G"\nhead = "x"\ntail = "y"\nlabels = [{", ".join(labels)}]'
    (tmp_path / "schema.toml").write_text(f'types = {{x = "x", y = "y"}}\n[[groups]]\n{group}\n')
    return tmp_path / "schema.toml"


@pytest.mark.parametrize("nota", [0, 0.5])
def test_a_text_method_reads_a_schemas_statements_with_no_examples(toy, schema, tmp_path, nota):
    settings = {"method": CueReader, "statements": True, "schema": schema, "nota": nota}
    results = run_benchmark(toy(groups=0), tmp_path, **settings, ways=3, shots="0,1", episodes=5)
    assert [(cell.shots, cell.accuracy) for cell in results.cells] == [(0, 1), (1, 1)]
    assert results.config["system"] == "CueReader + statements"
    stored = json.loads((tmp_path / "results.json").read_bytes())["statements"]["G"]
    assert stored
    assert stored.items() <= STATEMENTS.items()
    assert all(text in (tmp_path / "report.html").read_text("utf-8") for text in stored.values())


def plain_scores(ridge, judge, vectors, instances, statements, support, query, nota):
    """One query, by the formulas in the manual, on features rather than kernels."""
    rows, shots = [*support.flatten().tolist(), query], support.shape[1]
    odds, views = torch.zeros(len(rows), len(statements)), []
    for number, statement in enumerate(statements):
        if statement is not None:
            found = judge.judge([(instances[row], statement) for row in rows], CPU, keep=True)
            odds[:, number] = found.log_odds
            states = found.states[:, 0].double()
            views.append(normalize(states - states[:-1].mean(0)))
    if not shots:
        return odds[-1]

    def spread(features):
        return features[:-1].var(0, correction=0).sum()

    features = vectors[rows].double()
    guesses = 0.025 * odds.double()
    for number, statement in enumerate(statements):
        if statement is not None:
            examples = [restated(statement, instances[row]) for row in support[number]]
            mean = ridge.encode_all(ridge.prepare(examples))["vectors"].double().mean(0)
            guesses[:, number] += features @ mean / spread(features)
    scale = (0.2 * spread(features) / len(views)).sqrt()
    features = torch.cat([features, scale * torch.cat(views, 1)], 1)
    residuals = (torch.eye(len(statements)).repeat_interleave(shots, 0) - guesses[:-1]).double()
    intercept = 0 if nota else residuals.mean(0)
    features = features if nota else features - features[:-1].mean(0)
    known = features[:-1]
    kernel = known @ known.T + ridge.log_penalty.exp() * spread(features) * torch.eye(len(known))
    fitted = features[-1] @ known.T @ torch.linalg.solve(kernel, residuals - intercept)
    return (ridge.log_scale.exp() * (guesses[-1] + intercept + fitted)).float()


@torch.no_grad()
@pytest.mark.parametrize(("shots", "nota", "gram"), [(0, 0, 99), (2, 0, 99), (2, 0.5, 0)])
def test_ridge_joins_the_judge_as_the_manual_says(toy, tiny_judge, monkeypatch, shots, nota, gram):
    monkeypatch.setattr(claims, "LARGEST_GRAM", gram)
    instances, statements = toy(classes=4, size=5, groups=0), STATEMENTS | {"L0": None}
    episodes = sample_episodes(instances, ways=3, shots=shots, queries=1, count=3, nota=nota)
    ridge = model(method="ridge", encoder="ngrams", statements=True, judge=tiny_judge)
    [scores] = score_cells(ridge, instances, [episodes], statements)
    known = shared_judge(tiny_judge), ridge.encode_all(ridge.prepare(instances))["vectors"]
    for found, classes, support, queries in zip(
        scores, episodes.classes, episodes.support, episodes.queries, strict=True
    ):
        own = [statements[episodes.labels[number]] for number in classes]
        expected = [plain_scores(ridge, *known, instances, own, support, q, nota) for q in queries]
        torch.testing.assert_close(found, torch.stack(expected), atol=0.02, rtol=0)


def test_a_restated_example_marks_its_mentions_whatever_they_hold():
    head, tail = Span(0, 6, "{tail}", "x"), Span(7, 8, "是")
    example = Instance(text="{tail} 是", head=head, tail=tail, label="L")
    found = restated("是 {tail}, {head} or {head}", example)
    assert (found.text, found.label) == ("是 是, {tail} or {tail}", None)
    assert (found.tail, found.head) == (Span(2, 3, "是"), Span(5, 11, "{tail}", "x"))


def test_only_the_claims_of_the_episodes_are_judged_and_each_once(
    toy, schema, tiny_judge, tmp_path, monkeypatch
):
    judged, judge = [], Judge.judge

    def counting(self, claims, *others, **options):
        judged.extend((instance.id, statement) for instance, statement in claims)
        return judge(self, claims, *others, **options)

    monkeypatch.setattr(Judge, "judge", counting)
    settings = {"statements": True, "schema": schema, "judge": tiny_judge, "encoder": "ngrams"}
    run_benchmark(toy(groups=0), tmp_path, **settings, ways=2, shots="0,1", episodes=2, steps=2)
    lines = map(json.loads, (tmp_path / "episodes.jsonl").read_bytes().splitlines())
    used = {
        (id, STATEMENTS[label])
        for line in lines
        for id in line["support"] + line["queries"]
        for label in line["classes"]
    }
    tested = {statement for _, statement in used}
    assert sorted(claim for claim in judged if claim[1] in tested) == sorted(used)


def test_with_no_examples_the_judge_answers_alone_and_no_paper_stands_beside_it(mirror, tiny_judge):
    settings = {"statements": True, "judge": tiny_judge, "groups": "D-S", "episodes": 2}
    results = run_benchmark("tinyrel_cm", **settings, shots=0)
    assert (results.config["encoder"], results.training[0].instances) == (None, 0)
    assert results.statements["D-S"]["DISEASE-NA-SYMPTOM"] is None
    results = run_benchmark("tinyrel_cm", **settings, shots=5, encoder="ngrams", steps=0)
    assert list(benchmark_tables(results)[0].rows) == ["ridge on ngrams + statements"]
    assert "cannot be compared" in conditions(results)


def test_the_judge_suits_the_language_and_the_preset(toy):
    def judge(source, **settings):
        return make_plan({"source": source, "statements": True, **settings}).config.judge

    assert judge("sample") == MULTILINGUAL_JUDGE
    assert judge(toy(), preset="best", shots=0) == ENGLISH_LARGE_JUDGE


def test_without_a_schema_a_statement_is_made_of_the_labels_name(toy):
    def statements(events, *names):
        pairs = zip(toy(events=events), names, strict=False)
        return statements_of([replace(i, label=name) for i, name in pairs], None, chinese=False)

    expected = {"works_for": "{head} works for {tail}.", "no_relation": None}
    assert statements(False, *expected) == expected
    assert "{trigger}" in statements(True, "Attack")["Attack"]


@pytest.mark.parametrize(
    ("name", "statement"),
    [
        ("composer", "The composer of {head} is {tail}."),
        ("business division", "The business division of {head} is {tail}."),
        ("owned by", "{head} is owned by {tail}."),
        ("subclass of", "{head} is subclass of {tail}."),
        ("located on street", "{head} is located on street {tail}."),
        ("has part", "{head} has part {tail}."),
        ("connects with", "{head} connects with {tail}."),
    ],
)
def test_one_rule_makes_a_statement_of_a_wikidata_name(name, statement):
    assert wikidata_statement(name) == statement


def test_fewrels_labels_are_read_by_their_names(mirror):
    found = statements_of(load_source("fewrel:val_nyt").instances, None, chinese=False)
    assert (len(found), found["P50"]) == (25, "The author of {head} is {tail}.")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"shots": 0}, "nothing to go by but --statements"),
        ({"statements": True, "method": "proto"}, "proto cannot read statements"),
        ({"judge": "any"}, "judge has no effect without --statements"),
    ],
)
def test_statements_that_cannot_be_read_are_refused(toy, settings, cause):
    with pytest.raises(TinyrelError, match=cause):
        make_plan({"source": toy(), **settings})
