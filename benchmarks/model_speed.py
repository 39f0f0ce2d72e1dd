"""Training steps and evaluation against the plain loop, side by side on TinyRel-CM's group D-F.

python -m benchmarks.model_speed [METHOD...] [--encoder NAME --layers N] [--device cuda]

A cell is 2,000 episodes, 6-way and 15-shot. The plain loop is timed on its first episodes, for a
few seconds, and scaled to the whole cell; tinyrel's time covers the whole cell, encoding included.
"""

import argparse
import time
from tempfile import TemporaryDirectory

import torch

from testkit import plain_loop
from tinyrel.models.benchmark.evaluator import predict
from tinyrel.models.benchmark.plan import make_plan
from tinyrel.models.common.devices import choose_device
from tinyrel.models.common.training_set import training_set
from tinyrel.models.encoders.hub import CHINESE_BERT
from tinyrel.models.training.fitting import build_model
from tinyrel.models.training.tasks import Tasks
from tinyrel.models.training.trainer import Trainee, Trainer

METHODS = ["proto", "matching", "proto-att", "relation", "hatt", "snail", "gnn"]


def small_bert(folder):
    """Untrained, 2 layers, 128 wide: with BERT-base, even tinyrel needs hours for the cell."""
    from transformers import AutoTokenizer, BertConfig, BertModel

    tokenizer = AutoTokenizer.from_pretrained(CHINESE_BERT)
    shape = {"hidden_size": 128, "num_attention_heads": 2, "intermediate_size": 512}
    BertModel(BertConfig(vocab_size=len(tokenizer), num_hidden_layers=2, **shape)).save_pretrained(
        folder
    )
    tokenizer.save_pretrained(folder)
    return folder


def seconds_each(action, budget=4.0):
    """Call `action(0)` to warm up, then `action(1)` and so on until the budget is spent."""
    action(0)
    started, count = time.perf_counter(), 0
    while not count or time.perf_counter() - started < budget:
        count += 1
        action(count)
    return (time.perf_counter() - started) / count


def time_training(model, inputs, tasks, config):
    trainer = Trainer([Trainee("timed", model.train(), inputs, tasks)])
    ours = seconds_each(
        lambda step: trainer.slow_step(*trainer.draw(range(step, step + 1))).tolist()
    )
    shape = model.support_classifier_shape(config.train_ways)
    classifier = torch.nn.Linear(*shape[::-1]).to(trainer.device)
    fast = torch.optim.SGD(classifier.parameters(), config.fast_learning_rate)
    slow = type(trainer.optimizer)(trainer.weights, config.learning_rate)

    def plain_step(step):
        episode = torch.from_numpy(tasks.draw(step).rows).to(trainer.device)
        plain_loop.training_step(model, inputs, episode, config.train_shots, classifier, fast, slow)

    return ours, seconds_each(plain_step)


def time_evaluation(model, inputs, episodes):
    started = time.perf_counter()
    predicted = predict(model, model.encode_all(inputs), episodes)
    ours = time.perf_counter() - started
    started = time.perf_counter()
    plain_loop.predict(model, inputs, episodes, 1)
    count = min(len(episodes), max(1, int(8 / (time.perf_counter() - started))))
    started = time.perf_counter()
    plain = plain_loop.predict(model, inputs, episodes, count)
    seconds = (time.perf_counter() - started) / count * len(episodes)
    return ours, seconds, count, (plain == predicted[:count]).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--encoder")
    parser.add_argument("--layers", type=int)
    parser.add_argument("--device")
    parser.add_argument("--preset")
    parser.add_argument("--episodes", type=int, default=2000, help="0 times training alone")
    arguments = parser.parse_args()
    device = choose_device(arguments.device)
    scratch = TemporaryDirectory()
    for method in arguments.methods:
        encoder = arguments.encoder or (small_bert(scratch.name) if method == "bert-pair" else None)
        plan = make_plan(
            {
                "method": method,
                "encoder": encoder,
                "layers": arguments.layers,
                "groups": ["D-F"],
                "shots": [15],
                "episodes": arguments.episodes or 1,
                "protocol": "paper",
                "train_ways": 6 if method in ("gnn", "snail") else 5,
                "ways": 6,
                "preset": arguments.preset,
            }
        )
        [(fold, [episodes])], config = plan.folds, plan.config
        training = training_set(fold.training, config)
        model = build_model(config, device)
        inputs, test = (
            {name: tensor.to(device) for name, tensor in model.encoder.prepare(part).items()}
            for part in (training.instances, fold.test)
        )
        ours, plain = time_training(model, inputs, Tasks(training, config), config)
        print(
            f"{method}: a {config.train_ways}-way {config.train_shots}-shot step takes "
            f"{1000 * ours:.1f} ms against {1000 * plain:.1f} ms: {plain / ours:.1f} times as fast",
            flush=True,
        )
        if arguments.episodes:
            ours, plain, count, equal = time_evaluation(model, test, episodes)
            print(
                f"{method}: the cell takes {ours:.2f} s against {plain:.0f} s: {plain / ours:.1f} "
                f"times as fast; {equal:.2%} of predictions equal in {count} episodes",
                flush=True,
            )


if __name__ == "__main__":
    main()
