import pytest
import torch

from tests.models.helpers import CPU, config, needs_cuda
from tinyrel.errors import TinyrelError
from tinyrel.models.benchmark import run_benchmark
from tinyrel.models.classifier import Classifier
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.common.training_set import training_set
from tinyrel.models.encoders.frozen import fine_tuning
from tinyrel.models.encoders.frozen.tuned import TunedViews
from tinyrel.models.encoders.frozen.whitening import centre_within
from tinyrel.models.encoders.hub import load_pretrained
from tinyrel.models.encoders.marking import region_shares
from tinyrel.models.model_folder import load_model, train_model
from tinyrel.sources import Source

CONFIG = config(chinese=False, train_shots=5)


def vectors(views, instances):
    return torch.cat(list(views.views(instances, keep=True).values()), 1).float()


@pytest.fixture
def training(toy):
    return training_set([Source("toy", toy(size=40))], CONFIG)


def test_untuned_views_are_berts_own_states_when_no_token_is_far(toy, tiny_bert, monkeypatch):
    views = TunedViews(tiny_bert, CONFIG)
    monkeypatch.setattr(views.lower.marker, "clozes", [])
    marked = views.lower.marker.mark(toy()[0])
    found = views.views(toy()[:1], keep=False)["tuned between"][0]
    states = load_pretrained(tiny_bert)[1](torch.tensor([marked.ids])).last_hidden_state[0]
    assert torch.allclose(
        found.float(), region_shares([marked], ["between"], CPU)[0, 0] @ states, atol=0.05
    )


def test_padding_changes_no_sentence(toy, tiny_bert):
    views = TunedViews(tiny_bert, CONFIG).eval()
    sentences = views.sentences(toy()[:8], keep=False)
    assert len(set(map(len, sentences))) > 1
    alone = torch.cat([views([sentence]) for sentence in sentences])
    assert torch.allclose(views(sentences), alone, atol=1e-5)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_tuning_draws_classes_together_and_leaves_other_models_alone(training, tiny_bert, device):
    def share_within_classes(views):
        found = vectors(views, training.instances)
        within = centre_within(found, torch.from_numpy(training.classes))
        return within.square().sum() / (found - found.mean(0)).square().sum()

    views = TunedViews(tiny_bert, CONFIG).to(device)
    before = share_within_classes(views)
    fine_tuning.fine_tune(views, training, 0, Checkpoints())
    assert share_within_classes(views) < before
    assert share_within_classes(TunedViews(tiny_bert, CONFIG).to(device)) == before


def test_the_seed_fixes_the_layers_and_a_checkpoint_spares_the_work(
    training, tiny_bert, tmp_path, monkeypatch
):
    def tuned(seed, checkpoints=None):
        views = TunedViews(tiny_bert, CONFIG)
        fine_tuning.fine_tune(views, training, seed, Checkpoints(checkpoints))
        return vectors(views, training.instances[:5])

    first = tuned(0, tmp_path)
    assert torch.equal(tuned(0), first)
    assert not torch.equal(tuned(1, tmp_path), first)
    monkeypatch.delattr(fine_tuning, "_train")
    assert torch.equal(tuned(0, tmp_path), first)


@pytest.mark.parametrize("events", [False, True])
def test_best_benchmarks_relations_and_events(toy, save, tmp_path, tiny_bert, events):
    encoders = {"encoder": tiny_bert, "tuned_encoder": tiny_bert}
    data = save(toy(events=events))
    results = run_benchmark(data, tmp_path / "out", preset="best", steps=5, episodes=20, **encoders)
    assert "+ tuned tiny-bert" in results.config["system"]
    assert all(cell.accuracy > 0.8 for cell in results.cells)


def test_a_model_folder_keeps_its_tuned_layers(toy, save, tmp_path, tiny_bert):
    folder = tmp_path / "model"
    train_model(save(toy()), folder, preset="best", encoder="ngrams", tuned_encoder=tiny_bert)
    model, stored_config, _ = load_model(folder, CPU)
    new = toy(classes=12, groups=0, seed=1)
    untuned = TunedViews(tiny_bert, stored_config)
    assert not torch.equal(vectors(model.encoder.tuned, new), vectors(untuned, new))
    predictions = list(Classifier(new[:36], model=folder).predict(new[36:]))
    assert sum(p.label == p.query.label for p in predictions) > 0.8 * len(predictions)


@pytest.mark.parametrize(
    ("encoder", "cause"),
    [("cnn", "use another preset for proto"), (None, "proto cannot read a tuned_encoder")],
)
def test_best_refuses_other_methods(toy, save, encoder, cause):
    with pytest.raises(TinyrelError, match=cause):
        run_benchmark(save(toy()), preset="best", method="proto", encoder=encoder)
