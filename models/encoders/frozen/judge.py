"""The judge: an entailment model that tells whether a sentence says a statement."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tinyrel.instance import Instance
from tinyrel.models.common.devices import fast_precision, precision_name
from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.models.encoders.base import pad, token_mask
from tinyrel.models.encoders.frozen.deberta import skip_unused_distances
from tinyrel.models.encoders.frozen.feature_cache import Batches, through_cache
from tinyrel.models.encoders.frozen.reader import batches_by_length
from tinyrel.models.encoders.hub import load_entailment_model, weights_version
from tinyrel.models.encoders.tokens import excerpt
from tinyrel.runtime.progress import progress_bar
from tinyrel.schema import filled

Claim = tuple[Instance, str]
"""An instance, and a statement such as `{head} works for {tail}.`"""

_WORDS_READ = 80
_MOST_TOKENS = 256
_DEPTH_OF_THE_STATEMENT = 5 / 6


class Judgements(NamedTuple):
    log_odds: Tensor
    """[claims]: above 0 where the sentence more likely says the statement than not."""
    states: Tensor
    """[claims, 2, width]: the last state at the first token, which the verdict is read from, and
    the mean state of the statement's tokens a little lower down."""


class Judge:
    def __init__(self, name: str) -> None:
        self.tokenizer, self.model, self._entailment = load_entailment_model(name)
        skip_unused_distances(self.model)
        self.width: int = self.model.config.hidden_size
        self.fingerprint = fingerprint(("judge", _DEPTH_OF_THE_STATEMENT), self.model.parameters())

    def judge(self, claims: Sequence[Claim], device: torch.device, *, keep: bool) -> Judgements:
        """Claims that read the same are judged once. `keep` uses the cache on disk."""
        texts = [
            (excerpt(each, _WORDS_READ), filled(statement, each)) for each, statement in claims
        ]
        rows = {pair: row for row, pair in enumerate(dict.fromkeys(texts))}
        distinct = dict(enumerate(rows))
        if keep:
            cache = f"{self.fingerprint}-{precision_name(device)}"
            batches = through_cache(cache, distinct, lambda some: self._encoded(some, device))
        else:
            batches = self._encoded(distinct, device)
        found = torch.empty(len(rows), 1 + 2 * self.width, device=device)
        for some, summaries in batches:
            assert isinstance(summaries, Tensor)
            found[some] = summaries.to(found)
        found = found[[rows[pair] for pair in texts]]
        return Judgements(found[:, 0], found[:, 1:].unflatten(1, (2, self.width)))

    def _encoded(self, pairs: Mapping[int, tuple[str, str]], device: torch.device) -> Batches:
        if not pairs:
            return
        self.model.to(device, fast_precision(device))
        sentences, statements = zip(*pairs.values(), strict=True)
        tokens = self.tokenizer(sentences, statements, truncation=True, max_length=_MOST_TOKENS)
        rows = list(pairs)
        lengths = dict(enumerate(map(len, tokens["input_ids"])))
        with progress_bar("Judging", sum(lengths.values())) as advance:
            for batch in batches_by_length(lengths, device):
                inputs = {name: [column[n] for n in batch] for name, column in tokens.items()}
                is_statement = pad([[part == 1 for part in tokens.sequence_ids(n)] for n in batch])
                yield [rows[n] for n in batch], self._encode(inputs, is_statement, device)
                advance(sum(lengths[n] for n in batch))

    @torch.no_grad()
    def _encode(
        self, inputs: dict[str, list[list[int]]], is_statement: Tensor, device: torch.device
    ) -> Tensor:
        ids = pad(inputs["input_ids"], self.tokenizer.pad_token_id or 0)
        lengths = torch.tensor([len(each) for each in inputs["input_ids"]])
        tensors = {name: pad(column) for name, column in inputs.items()}
        tensors |= {"input_ids": ids, "attention_mask": token_mask(lengths, ids.shape[1]).long()}
        output = self.model(
            **{name: tensor.to(device) for name, tensor in tensors.items()},
            output_hidden_states=True,
        )
        logits = output.logits.float()
        is_other = torch.arange(logits.shape[1], device=device) != self._entailment
        log_odds = logits[:, self._entailment] - logits[:, is_other].logsumexp(1)
        # A model with a decoder, such as BART, sums a text up at its last token.
        if self.model.config.is_encoder_decoder:
            layers = output.decoder_hidden_states
            summary = layers[-1][torch.arange(len(ids)), lengths - 1]
        else:
            layers = output.hidden_states
            summary = layers[-1][:, 0]
        lower = layers[round((len(layers) - 1) * _DEPTH_OF_THE_STATEMENT)].float()
        shares = normalize(is_statement.to(lower), p=1)  # [B, T]
        statement = (shares[:, None] @ lower)[:, 0]
        return torch.cat([log_odds[:, None], summary.float(), statement], 1).half()


def shared_judge(name: str) -> Judge:
    """One copy of the weights serves every classifier and every fold."""
    return _loaded(name, weights_version(name))


@lru_cache(maxsize=2)
def _loaded(name: str, _version: str) -> Judge:
    return Judge(name)
