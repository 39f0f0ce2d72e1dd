"""A made-up corpus about firms, with its schema and calls to predict and score it."""

import random

from testkit.made_up import FILLER
from tinyrel import Instance, Schema, Span, evaluate
from tinyrel.models.classifier import Classifier
from tinyrel.models.classifier.cross_validation import as_candidate

# The words between two firms, the label, and whether the second firm is the head.
PHRASES = {
    "bought": [("bought", False), ("was taken over by", True)],
    "sued": [("sued", False), ("was put in court by", True)],
    "merged": [("merged with", False)],
    "NA": [("and also", False), ("is far from", False), ("unlike", False), ("or maybe", False)],
    "reject": [("@ @ @", False)],
}
SCHEMA = Schema.model_validate(
    {
        "types": {"firm": "firm"},
        "groups": [
            {
                "name": "F-F",
                "head": "firm",
                "tail": "firm",
                "labels": [
                    {"name": "bought", "statement": "{head} bought {tail}"},
                    {"name": "sued", "title": "sued"},
                    {"name": "merged", "statement": "{head} merged {tail}", "symmetric": True},
                    {"name": "NA"},
                ],
            }
        ],
    }
)
CORPUS = {"bought": 40, "sued": 20, "merged": 20, "NA": 220}


def firms(sizes, seed=0):
    """Made-up sentences, each with its true head and tail."""
    rng, rows = random.Random(seed), []
    for label, size in sizes.items():
        for number in range(size):
            phrase, is_backwards = PHRASES[label][number % len(PHRASES[label])]
            first, second = (f"{letter}{rng.randrange(10**6)}" for letter in "xy")
            before, after = (" ".join(rng.choices(FILLER, k=rng.randint(1, 4))) for _ in range(2))
            text = f"{before} {first} {phrase} {second} {after} ."
            spans = [
                Span(text.index(w), text.index(w) + len(w), w, "firm") for w in (first, second)
            ]
            head, tail = reversed(spans) if is_backwards else spans
            rows.append(
                Instance(
                    text=text, head=head, tail=tail, label=label, group="F-F", extra={"score": 1}
                )
            )
    rng.shuffle(rows)
    return rows


def predicted(support, gold, **options):
    classifier = Classifier(support, **{"encoder": "ngrams"} | options)
    return list(classifier.predict([as_candidate(row) for row in gold]))


def scored(predictions, gold):
    return evaluate([prediction.instance for prediction in predictions], gold, SCHEMA)
