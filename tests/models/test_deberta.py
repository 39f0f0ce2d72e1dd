import pytest
import torch
from transformers import DebertaV2Config, DebertaV2Model

from tinyrel.models.encoders.frozen.deberta import skip_unused_distances


@torch.no_grad()
@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize("buckets", [16, -1])
def test_skipping_unused_distances_changes_no_state(buckets):
    torch.manual_seed(0)
    config = DebertaV2Config(
        vocab_size=20,
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=32,
        relative_attention=True,
        position_buckets=buckets,
        pos_att_type=["p2c", "c2p"],
        initializer_range=0.5,
    )
    model = DebertaV2Model(config).eval()
    batches = [torch.randint(20, (2, length)) for length in (2, 30, 8, 9, 16, 17, 5)]
    expected = [model(ids).last_hidden_state for ids in batches]
    skip_unused_distances(model)
    torch.testing.assert_close([model(ids).last_hidden_state for ids in batches], expected)
    assert model.encoder.layer[0].attention.self.pos_ebd_size == 5
