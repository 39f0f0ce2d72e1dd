"""`predict` on test sets that have every candidate pair, with their natural share of NA.

python -m benchmarks.extraction FOLDER [TASK ...] [--preset P] [--support KIND] [--queries N]

FOLDER holds conll04_pool.jsonl, conll04_test.jsonl, medical_pool.jsonl, medical_test.jsonl,
semeval_train.jsonl and semeval_test.jsonl. A query has no label, and of two mentions of one type
the first is its head. Scores are micro, over directed facts, and the mean of the draws.
"""

import argparse
import random
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from tinyrel import Classifier, Schema, evaluate, load_source
from tinyrel.formats import write_instances
from tinyrel.models.classifier.cross_validation import as_candidate
from tinyrel.schema import is_na

CONLL04 = Path(__file__).with_name("conll04.toml")
SYMMETRIC = {"同义词"}
RANDOM_LABELS = 200
WANTED_PRECISION = 0.9


@dataclass(frozen=True)
class Task:
    pool: str
    test: str
    labels: int
    """In all, drawn at random; or, if `is_balanced`, of each directed label."""
    is_balanced: bool = False
    schema: Path | None = None


TASKS = {
    "conll04-zero": Task("conll04_pool", "conll04_test", 0, schema=CONLL04),
    "conll04": Task("conll04_pool", "conll04_test", RANDOM_LABELS),
    "conll04-statements": Task("conll04_pool", "conll04_test", RANDOM_LABELS, schema=CONLL04),
    "medical": Task("medical_pool", "medical_test", RANDOM_LABELS),
    "semeval-8": Task("semeval_train", "semeval_test", 8, is_balanced=True),
    "semeval-16": Task("semeval_train", "semeval_test", 16, is_balanced=True),
}


def by_class(rows, *, directed=False):
    classes = defaultdict(list)
    for row in rows:
        is_backwards = directed and not is_na(row.label) and row.tail.start < row.head.start
        classes[row.group, row.label, is_backwards].append(row)
    return list(classes.values())


def draw(task, pool, seed, kind):
    """A support set. Every `kind` but "usual" distorts it, as users' own sets are distorted."""
    rng = random.Random(seed)
    if task.is_balanced:
        shuffled = rng.sample(pool, len(pool))
        rows = [row for each in by_class(shuffled, directed=True) for row in each[: task.labels]]
    else:
        rows = rng.sample(pool, task.labels)
    classes = by_class(rows)
    if kind == "balanced":
        return [row for each in classes for row in each[:8]]
    if kind == "steered":
        # A model picks easy facts, and few that state none. Near mentions stand in for easy.
        nearest = [sorted(each, key=lambda r: abs(r.head.start - r.tail.start)) for each in classes]
        return [row for each in nearest for row in each[: 3 if is_na(each[0].label) else 12]]
    if kind == "one-example":
        rare = rng.choice([each for each in classes if not is_na(each[0].label)])
        return [row for row in rows if row not in rare[1:]]
    return [row for row in rows if kind != "no-na" or not is_na(row.label)]


def scoring_schema(gold):
    """Only to tell `evaluate` which labels are symmetric. The classifier is not told."""
    if not any(row.label in SYMMETRIC for row in gold):
        return None
    groups = {}
    for row in gold:
        group = {"name": row.group, "head": row.head.type, "tail": row.tail.type, "labels": {}}
        labels = groups.setdefault(row.group, group)["labels"]
        labels[row.label] = {"name": row.label, "symmetric": row.label in SYMMETRIC}
    types = {span.type: span.type for row in gold for span in (row.head, row.tail)}
    listed = [group | {"labels": list(group["labels"].values())} for group in groups.values()]
    return Schema.model_validate({"types": types, "groups": listed})


def report(name, task, options):
    pool, gold = (
        load_source(options.folder / f"{part}.jsonl").instances for part in (task.pool, task.test)
    )
    if options.queries:
        gold = random.Random(0).sample(gold, options.queries)
    queries, schema = list(map(as_candidate, gold)), scoring_schema(gold)
    scores, precise = [], []
    for seed in range(options.draws if task.labels else 1):
        support = draw(task, pool, seed, options.support) if task.labels else None
        if options.save and support:
            write_instances(support, options.save / f"{name}-{seed}.jsonl")
        classifier = Classifier(
            support,
            schema=task.schema,
            preset=options.preset,
            encoder=options.encoder,
            judge_budget=options.judge_budget if task.schema else None,
            cache=True,
        )
        predictions = list(classifier.predict(queries))
        scores.append(evaluate([each.instance for each in predictions], gold, schema))
        is_kept = [(each.precision or 0) >= WANTED_PRECISION for each in predictions]
        if any(is_kept):
            rows = zip(predictions, is_kept, strict=True)
            kept = [p.instance if keep else replace(p.instance, label=None) for p, keep in rows]
            precise.append(evaluate(kept, gold, schema))
    draws = " ".join(f"{s.f1:.1%}" for s in scores)
    print(
        f"{name}: F1 {fmean(s.f1 for s in scores):.1%} ({draws}), "
        f"precision {fmean(s.precision for s in scores):.1%}, "
        f"recall {fmean(s.recall for s in scores):.1%}, "
        f"no fact {1 - fmean(s.predicted for s in scores) / len(gold):.0%} "
        f"(truly {1 - scores[0].gold / len(gold):.0%})"
    )
    if task.labels:
        each = ", ".join(f"{s.precision:.2f} at recall {s.recall:.2f}" for s in precise)
        refused = len(scores) - len(precise)
        print(f"  asked for {WANTED_PRECISION}: {each}; too few labels in {refused}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=", ".join(TASKS))
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--encoder")
    parser.add_argument("--judge-budget", type=int)
    kinds = ("usual", "balanced", "steered", "one-example", "no-na")
    parser.add_argument("--support", choices=kinds, default="usual")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--queries", type=int, help="Score on a random sample of the test set.")
    parser.add_argument("--save", type=Path, help="A folder for the support sets.")
    options = parser.parse_args()
    for name in options.tasks or TASKS:
        report(name, TASKS[name], options)


if __name__ == "__main__":
    main()
