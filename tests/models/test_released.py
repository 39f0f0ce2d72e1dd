"""What the first release chose, measured and stored, as recorded in released/."""

import json
import zipfile
from pathlib import Path

import pytest
from safetensors.torch import load_file

from tests.models.helpers import CPU
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.models.benchmark import Results, run_benchmark
from tinyrel.models.classifier import Classifier
from tinyrel.models.model_folder import load_model, train_model
from tinyrel.models.parts import DataTraits
from tinyrel.models.presets import resolve

RELEASED = Path(__file__).parent / "released"


def lines(name):
    return [json.loads(line) for line in (RELEASED / name).read_bytes().splitlines()]


def test_every_preset_resolves_as_it_did_for_every_method_and_encoder():
    header, *pinned = lines("configs.jsonl")
    cases = [(case, line["config"]) for line in pinned for case in line["cases"]]
    assert len(cases) == 396
    for case, expected in cases:
        preset, method, encoder, language, kind = case.split()
        chosen = {key: v for key, v in (("method", method), ("encoder", encoder)) if v != "-"}
        arguments = preset, chosen, DataTraits(language == "chinese", kind == "events")
        if expected is None:
            with pytest.raises(TinyrelError):
                resolve(*arguments, {"train_shots": 10})
        else:
            settings = resolve(*arguments, {"train_shots": 10}).settings()
            expected = header["unless_stated"] | expected | chosen
            assert {name: settings[name] for name in expected} == expected, case


@pytest.mark.parametrize("pinned", lines("results.jsonl"), ids=lambda line: str(line["settings"]))
def test_a_seeded_benchmark_gives_what_it_did(pinned, toy):
    settings = {"steps": 6, "episodes": 10, "shots": [2], "groups": ["G0"], "device": "cpu"}
    results = run_benchmark(toy(events=pinned["events"]), **settings, **pinned["settings"])
    assert results.cells[0].draw == pinned["draw"]
    # Another processor may round differently.
    assert results.training[0].loss == pytest.approx(pinned["loss"], rel=0.01, abs=1e-4)
    assert results.cells[0].accuracy == pytest.approx(pinned["accuracy"], abs=0.011)


@pytest.fixture
def stored(tmp_path):
    zipfile.ZipFile(RELEASED / "stored.zip").extractall(tmp_path)
    return tmp_path


def test_a_model_of_format_1_sees_sentences_as_it_did(stored, toy):
    new = toy(classes=3, groups=0, seed=1)
    classifier = Classifier(new[:6], model=stored / "model")
    nearest = [(new.index(row), cosine) for q in new[6:8] for row, cosine in classifier.nearest(q)]
    # What version 0.1.0 gave.
    expected = [(0, 0.7465), (3, 0.6999), (4, -0.3145), (4, 0.7193), (1, 0.7153), (3, -0.3179)]
    assert nearest == [(row, pytest.approx(cosine, abs=1e-3)) for row, cosine in expected]
    scores = json.loads((stored / "scores.json").read_bytes())
    assert [p.label for p in classifier.predict(new[6:10])] == [max(s, key=s.get) for s in scores]


def test_results_of_format_1_open(stored):
    results = Results.read(stored / "run")
    assert [(cell.group, len(cell.by_episode)) for cell in results.cells] == [("G0", 3), ("G1", 3)]
    assert (results.format_version, results.training[0].skipped) == (1, False)


def test_a_model_of_format_1_goes_on_reading_capitals_as_unknown(stored, toy, uncapitalised_bert):
    folder = stored / "on-bert"
    train_model(toy(), folder, encoder=uncapitalised_bert, steps=1)
    encoder = load_model(folder, CPU)[0].encoder
    instance = Instance(text="THE cue1", head=Span(0, 3, "THE"), tail=Span(4, 8, "cue1"))

    def reads_unknown():
        marker = load_model(folder, CPU)[0].encoder.pretrained.marker
        return marker.unknown in marker.mark(instance).ids[:3]

    assert not reads_unknown()
    old = json.loads((stored / "model/config.json").read_bytes())
    old["recipe"]["encoder"] = uncapitalised_bert
    old["labels"] = load_file(folder / "model.safetensors")["encoder.classifiers"].shape[1] // 2
    old["fingerprint"] = encoder.pretrained_fingerprint(sampled=True)
    (folder / "config.json").write_text(json.dumps(old))
    assert reads_unknown()
