"""From a benchmark's settings to its folds, episodes and recipe, refusing early what cannot run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveInt, ValidationError

from tinyrel.episodes import Episodes, Protocol, sample_episodes
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.encoders.tokens import is_chinese
from tinyrel.models.folds import Fold, by_group, make_fold, split_by_class
from tinyrel.models.recipe import Preset, Recipe, choose_recipe
from tinyrel.runtime.progress import warn
from tinyrel.settings import Settings, validation_causes
from tinyrel.shrink import SHRUNKEN, shrink
from tinyrel.sources import Source, load_source

QUERIES = 5
_SourceName = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v)]


class Options(Settings):
    """A benchmark's settings, other than those of its `Recipe`."""

    source: _SourceName = "tinyrel_cm"
    preset: Preset = "fast"
    protocol: Protocol = "strict"
    train: _SourceName | None = None
    test: _SourceName | None = None
    enrich: tuple[_SourceName, ...] = ()
    train_size: float | None = None
    """Shrink the training data to one of the paper's sets: 0.22, 1, 2.23 or 7."""
    groups: tuple[str, ...] = ()
    ways: tuple[Annotated[int, Field(ge=2)], ...] = ()
    shots: tuple[PositiveInt, ...] = ()
    episodes: int = Field(2000, ge=1, le=100_000)
    device: str | None = None

    @property
    def sources(self) -> list[str]:
        """Every SOURCE that these settings read."""
        main = None if self.train and self.test else self.source
        return [name for name in (main, self.train, self.test, *self.enrich) if name]


@dataclass(frozen=True)
class Plan:
    options: Options
    recipe: Recipe
    name: str
    """The name of the data that is tested."""
    folds: list[tuple[Fold, list[Episodes]]]


def split_settings(settings: dict[str, Any]) -> tuple[Options, dict[str, Any]]:
    """The options, and the recipe's settings that were given. None stands for the default."""
    given = {key: value for key, value in settings.items() if value is not None}
    chosen = {key: given.pop(key) for key in Recipe.model_fields if key in given}
    try:
        return Options(**given), chosen
    except ValidationError as error:
        raise TinyrelError(validation_causes(error)) from None


def recipe_for(
    options: Options, chosen: dict[str, Any], sources: Sequence[Source], **task: int
) -> Recipe:
    """The recipe for the first source's language and kind, which the others must share."""
    events = sources[0].instances[0].trigger is not None
    for source in sources:
        if any((instance.trigger is not None) != events for instance in source.instances):
            raise TinyrelError(f"{source.name}: relations and events cannot be mixed in one run")
    chinese = is_chinese(sources[0].instances)
    return choose_recipe(options.preset, chosen, chinese=chinese, events=events, suggested=task)


def make_plan(settings: dict[str, Any]) -> Plan:
    options, chosen = split_settings(settings)
    seed = choose_recipe(options.preset, chosen, chinese=True, events=False).seed
    tested = load_source(options.test or options.source, seed=seed)
    tested.require_labels()
    groups = by_group(tested)
    fewrel = (options.test or options.source).partition(":")[0] == "fewrel"
    train = options.train or (options.test and options.source)
    if train == "fewrel" or (fewrel and not train):
        train = "fewrel:train_wiki"
    original = load_source(train, seed=seed) if train else tested
    enrichment = [load_source(source, seed=seed) for source in options.enrich]

    all_shots = options.shots or ((1, 5) if fewrel else (5, 10, 15))
    all_ways = options.ways or ((5, 10) if fewrel else ())
    if len(groups) > 1:
        tests = {name or "ungrouped": instances for name, instances in groups.items()}
    else:
        instances = tested.instances
        if not train:
            size = QUERIES + (max(all_shots) if options.shots else min(all_shots))
            instances = split_by_class(instances, max(all_ways, default=5), size, seed)
        tests = {next(iter(groups)) or tested.name: instances}
    if unknown := [name for name in options.groups if name not in tests]:
        raise TinyrelError(f"no group {unknown[0]!r}; {tested.name} has {', '.join(tests)}")
    tests = {name: tests[name] for name in options.groups or tests}
    if not options.shots:
        room = min(map(_fewest_sentences, tests.values())) - QUERIES
        fitting = tuple(shots for shots in all_shots if shots <= room)
        if fitting and fitting != all_shots:
            warn(f"Testing with at most {fitting[-1]} shots: some class is too small for more.")
        all_shots = fitting or all_shots[:1]

    task = {"train_shots": max(*all_shots, 2)}
    if fewrel and options.preset == "paper":
        task = {"train_ways": 20, "train_shots": 10}
    if size_name := _shrunken_set(options, train):
        shrunken = SHRUNKEN[size_name]
        original = replace(original, instances=shrink(original.instances, shrunken, seed))
        task = {"train_ways": shrunken.ways, "train_shots": shrunken.shots}
    recipe = recipe_for(options, chosen, [tested, original, *enrichment], **task)

    folds = []
    for name, test in tests.items():
        classes = len({instance.label for instance in test})
        ways = all_ways or (classes if len(groups) > 1 or test[0].group else min(classes, 5),)
        sizes = [(n, k) for n in dict.fromkeys(ways) for k in dict.fromkeys(all_shots)]
        try:
            episodes = [_episodes(test, n, k, options, seed) for n, k in sizes]
        except TinyrelError as error:
            raise TinyrelError(f"{name}: {error}") from None
        folds.append((make_fold(name, test, [original, *enrichment], options.protocol), episodes))
    options = options.model_copy(update={"shots": all_shots, "train": train})
    return Plan(options, recipe, tested.name, folds)


def _episodes(test: list[Instance], ways: int, shots: int, options: Options, seed: int) -> Episodes:
    return sample_episodes(
        test,
        ways=ways,
        shots=shots,
        queries=QUERIES,
        count=options.episodes,
        protocol=options.protocol,
        seed=seed,
    )


def _fewest_sentences(instances: list[Instance]) -> int:
    sentences: dict[str | None, set[str]] = {}
    for instance in instances:
        sentences.setdefault(instance.label, set()).add(instance.sentence)
    return min(map(len, sentences.values()))


def _shrunken_set(options: Options, train: str | None) -> str | None:
    if options.train_size is None:
        return next((name for name in SHRUNKEN if train == f"fewrel:{name}"), None)
    if (name := f"train_{options.train_size:.2f}") not in SHRUNKEN:
        sizes = ", ".join(f"{size.percent:g}" for size in SHRUNKEN.values())
        raise TinyrelError(f"--train-size must be one of {sizes}")
    return name
