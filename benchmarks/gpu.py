"""Checks and times tinyrel on a CUDA device, with made-up data and no download.

python -m benchmarks.gpu [check] [stack] [methods] [predict] [--device cpu]

Sentences have the lengths of TinyRel-CM's, and pretrained encoders have random weights, so these
are times and not accuracies.
"""

import argparse
import random
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from testkit import plain_loop
from testkit.made_up import made_up, made_up_chinese, save_bert
from tinyrel.io.writing import write_json_lines
from tinyrel.models.common.devices import choose_device, fast_precision
from tinyrel.models.encoders.base import moved
from tinyrel.models.encoders.hub import load_pretrained
from tinyrel.models.parts import DataTraits
from tinyrel.models.predict import predict_file
from tinyrel.models.presets import resolve
from tinyrel.models.training.fitting import Job, build_model
from tinyrel.models.training.trainer import Trainee, Trainer
from tinyrel.sources import Source

STACKABLE = ("proto", "matching", "relation", "proto-att", "hatt", "snail", "gnn")
WARM_UP = 6
SECONDS_TO_TIME = 2.0


def trainees(runs, device, data, **settings):
    """Models under the paper preset, with MICK's support classifier and enrichment."""
    sources = [Source("made up", data), Source("other", data[::2])]
    made, inputs = [], None
    for seed in range(runs):
        chosen = {"vectors": "random", "seed": seed, **settings}
        job = Job(f"run {seed}", sources, resolve("paper", chosen, DataTraits(False, False)))
        model = build_model(job.config, device)
        inputs = inputs or moved(model.encoder.prepare(job.training.instances), device)
        made.append(Trainee(job.name, model, inputs, job.tasks))
    return made


def seconds_a_step(steps, device):
    """The time for each item of an iterator, once it has warmed up."""

    def now():
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return time.perf_counter()

    list(islice(steps, WARM_UP))
    started, count = now(), 0
    while time.perf_counter() - started < SECONDS_TO_TIME:
        next(steps)
        count += 1
    seconds = (now() - started) / count
    steps.close()
    return seconds


def plain_steps(trainee):
    model, config = trainee.model, trainee.tasks.config
    ways, width = model.support_classifier_shape(config.train_ways)
    classifier = torch.nn.Linear(width, ways).to(model.device)
    fast = torch.optim.SGD(classifier.parameters(), config.fast_learning_rate)
    slow = torch.optim.SGD(model.parameters(), config.learning_rate)
    for step in range(config.steps):
        rows = torch.from_numpy(trainee.tasks.draw(step).rows).to(model.device)
        arguments = rows, config.train_shots, classifier, fast, slow
        yield plain_loop.training_step(model, trainee.inputs, *arguments)


def check(device):
    """Each method's losses in a stack on the device, against the same runs alone on the CPU."""
    data, cpu = made_up(size=20), torch.device("cpu")
    for method in STACKABLE:
        settings = {"method": method, "steps": 16, "train_shots": 3, "learning_rate": 0.003}

        def losses(runs, stacked):
            trainer = Trainer(runs, stacked=stacked)
            list(trainer.train())
            return trainer.losses

        alone = torch.cat([losses([run], False) for run in trainees(2, cpu, data, **settings)])
        first, second = (losses(trainees(2, device, data, **settings), True) for _ in range(2))
        error = (first - alone).norm() / alone.norm()
        repeats = torch.equal(first, second)
        print(f"{method}: relative error {error:.1e}; repeats exactly: {repeats}", flush=True)
        assert error < 0.02 and repeats


def compare_speeds(device, name, sizes, **settings):
    data = made_up_chinese(classes=10, size=50)
    [alone] = trainees(1, device, data, **settings)
    plain = seconds_a_step(plain_steps(alone), device) if "encoder" not in settings else None
    single = seconds_a_step(Trainer(trainees(1, device, data, **settings)).train(), device)
    loop = f"{1e6 * plain:,.0f}" if plain else "-"
    print(f"{name}, µs a step: plain loop {loop}, not stacked {1e6 * single:,.0f}", flush=True)
    for runs in sizes:
        trainer = Trainer(trainees(runs, device, data, **settings), stacked=True)
        each = seconds_a_step(trainer.train(), device) / runs
        ratio = f", {plain / each:.0f} times the plain loop" if plain else ""
        print(f"  {runs} at once: {1e6 * each:,.0f} for each run{ratio}", flush=True)


def stack(device):
    compare_speeds(device, "proto", (1, 6, 24, 72))


def methods(device):
    for method in STACKABLE[1:]:
        compare_speeds(device, method, [24], method=method)
    compare_speeds(device, "proto on transformer", [24], encoder="transformer")


def predict(device):
    """`predict` from file to file, against a loop that only encodes the unmarked sentences."""
    count, shape = (30_000, {"layers": 12, "width": 768}) if device.type == "cuda" else (8000, {})
    queries = made_up_chinese(classes=10, size=count // 10, seed=1)
    random.Random(0).shuffle(queries)
    texts = sorted((query.text for query in queries), key=len)
    with TemporaryDirectory() as scratch:
        bert = save_bert(Path(scratch, "bert"), texts, **shape)
        file, out = Path(scratch, "queries.jsonl"), Path(scratch, "predicted.jsonl")
        write_json_lines(file, (query.to_dict() for query in queries))
        support, options = made_up_chinese(classes=10, size=20), {"device": str(device)}
        predict_file(queries[:2000], support, Path(scratch, "warm.jsonl"), encoder=bert, **options)
        started = time.perf_counter()
        predict_file(file, support, out, encoder=bert, **options)
        ours = count / (time.perf_counter() - started)
        tokenizer, model = load_pretrained(bert)
    model.to(device, fast_precision(device))
    for _ in range(2):  # The first pass warms up.
        started = time.perf_counter()
        for first in range(0, count, 512):
            batch = tokenizer(
                texts[first : first + 512],
                padding=True,
                truncation=True,
                max_length=128,
                return_tensors="pt",
            )
            with torch.no_grad():
                model(**batch.to(device)).last_hidden_state[:, 0].cpu()
    plain = count / (time.perf_counter() - started)
    print(f"predict: {ours:,.0f} candidates a second; the plain loop encodes {plain:,.0f}")


def main():
    parts = {part.__name__: part for part in (check, stack, methods, predict)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--device", default="cuda")
    arguments = parser.parse_args()
    device, started = choose_device(arguments.device), time.perf_counter()
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    print(f"{name}, torch {torch.__version__}")
    for part in arguments.parts:
        parts[part](device)
    print(f"All of that took {time.perf_counter() - started:.0f} s.")


if __name__ == "__main__":
    main()
