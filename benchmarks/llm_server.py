"""A check of `--method llm` against a real server: a few episodes, asked twice.

python -m benchmarks.llm_server URL [--served-model NAME] [--source SOURCE] [--episodes N]

The episodes are 5-way 1-shot. The first pass starts with an empty cache, and the second must give
the same answers without sending a question.
"""

import argparse
import os
import tempfile
import time

import numpy as np

from tinyrel.episodes import sample_episodes
from tinyrel.models.methods.llm import Asker, Option, Question
from tinyrel.sources import load_source


def questions_and_targets(source, count):
    instances = load_source(source).instances
    episodes = sample_episodes(instances, ways=5, shots=1, count=count)
    questions = []
    for support, queries in zip(episodes.support, episodes.queries, strict=True):
        options = [Option(examples=[instances[row] for row in rows]) for rows in support]
        questions += [Question(instances[row], options) for row in queries]
    return questions, episodes.targets.ravel()


def timed_pass(name, questions, arguments):
    asker = Asker(arguments.server, arguments.served_model, concurrency=arguments.concurrency)
    start = time.perf_counter()
    answers = asker.choose(questions)
    print(f"{name} pass, {time.perf_counter() - start:.2f} s. {asker.tally}")
    return answers, asker.tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    parser.add_argument("--served-model")
    parser.add_argument("--source", default="fewrel:val_wiki")
    parser.add_argument("--episodes", type=int, default=4)
    parser.add_argument("--concurrency", type=int, default=8)
    arguments = parser.parse_args()
    questions, targets = questions_and_targets(arguments.source, arguments.episodes)
    with tempfile.TemporaryDirectory() as os.environ["TINYREL_CACHE"]:
        first, _ = timed_pass("First", questions, arguments)
        second, tally = timed_pass("Second", questions, arguments)
    if tally.sent or first != second:
        raise SystemExit("The second pass was not answered from the cache.")
    answered = [n for n, answer in enumerate(first) if answer]
    if answered:
        chances = np.array([first[n] for n in answered])
        right = (chances.argmax(1) == targets[answered]).sum()
        print(
            f"{right} of the {len(answered)} that name a class are right, where chance gives a "
            f"fifth. Times chosen, by place: {np.bincount(chances.argmax(1), minlength=5)}. "
            f"Mean confidence: {chances.max(1).mean():.2f}."
        )


if __name__ == "__main__":
    main()
