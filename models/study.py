"""A model's answers to a study's own questions."""

from collections.abc import Sequence
from typing import Any

from tinyrel.campaign.study import UNGROUPED, Study
from tinyrel.models.benchmark import _run_fold
from tinyrel.models.build import choose_device
from tinyrel.models.folds import make_fold
from tinyrel.models.plan import recipe_for, split_settings
from tinyrel.models.results import Training
from tinyrel.runtime.progress import warn
from tinyrel.sources import Source, load_source

# The rest of a model's name says what became of these.
_DESCRIBED = ("method", "steps", "train")


def score_on_study(study: Study, **settings: Any) -> str:
    """Store a model's answers, and return its name in the report, which says what was done.

    `settings` are those of `run_benchmark`. For each group, the model is trained on `train` if that
    is given, and otherwise on the study's other groups. The classes tested are never trained on.
    """
    given = {key: value for key, value in settings.items() if value is not None}
    options, chosen = split_settings(given | {"protocol": study.meta("protocol")})
    own = Source("the other groups", study.instances(), study.schema)
    original = load_source(options.train) if options.train else own
    sources = [original, *map(load_source, options.enrich)]
    shots = study.groups[0].episodes.support.shape[2]
    recipe = recipe_for(options, chosen, [own, *sources], train_shots=max(2, shots))
    trainings, predictions = [], []
    for group in study.groups:
        test = [instance for instance in own.instances if instance.group == group.name]
        fold = make_fold(group.name or UNGROUPED, test, sources, options.protocol)
        [(training, [(_, predicted)])] = _run_fold(
            fold, [group.episodes], recipe, choose_device(options.device)
        )
        trainings.append(training)
        predictions.append(predicted)
    if recipe.steps and not any(training.steps for training in trainings):
        warn("The model was not trained: that needs a source with other classes (--train).")
    parts = [recipe.title, _training_done(trainings, original.name)]
    parts += [
        f"{key} {value}"
        for key, value in given.items()
        if key not in _DESCRIBED and not (key == "encoder" and value in recipe.title)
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
