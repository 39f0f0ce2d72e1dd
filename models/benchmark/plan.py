"""From a benchmark's settings to its config, folds and episodes, refusing what cannot run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tinyrel import __version__
from tinyrel.episodes import Episodes, sample_episodes
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.benchmark.design import Design, split_settings
from tinyrel.models.benchmark.folds import Fold, by_group, make_fold, split_by_class
from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.models.common.traits import traits_of
from tinyrel.models.config import Config
from tinyrel.models.encoders.hub import weights_version
from tinyrel.models.presets import idle_setting, resolve, seed_of
from tinyrel.overlap import bare_text
from tinyrel.runtime.progress import warn
from tinyrel.shrink import SHRUNKEN, shrink
from tinyrel.sources import Source, load_source
from tinyrel.sources.catalog import NAMED, Conventions, conventions_of

QUERIES = 5
_USUAL_WAYS = 5

Load = Callable[[str, int], Source]
"""Reads a SOURCE, given its name and the seed."""


@dataclass(frozen=True)
class Plan:
    design: Design
    config: Config
    tested: Source
    tests: dict[str, list[Instance]]
    """The instances of each fold's test, by the fold's name."""
    training: list[Source]
    """The original data, then the enrichment sources. They may still hold the tests."""

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two plans only if their settings, data, code and weights are all the same."""
        data = [(source.instances, source.schema) for source in (self.tested, *self.training)]
        weights = list(map(weights_version, self.config.weights))
        settings = self.design.settings(), self.config.fingerprint()
        return fingerprint((settings, data, weights, __version__))

    @cached_property
    def folds(self) -> list[tuple[Fold, list[Episodes]]]:
        """Each fold, with the episodes of each of its cells."""
        return [
            (make_fold(name, test, self.training, self.design.protocol), self._cells(name, test))
            for name, test in self.tests.items()
        ]

    def _cells(self, name: str, test: list[Instance]) -> list[Episodes]:
        design, classes = self.design, len({instance.label for instance in test})
        usual_ways = classes if test[0].group else min(classes, _USUAL_WAYS)
        try:
            return [
                sample_episodes(
                    test,
                    ways=ways,
                    shots=shots,
                    queries=QUERIES,
                    count=design.episodes,
                    protocol=design.protocol,
                    seed=self.config.seed,
                )
                for ways in design.ways or [usual_ways]
                for shots in design.shots
            ]
        except TinyrelError as error:
            raise TinyrelError(f"{name}: {error}") from None


def read_source(name: str, seed: int) -> Source:
    return load_source(name, seed=seed)


def make_plan(settings: Mapping[str, Any], read: Load = read_source) -> Plan:
    design, chosen = split_settings(settings)
    asked = design
    seed = seed_of(chosen)

    def load(given: str | Source) -> Source:
        return given if isinstance(given, Source) else read(given, seed)

    tested = load(design.test or design.source)
    tested.require_labels()
    conventions = conventions_of(design.test or design.source)
    train = design.train or (design.source if design.test else conventions.train)
    if isinstance(train, str) and train in NAMED:
        train = conventions_of(train).train or train
    design = design.model_copy(update={"train": train, "ways": design.ways or conventions.ways})
    tests = _tests(design, tested, conventions, seed)
    shots = design.shots or _shots_that_fit(conventions.shots, tests)

    shrunken_name = _shrunken_set(design)
    task = {"train_shots": max(*shots, 2)}
    if shrunken_name:
        shrunken = SHRUNKEN[shrunken_name]
        task = {"train_ways": shrunken.ways, "train_shots": shrunken.shots}
    elif design.preset == "paper" and conventions.paper_task:
        task = dict(zip(("train_ways", "train_shots"), conventions.paper_task, strict=True))
    config = resolve(design.preset, chosen, traits_of([tested]), task)
    _refuse_idle_settings(asked, design, config, shots)

    training = []
    if config.method.kind.learns():
        original = load(train) if train else tested
        if shrunken_name:
            original = replace(original, instances=shrink(original.instances, shrunken, seed))
        training = [original, *map(load, design.enrich)]
        traits_of([tested, *training])
    update = {"shots": shots, "train": train if training else None}
    return Plan(design.model_copy(update=update), config, tested, tests, training)


def _tests(
    design: Design, tested: Source, conventions: Conventions, seed: int
) -> dict[str, list[Instance]]:
    groups = by_group(tested)
    if len(groups) > 1:
        tests = {name or "ungrouped": instances for name, instances in groups.items()}
    else:
        instances = tested.instances
        if not design.train:
            size = QUERIES + (max(design.shots) if design.shots else min(conventions.shots))
            instances = split_by_class(instances, max(design.ways, default=_USUAL_WAYS), size, seed)
        tests = {next(iter(groups)) or tested.name: instances}
    if unknown := [name for name in design.groups if name not in tests]:
        raise TinyrelError(f"no group {unknown[0]!r}; {tested.name} has {', '.join(tests)}")
    return {name: tests[name] for name in design.groups or tests}


def _shots_that_fit(usual: tuple[int, ...], tests: dict[str, list[Instance]]) -> tuple[int, ...]:
    sentences: dict[tuple[str, str | None], set[str]] = {}
    for name, instances in tests.items():
        for instance in instances:
            sentences.setdefault((name, instance.label), set()).add(bare_text(instance.text))
    room = min(map(len, sentences.values())) - QUERIES
    fitting = tuple(shots for shots in usual if shots <= room)
    if fitting and fitting != usual:
        warn(f"Testing with at most {fitting[-1]} shots: some class is too small for more.")
    return fitting or usual[:1]


def _shrunken_set(design: Design) -> str | None:
    """The name of the MICK paper's shrunken training set, if one is asked for."""
    if design.train_size is None:
        split = design.train.partition(":")[2] if isinstance(design.train, str) else None
        return split if split in SHRUNKEN else None
    if (name := f"train_{design.train_size:.2f}") not in SHRUNKEN:
        sizes = ", ".join(f"{size.percent:g}" for size in SHRUNKEN.values())
        raise TinyrelError(f"--train-size must be one of {sizes}")
    return name


def _refuse_idle_settings(
    asked: Design, design: Design, config: Config, shots: tuple[int, ...]
) -> None:
    method, name = config.method.kind, config.method.short_name
    idle: dict[str, str] = {}
    if not method.learns():
        given = (key for key in ("train", "enrich", "train_size") if getattr(asked, key))
        idle |= dict.fromkeys(given, "which has no `fit`")
    if method.fixed_ways and "train_ways" in config.chosen and design.ways != (config.train_ways,):
        idle["train_ways"] = "which trains on the ways that are tested"
    if method.fixed_shots and "train_shots" in config.chosen and shots != (config.train_shots,):
        idle["train_shots"] = "which trains on the shots that are tested"
    if (design.stack or 1) > 1 and not config.can_stack:
        idle["stack"] = "whose models cannot be stacked with this encoder"
    for key, reason in idle.items():
        raise idle_setting(key, f"on {name}, {reason}")
