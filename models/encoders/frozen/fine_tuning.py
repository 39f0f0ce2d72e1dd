"""Fine-tuning of the `best` preset's upper layers, as a classifier of the training classes."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tinyrel.models.common.devices import fast_precision, repeatable
from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.common.training_set import TrainingSet
from tinyrel.models.encoders.frozen.tuned import TunedViews
from tinyrel.runtime.progress import notice, tracked

_EPOCHS = 2
_BATCH = 16
_LAYERS_RATE = 1e-4
_HEAD_RATE = 1e-3
_WARM_UP = 0.1
_SAMPLED_FOR_CENTRE = 64


def fine_tune(
    views: TunedViews, training: TrainingSet, seed: int, checkpoints: Checkpoints
) -> None:
    """A run that was stopped takes the layers that it had finished from `checkpoints`."""
    sentences = views.sentences(training.instances, keep=True)
    targets = torch.stack([torch.from_numpy(training.classes), torch.from_numpy(training.labels)])
    key = fingerprint((seed, targets.tolist(), views.lower.fingerprint), sentences)
    if stored := checkpoints.load(key):
        views.load_state_dict(stored)
        return
    notice(f"Fine-tuning on {len(sentences):,} instances")
    with repeatable(views.device) as generator:
        generator.manual_seed(seed)
        batches = _batches(sentences, torch.Generator().manual_seed(seed))
        _train(views, sentences, targets.to(views.device), batches)
    checkpoints.save(key, views.state_dict())


def _batches(sentences: list[Tensor], generator: torch.Generator) -> list[Tensor]:
    """Rows for each step: of roughly one length, to save padding, and different in each epoch."""
    lengths = torch.tensor([len(sentence) for sentence in sentences])
    batches = []
    for _ in range(_EPOCHS):
        blurred = lengths * (1 + 0.3 * torch.rand(len(lengths), generator=generator))
        epoch = blurred.argsort().split(_BATCH)
        batches += [epoch[n] for n in torch.randperm(len(epoch), generator=generator)]
    return batches


def _train(
    views: TunedViews, sentences: list[Tensor], targets: Tensor, batches: list[Tensor]
) -> None:
    """`targets` [2, n] are the merged classes and the labels. Their head is not kept."""
    centre = views.eval()(sentences[:: math.ceil(len(sentences) / _SAMPLED_FOR_CENTRE)]).mean(0)
    counts = (targets.amax(1) + 1).tolist()
    head = nn.Parameter(centre.new_zeros(len(centre), sum(counts)))
    views.train().requires_grad_(True)
    optimizer = torch.optim.AdamW(views.parameters(), lr=_LAYERS_RATE, fused=True)
    optimizer.add_param_group({"params": [head], "lr": _HEAD_RATE})
    steps = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * steps + 1), 1.1 * (1 - step / steps))
    )
    # Unlike float16, bfloat16 has the range to train without scaling the loss.
    is_mixed = fast_precision(views.device) == torch.bfloat16
    for rows in tracked("Fine-tuning", batches):
        with torch.autocast("cpu", torch.bfloat16, enabled=is_mixed):
            vectors = views([sentences[row] for row in rows])
        logits = (vectors - centre) / 2 @ head
        losses = map(cross_entropy, logits.split(counts, 1), targets[:, rows])
        torch.stack(list(losses)).sum().backward()
        nn.utils.clip_grad_norm_(views.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    views.requires_grad_(False)
