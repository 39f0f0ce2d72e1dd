"""From a benchmark's settings to its config, folds and episodes, refusing what cannot run."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tinyrel import __version__
from tinyrel.episodes import Episodes
from tinyrel.errors import TinyrelError, input_error
from tinyrel.models.benchmark.design import Design, split_settings
from tinyrel.models.benchmark.folds import Fold, make_fold
from tinyrel.models.benchmark.nota import HeldOut, hold_out, needs_threshold
from tinyrel.models.benchmark.replay import Replay, load_replay
from tinyrel.models.benchmark.tested import FoldTest, choose_tests, shots_that_fit
from tinyrel.models.common.fingerprints import files_fingerprint, fingerprint
from tinyrel.models.common.recurring import recurring_statements
from tinyrel.models.common.traits import traits_of
from tinyrel.models.config import Config
from tinyrel.models.encoders.hub import weights_version
from tinyrel.models.presets import idle_setting, resolve, seed_of
from tinyrel.runtime.progress import warn
from tinyrel.schema import Schema
from tinyrel.shrink import SHRUNKEN, shrink
from tinyrel.sources import Source, load_source
from tinyrel.sources.catalog import NAMED, conventions_of
from tinyrel.sources.statements import statements_of

Load = Callable[[str, int], Source]
"""Reads a SOURCE, given its name and the seed."""


@dataclass(frozen=True)
class Plan:
    design: Design
    config: Config
    tested: Source
    tests: dict[str, FoldTest]
    """By the fold's name."""
    training: list[Source]
    """The original data, then the enrichment sources. They may still hold the tests."""
    small_classes: list[str]
    replay: Replay | None
    """Where the episodes come from a file."""

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two plans only if their settings, data, code and weights are all the same."""
        data = [(source.instances, source.schema) for source in (self.tested, *self.training)]
        weights = list(map(weights_version, self.config.weights))
        settings = self.design.settings(), self.config.fingerprint()
        episodes = files_fingerprint(self.design.files)
        return fingerprint((settings, data, weights, episodes, __version__))

    @property
    def folds(self) -> list[tuple[Fold, list[Episodes]]]:
        """Each fold, with the episodes of each of its cells."""
        return [(fold, cells) for fold, cells, _ in self._worked_out]

    @property
    def held_out(self) -> dict[str, HeldOut]:
        """The classes on which a fold's none-of-the-above thresholds are fitted, by its name."""
        return {fold.name: held for fold, _, held in self._worked_out if held}

    @cached_property
    def _worked_out(self) -> list[tuple[Fold, list[Episodes], HeldOut | None]]:
        return [self._work_out(name, test) for name, test in self.tests.items()]

    def _work_out(self, name: str, test: FoldTest) -> tuple[Fold, list[Episodes], HeldOut | None]:
        design, config, schema = self.design, self.config, self.tested.schema
        cells = test.cells(name, design, config.seed)
        fold = make_fold(name, test.instances, self.training, design.protocol, schema)
        if config.statements:
            statements = statements_of(test.instances, schema, chinese=config.data.chinese)
            if not statements.keys() >= set(cells[0].labels):
                cause = "statements need the classes' names, in each episode's field 'relation'"
                raise input_error(design.files[0], None, cause)
            fold = replace(fold, statements={label: statements[label] for label in cells[0].labels})
        held = None
        if any(cell.nota for cell in cells) and needs_threshold(config):
            fold, held = hold_out(fold, cells, config, design.protocol)
        if not config.method.kind.learns():
            fold = Fold(name, fold.test, [], Counter(), fold.statements)
        return fold, cells, held


def read_source(name: str, seed: int) -> Source:
    return load_source(name, seed=seed)


def load_tested(design: Design, seed: int, read: Load) -> tuple[Source, Design]:
    """The source of the tests, and the design with the `train` that goes with it, if any."""
    given = design.test or design.source
    tested = _loaded(given, seed, read)
    tested.require_labels()
    if design.labelling:
        tested = load_source(tested, schema=design.labelling)
    train = design.train or (design.source if design.test else conventions_of(given).train)
    if isinstance(train, str) and train in NAMED:
        train = conventions_of(train).train or train
    return tested, design.model_copy(update={"train": train})


