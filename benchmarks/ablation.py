"""What each part of the `fast` preset adds, on one set of episodes.

python -m benchmarks.ablation SOURCE [--train SOURCE] [--ways N] [--episodes N]

The first row is a plain probe: ridge on n-grams and five pooled regions, each centred on the
support set and normalised. It is what a no-model `tinyrel predict` has to match.
"""

import argparse
from collections import defaultdict
from statistics import fmean

import numpy as np
import torch

from tinyrel.models.benchmark.evaluator import predict
from tinyrel.models.benchmark.plan import make_plan
from tinyrel.models.training.fitting import Job, build_model, fit_model

CPU = torch.device("cpu")
PROBE_VIEWS = ("ngrams", "layout", "all", "near", "between", "mention")


def accuracy(model, vectors, episodes):
    chosen = predict(model, model.for_testing({"vectors": vectors}), episodes)
    return (chosen == episodes.targets).mean()


def probe_accuracy(model, views, episodes):
    grams = torch.stack(
        [view.float() @ view.float().T for n, view in views.items() if n.startswith(PROBE_VIEWS)]
    )
    right = []
    drawn = zip(episodes.support, episodes.queries, episodes.targets, strict=True)
    for support, queries, targets in drawn:
        rows, count = np.concatenate([support.ravel(), queries.ravel()]), support.size
        gram = grams[:, rows[:, None], rows].double()
        means = gram[:, :count].mean(1, keepdim=True)
        gram = gram - means - means.mT + means[..., :count].mean(2, keepdim=True)
        scales = gram.diagonal(dim1=1, dim2=2).clamp(min=1e-6).rsqrt()
        kernel = (gram * scales[:, None] * scales[..., None]).mean(0)[None, :, :count].float()
        classes = torch.arange(len(support))
        weights, offsets = model.solve(kernel[:, :count], classes.repeat_interleave(len(support.T)))
        chosen = (kernel[:, count:] @ weights + offsets).argmax(-1)[0]
        right.append((chosen.numpy() == targets).mean())
    return fmean(right)


def variants(fold, config, untrained, views):
    """Each row's name, model and test vectors. A row has all the parts of those above it."""

    def vectors(model):
        return model.encode_all(views)["vectors"]

    ngram_width = sum(view.shape[1] for name, view in views.items() if " at " not in name)
    yield "N-grams", untrained, vectors(untrained)[:, :ngram_width]
    yield "+ frozen BERT (no model)", untrained, vectors(untrained)
    trained = fit_model(Job(fold.name, fold.training, config), CPU).model
    whole = vectors(trained)
    trained.encoder.log_weights.data.zero_()
    yield "+ whitening", untrained, vectors(trained)[:, : len(trained.encoder.classifiers)]
    yield "+ the two classifiers' scores", untrained, vectors(trained)
    yield "+ weights from episodes (`fast`)", trained, whole


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--train")
    parser.add_argument("--ways", type=int, nargs=1)
    parser.add_argument("--episodes", type=int)
    plan = make_plan(vars(parser.parse_args()) | {"protocol": "paper"})
    untrained = build_model(plan.config, CPU).requires_grad_(False)
    rows = defaultdict(lambda: defaultdict(list))
    for fold, cells in plan.folds:
        views = untrained.encoder.prepare(fold.test)
        for cell in cells:
            rows["Probe"][cell.support.shape[2]].append(probe_accuracy(untrained, views, cell))
        for name, model, vectors in variants(fold, plan.config, untrained, views):
            for cell in cells:
                rows[name][cell.support.shape[2]].append(accuracy(model, vectors, cell))
    for name, by_shots in rows.items():
        print(f"| {name} |", " / ".join(f"{100 * fmean(a):.1f}" for a in by_shots.values()), "|")


if __name__ == "__main__":
    main()
