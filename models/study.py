"""A model's answers to a study's own questions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tinyrel.campaign.study import UNGROUPED, Study
from tinyrel.models.benchmark.design import split_settings
from tinyrel.models.benchmark.folds import make_fold
from tinyrel.models.benchmark.run import run_fold
from tinyrel.models.common.devices import choose_device
from tinyrel.models.common.traits import traits_of
from tinyrel.models.presets import resolve
from tinyrel.models.training.record import Training, without_unused_judge
from tinyrel.runtime.progress import warn
from tinyrel.sources import Source, load_source
from tinyrel.sources.statements import statements_of

# The rest of a model's name says what became of these.
_DESCRIBED = ("method", "steps", "train")


def score_on_study(study: Study, **settings: Any) -> str:
    """Store a model's answers, and return its name in the report, which says what was done.

    `settings` are those of `run_benchmark`. For each group, the model is trained on `train` if that
    is given, and otherwise on the study's other groups. The classes tested are never trained on.
    """
    given = {key: value for key, value in settings.items() if value is not None}
    design, chosen = split_settings(given | {"protocol": study.meta("protocol")})
    own = Source("the other groups", study.instances(), study.schema)
    original = load_source(design.train) if design.train else own
    sources = [original, *map(load_source, design.enrich)]
    task = {"train_shots": max(2, study.groups[0].episodes.shots)}
    config = resolve(design.preset, chosen, traits_of([own, *sources]), task)
    trainings, predictions = [], []
    for group in study.groups:
        test = [instance for instance in own.instances if instance.group == group.name]
        fold = make_fold(group.name or UNGROUPED, test, sources, design.protocol, own.schema)
        if config.statements:
            statements = statements_of(test, own.schema, chinese=config.data.chinese)
            fold = replace(fold, statements=statements)
        predicted, training = run_fold(fold, group.episodes, config, choose_device(design.device))
        trainings.append(training)
        predictions.append(predicted)
    if config.steps and not any(training.steps for training in trainings):
        warn("The model was not trained: that needs a source with other classes (--train).")
    parts = [
        without_unused_judge(config, trainings).title,
        _training_done(trainings, original.name),
    ]
    parts += [
        f"{key} {value}"
        for key, value in given.items()
        if key not in _DESCRIBED and not (key == "encoder" and str(value) in config.title)
    ]
    name = f"Model ({', '.join(parts)})"
    study.record_model(name, predictions)
    return name


def _training_done(trainings: Sequence[Training], source: str) -> str:
    steps = max(training.steps for training in trainings)
    if not steps:
        return "no training steps"
    untrained = [training.group for training in trainings if not training.steps]
    exceptions = f" but none for {' or '.join(untrained)}" if untrained else ""
    return f"{steps} steps on {source}{exceptions}"