def _loaded(given: str | Source, seed: int, read: Load) -> Source:
    return given if isinstance(given, Source) else read(given, seed)


def _under_schema_if_it_fits(source: Source, schema: Schema | None) -> Source:
    """A training source may have labels of its own, which the test's schema does not describe."""
    with suppress(TinyrelError):
        return load_source(source, schema=schema)
    return source


def make_plan(settings: Mapping[str, Any], read: Load = read_source) -> Plan:
    asked, chosen = split_settings(settings)
    if asked.predictions:
        raise idle_setting("predictions", "where a model is run")
    seed = seed_of(chosen)
    conventions = conventions_of(asked.test or asked.source)
    tested, design = load_tested(asked, seed, read)

    replay = load_replay(design, tested) if design.episodes_from else None
    small_classes: list[str] = []
    if replay:
        design, tested, tests = replay.design, replay.source, replay.tests
        shots = design.shots
    else:
        design = design.model_copy(update={"ways": design.ways or conventions.ways})
        tests, small_classes = choose_tests(design, tested, conventions.shots, seed)
        shots = design.shots or shots_that_fit(conventions.shots, tests)

    shrunken_name = _shrunken_set(design)
    task = {"train_shots": max(*shots, 2)}
    if shrunken_name:
        shrunken = SHRUNKEN[shrunken_name]
        task = {"train_ways": shrunken.ways, "train_shots": shrunken.shots}
    elif design.preset == "paper" and conventions.paper_task:
        task = dict(zip(("train_ways", "train_shots"), conventions.paper_task, strict=True))
    config = resolve(design.preset, chosen, traits_of([tested]), task)
    if 0 in shots and not config.statements:
        raise TinyrelError("with 0 shots a model has nothing to go by but --statements")
    fits_threshold = bool(design.nota) and needs_threshold(config)
    _refuse_idle_settings(asked, design, config, shots, fits_threshold)
    if shots == (0,):
        config = config.method.kind.for_no_examples(config)
    if not config.method.kind.learns():
        design = design.model_copy(update={"enrich": ()})

    training = []
    if config.method.kind.learns() or fits_threshold:
        others = [given for given in (design.train, *design.enrich) if given]
        training = [
            _under_schema_if_it_fits(_loaded(s, seed, read), design.labelling) for s in others
        ]
        if not design.train:
            training.insert(0, tested)
        if shrunken_name:
            shrunk = shrink(training[0].instances, shrunken, seed)
            training[0] = replace(training[0], instances=shrunk)
        traits_of([tested, *training])
        config = _without_idle_judge(config, training)
        if design.protocol == "disjoint" and not _names_relations(tested.schema):
            warn("No --schema gives these labels a `relation`, so disjoint compares their names.")
    update = {"shots": shots, "train": design.train if training else None}
    design = design.model_copy(update=update)
    return Plan(design, config, tested, tests, training, small_classes, replay)


def _without_idle_judge(config: Config, training: list[Source]) -> Config:
    """A judge that has no training statement to read need not be downloaded."""
    if config.training_judge and not recurring_statements(training, chinese=config.data.chinese):
        return config.changed(training_judge=None)
    return config


def _names_relations(schema: Schema | None) -> bool:
    groups = schema.groups if schema else ()
    return any(label.relation for group in groups for label in group.labels)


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
    asked: Design, design: Design, config: Config, shots: tuple[int, ...], fits_threshold: bool
) -> None:
    method, name = config.method.kind, config.method.short_name
    idle: dict[str, str] = {}
    if not method.learns():
        unread = ("enrich",) if fits_threshold else ("train", "enrich", "train_size")
        given = (key for key in unread if getattr(asked, key))
        idle |= dict.fromkeys(given, "which has no `fit`")
    if method.fixed_ways and "train_ways" in config.chosen and design.ways != (config.train_ways,):
        idle["train_ways"] = "which trains on the ways that are tested"
    if method.fixed_shots and "train_shots" in config.chosen and shots != (config.train_shots,):
        idle["train_shots"] = "which trains on the shots that are tested"
    if (design.stack or 1) > 1 and not config.can_stack:
        idle["stack"] = "whose models cannot be stacked with this encoder"
    for key, reason in idle.items():
        raise idle_setting(key, f"on {name}, {reason}")
