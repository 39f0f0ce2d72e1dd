import pytest
import torch

from tests.models.helpers import CPU, config
from tinyrel import TinyrelError
from tinyrel.models.encoders.frozen.pretrained import PretrainedViews
from tinyrel.models.encoders.frozen.reader import Reading
from tinyrel.models.encoders.hub import ENGLISH_LARGE_JUDGE
from tinyrel.models.encoders.marking import region_shares
from tinyrel.models.model_folder import load_model, train_model
from tinyrel.models.parts import DataTraits
from tinyrel.models.presets import resolve

ENGLISH = DataTraits(chinese=False, events=False)
EVENTS = DataTraits(chinese=False, events=True)


def test_the_noun_cloze_is_a_last_region_that_moves_no_other(toy, tiny_bert):
    def shares(noun_cloze):
        reading = Reading.of(tiny_bert, config(chinese=False, noun_cloze=noun_cloze))
        marker = PretrainedViews(reading).marker
        marked = marker.mark(toy()[0])
        return region_shares([marked], marker.regions, CPU)[0], marked.ids, marker.mask

    (plain, _, _), (longer, ids, mask) = shares(False), shares(True)
    assert torch.equal(longer[:-1, : plain.shape[1]], plain)
    [place] = longer[-1].nonzero()[:, 0].tolist()
    assert ids[place] == mask
    assert mask not in ids[place + 1 :]


@pytest.mark.parametrize(
    ("data", "settings", "second"),
    [
        (ENGLISH, {}, (ENGLISH_LARGE_JUDGE, 20)),
        (ENGLISH, {"second_encoder": "a/model"}, ("a/model", None)),
        (ENGLISH, {"encoder": "a/model"}, (None, None)),
        (DataTraits(chinese=True, events=False), {}, (None, None)),
        (EVENTS, {}, (None, None)),
    ],
)
def test_the_second_encoder_goes_with_the_english_one_for_relations(data, settings, second):
    best = resolve("best", settings, data)
    assert (best.second_encoder, best.second_layers) == second
    assert best.noun_cloze is not data.events


def test_a_model_folder_keeps_both_frozen_encoders(toy, tiny_bert, uncapitalised_bert, tmp_path):
    models = {"encoder": tiny_bert, "second_encoder": uncapitalised_bert, "second_layers": 1}
    train_model(toy(), tmp_path / "model", steps=2, noun_cloze=True, **models)
    model, stored, _ = load_model(tmp_path / "model", CPU)
    views = model.prepare(toy()[:2])
    assert not torch.equal(views["cloze 2 at 1"], views["second cloze 2 at 1"])
    assert "second cloze 2 at 2" not in views
    assert stored.weights == [tiny_bert, uncapitalised_bert]


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        (ENGLISH, {"second_layers": 2}, "second_layers has no effect without a second_encoder"),
        (ENGLISH, {"encoder": "ngrams", "second_encoder": "a/model"}, "no effect on ridge on"),
        (EVENTS, {"noun_cloze": True}, "noun_cloze has no effect on events"),
    ],
)
def test_idle_settings_are_refused(data, settings, cause):
    with pytest.raises(TinyrelError, match=cause):
        resolve("fast", settings, data)
