"""A pretrained encoder that is fine-tuned to read two sentences at once."""

from collections.abc import Sequence

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Encoder, Inputs, pad, token_mask
from tinyrel.models.encoders.hub import keep_layers, load_pretrained
from tinyrel.models.encoders.marking import Marker

_PAIRS_AT_ONCE = {"cpu": 16, "cuda": 512}


class PairEncoder(Encoder):
    settings = ("layers", "max_tokens", "fold_characters")

    def build(self, config: Config) -> None:
        assert config.encoder
        tokenizer, self.model = load_pretrained(config.encoder.name)
        if config.layers:
            keep_layers(self.model, config.layers)
        # The word table is most of a shallow model, and a few hundred episodes teach it nothing.
        self.model.get_input_embeddings().requires_grad_(False)
        self.marker = Marker(
            tokenizer, config.data, config.max_tokens, fold_characters=config.fold_characters
        )
        self.width = 2 * self.model.config.hidden_size

    def prepare(self, instances: Sequence[Instance]) -> Inputs:
        ids = [self.marker.mark(instance, cloze=False).ids for instance in instances]
        return {"ids": pad(ids), "lengths": torch.tensor([len(row) for row in ids])}

    def read_pairs(self, inputs: Inputs, first: Tensor, second: Tensor) -> Tensor:
        """[P, width] for P pairs of rows, each read as `CLS first SEP second SEP`."""
        ids, lengths = inputs["ids"], inputs["lengths"]
        totals = lengths[first] + lengths[second] - 1
        order = totals.argsort(stable=True)
        vectors = []
        for pairs in order.split(_PAIRS_AT_ONCE.get(ids.device.type, 64)):
            at = torch.arange(int(totals[pairs[-1]]), device=ids.device)
            boundary = lengths[first[pairs], None]
            segments = at >= boundary
            rows = torch.where(segments, second[pairs, None], first[pairs, None])
            columns = torch.where(segments, at - boundary + 1, at).clamp(max=ids.shape[1] - 1)
            batch = {"ids": ids[rows, columns], "lengths": totals[pairs], "segments": segments}
            vectors.append(self(batch))
        return torch.cat(vectors)[order.argsort()]

    def forward(self, inputs: Inputs) -> Tensor:
        """The CLS state, as in the paper, then the squared difference of the two halves' means.

        CLS says little in a model cut to a few layers, which stays at chance on a CPU's budget.
        """
        ids, second = inputs["ids"], inputs["segments"].bool()
        real = token_mask(inputs["lengths"], ids.shape[1])
        options = {"attention_mask": real}
        if getattr(self.model.config, "type_vocab_size", 1) > 1:
            options["token_type_ids"] = second.long()
        with torch.autocast("cuda", torch.bfloat16, enabled=ids.is_cuda):
            states = self.model(ids, **options).last_hidden_state.to(self.model.dtype)
        halves = torch.stack([real & ~second, real & second], 1).to(states.dtype)
        first_mean, second_mean = (halves @ states / halves.sum(2, keepdim=True)).unbind(1)
        return torch.cat([states[:, 0], (first_mean - second_mean).square()], 1)
