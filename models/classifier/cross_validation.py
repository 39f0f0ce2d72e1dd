"""How well a support set predicts, estimated from that set alone."""

import random
from dataclasses import replace
from pathlib import Path
from typing import Any

from tinyrel.errors import TinyrelError
from tinyrel.evaluation import Evaluation, evaluate
from tinyrel.evaluation.labelled import load_labelled
from tinyrel.instance import Instance
from tinyrel.models.classifier.classifier import Classifier
from tinyrel.runtime.progress import tracked
from tinyrel.schema import Schema
from tinyrel.sources import Data, Source

_FOLDS = 5
_SHARES = (0.25, 0.5, 0.75, 1.0)


def cross_validate(
    support: Data, schema: Schema | str | Path | None = None, *, share: float = 1.0, **options: Any
) -> Evaluation:
    """Predict each fifth of the sentences from the others, and score all the predictions.

    `share` uses only that part of the others. `options` are the Classifier's.
    """
    source = load_labelled(support, schema)
    return _scored(source, _folds(source, share), options)


def learning_curve(
    support: Data, schema: Schema | str | Path | None = None, **options: Any
) -> list[tuple[int, Evaluation]]:
    """Cross-validation with ever more examples: their number, and the scores.

    While the scores still rise, more labels will help. Sizes that are too small are left out.
    """
    source, curve = load_labelled(support, schema), []
    for share in _SHARES:
        folds = _folds(source, share)
        if share == 1 or all(_can_teach(examples) for examples, _ in folds):
            size = round(sum(len(examples) for examples, _ in folds) / len(folds))
            curve.append((size, _scored(source, folds, options)))
    return curve


def _folds(source: Source, share: float) -> list[tuple[list[Instance], list[Instance]]]:
    """The examples and the held-out rows of each fold. The two never share a sentence."""
    if not 0 < share <= 1:
        raise TinyrelError("the share of the examples must be over 0, and at most 1")
    by_sentence: dict[str, list[Instance]] = {}
    for row in source.instances:
        by_sentence.setdefault(row.sentence, []).append(row)
    sentences = [by_sentence[sentence] for sentence in sorted(by_sentence)]
    random.Random(0).shuffle(sentences)
    folds = []
    for fold in range(min(_FOLDS, len(sentences))):
        others = [rows for number, rows in enumerate(sentences) if number % _FOLDS != fold]
        examples = [row for rows in others[: round(share * len(others))] for row in rows]
        folds.append((examples, [row for rows in sentences[fold::_FOLDS] for row in rows]))
    return folds


def _can_teach(examples: list[Instance]) -> bool:
    return len({example.label for example in examples}) > 1


def _scored(
    source: Source, folds: list[tuple[list[Instance], list[Instance]]], options: dict[str, Any]
) -> Evaluation:
    if not all(_can_teach(examples) for examples, _ in folds):
        raise TinyrelError(
            f"{source.name} has too few labels to cross-validate: "
            "it needs two labels or more, each in several sentences"
        )
    # Each row is an example in the other folds, so its features are worth keeping.
    options = options if options.get("server") else options | {"cache": True}
    predicted: list[Instance] = []
    for examples, held_out in tracked("Cross-validating", folds):
        classifier = Classifier(examples, schema=source.schema, **options)
        predictions = classifier.predict(list(map(as_candidate, held_out)))
        predicted += (prediction.instance for prediction in predictions)
    return evaluate(predicted, source, partial_gold=True)


def as_candidate(row: Instance) -> Instance:
    """Without its label, and as the aligner would give it: of one type, the first mention leads."""
    head, tail = row.head, row.tail
    if head and tail and head.type == tail.type and tail.start < head.start:
        row = row.turned()
    return replace(row, label=None)
