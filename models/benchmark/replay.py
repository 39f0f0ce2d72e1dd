"""From a file's episodes to a benchmark's folds and cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tinyrel.episodes import MOST_NOTA, NONE_OF_THE_ABOVE, Episodes, Indexes, sentence_numbers
from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats.records import Place, in_words
from tinyrel.models.benchmark.design import Design
from tinyrel.models.benchmark.episode_files import (
    EpisodeFile,
    FileEpisode,
    read_episodes,
    with_predictions,
)
from tinyrel.models.benchmark.tested import FoldTest, fold_candidates
from tinyrel.models.presets import idle_setting
from tinyrel.runtime.progress import warn
from tinyrel.sources import Source

_CellKey = tuple[str, int, int]
"""A fold's name, the ways and the shots."""


@dataclass(frozen=True)
class Replay:
    design: Design
    """With the ways, shots, episodes, NOTA share and protocol that the file turned out to have."""
    source: Source
    tests: dict[str, FoldTest]
    predicted: dict[Episodes, Indexes]
    """Each cell's choices, if the design names a file of predictions."""
    in_fewrel_layout: bool
    is_hidden_test: bool


def load_replay(design: Design, source: Source) -> Replay:
    """The episodes of the design's file. Its groups, ways, shots and episodes narrow them."""
    path = design.files[0]
    for name in ("per_class", "skip_small_classes"):
        if getattr(design, name):
            raise idle_setting(name, "on episodes from a file")
    file = read_episodes(path, source)
    if file.is_hidden_test:
        _check_hidden_test(design, source)
        design = design.model_copy(update={"test": str(path)})
    if design.predictions:
        file = with_predictions(file, design.predictions)
    by_cell = _narrowed(_by_cell(path, file), design, path)

    tests, predicted = {}, {}
    for name in dict.fromkeys(name for name, _, _ in by_cell):
        own = [episodes for key, episodes in by_cell.items() if key[0] == name]
        tests[name] = _fold_test(name, own, file, design)
        if design.predictions:
            for cell, episodes in zip(tests[name].replayed, own, strict=True):
                predicted[cell] = np.array([episode.predicted for episode in episodes])

    cells = [cell for test in tests.values() for cell in test.replayed]
    nota = max(cell.nota for cell in cells)
    if design.nota and not nota:
        raise idle_setting("nota", f"on {path}, whose queries are all in their episodes' classes")
    found = {
        "ways": tuple(dict.fromkeys(cell.ways for cell in cells)),
        "shots": tuple(dict.fromkeys(cell.shots for cell in cells)),
        "episodes": max(map(len, cells)),
        "nota": round(nota, 4),
    }
    design = _with_true_protocol(design, file, by_cell).model_copy(update=found)
    return Replay(design, file.source, tests, predicted, file.in_fewrel_layout, file.is_hidden_test)


def _check_hidden_test(design: Design, source: Source) -> None:
    cause = f"these sentences are not in {source.name}, so their labels are unknown"
    if design.predictions:
        raise input_error(design.files[0], None, f"{cause}; name the source that holds them")
    if not design.train:
        fix = "name the source that holds them or, for a hidden test, give --train"
        raise input_error(design.files[0], None, f"{cause}; {fix}")
    warn(f"{design.files[0]}: {cause}. They will be predicted, but not scored.")


def _by_cell(path: Path, file: EpisodeFile) -> dict[_CellKey, list[FileEpisode]]:
    """Refuses an episode that does not fit the arrays of its cell."""
    groups = fold_candidates(file.source).items()
    fold_of_group = {instances[0].group: name for name, instances in groups}
    folds = [fold_of_group[instance.group] for instance in file.source.instances]
    by_cell: dict[_CellKey, list[FileEpisode]] = {}
    for episode in file.episodes:
        sizes = set(map(len, episode.support))
        rows = [row for some in (*episode.support, episode.queries) for row in some]
        names = {folds[row] for row in rows}
        cause = None
        if len(set(episode.classes)) < max(2, len(episode.classes)) or not episode.queries:
            cause = "an episode needs a query, and two or more classes that differ"
        elif len(sizes) > 1:
            cause = f"each class needs as many examples, but they have {min(sizes)} to {max(sizes)}"
        elif len(names) > 1:
            cause = f"an episode keeps to one group, but this has {' and '.join(sorted(names))}"
        else:
            cell = by_cell.setdefault((names.pop(), len(episode.classes), sizes.pop()), [])
            cell.append(episode)
            if len(episode.queries) != len(cell[0].queries):
                cause = (
                    f"this needs {len(cell[0].queries)} queries, as {in_words(cell[0].place)} has"
                )
            elif file.in_fewrel_layout and len(by_cell) > 1:
                cause = "a file in FewRel's layout keeps to one group, one N and one K"
        if cause:
            raise input_error(path, episode.place, cause)
    return by_cell


def _narrowed(
    by_cell: dict[_CellKey, list[FileEpisode]], design: Design, path: Path
) -> dict[_CellKey, list[FileEpisode]]:
    for at, name in enumerate(("groups", "ways", "shots")):
        asked, present = getattr(design, name), dict.fromkeys(key[at] for key in by_cell)
        if missing := [value for value in asked if value not in present]:
            cause = f"no episode fits --{name} {missing[0]}; it has {', '.join(map(str, present))}"
            raise input_error(path, None, cause)
        by_cell = {key: cell for key, cell in by_cell.items() if not asked or key[at] in asked}
    most = design.episodes if "episodes" in design.model_fields_set else None
    return {key: cell[:most] for key, cell in by_cell.items()}


def _fold_test(
    name: str, cells: Sequence[Sequence[FileEpisode]], file: EpisodeFile, design: Design
) -> FoldTest:
    everything, groups = file.source.instances, fold_candidates(file.source)
    episodes = [episode for cell in cells for episode in cell]
    labels = {label for episode in episodes for label in episode.classes}
    asked = {row for episode in episodes for row in episode.queries}
    labels.update(filter(None, (everything[row].label for row in asked)))
    if not file.is_hidden_test and (unknown := labels - {i.label for i in groups[name]}):
        place = next(episode.place for episode in episodes if min(unknown) in episode.classes)
        raise input_error(design.files[0], place, f"{name} has no class {min(unknown)!r}")
    instances = groups[name]
    if len(groups) == 1 and not design.train:  # The source's other classes are for training.
        instances = [instance for instance in instances if instance.label in labels]
    in_test = set(map(id, instances))
    new_rows = np.cumsum([id(instance) in in_test for instance in everything]) - 1
    replayed = [
        _as_arrays(cell, sorted(labels), file, design).renumbered(new_rows) for cell in cells
    ]
    return FoldTest(instances, replayed=replayed)


def _as_arrays(
    cell: Sequence[FileEpisode], labels: Sequence[str], file: EpisodeFile, design: Design
) -> Episodes:
    numbers = {label: number for number, label in enumerate(labels)}
    targets = []
    for episode in cell:
        positions: dict[str | None, int] = {name: n for n, name in enumerate(episode.classes)}
        truths = (file.source.instances[row].label for row in episode.queries)
        targets.append([positions.get(label, NONE_OF_THE_ABOVE) for label in truths])
    episodes = Episodes(
        labels=tuple(labels),
        classes=np.array([[numbers[label] for label in episode.classes] for episode in cell]),
        support=np.array([episode.support for episode in cell], dtype=np.int64),
        queries=np.array([episode.queries for episode in cell]),
        targets=np.array(targets),
    )
    if file.is_hidden_test:
        return replace(episodes, nota=design.nota)
    share = float((episodes.targets == NONE_OF_THE_ABOVE).mean())
    return replace(episodes, nota=design.nota if design.nota and share else min(share, MOST_NOTA))


def _with_true_protocol(
    design: Design, file: EpisodeFile, by_cell: dict[_CellKey, list[FileEpisode]]
) -> Design:
    """Episodes that repeat a sentence must not be reported as strict."""
    if design.protocol == "paper" or (place := _first_repeat(file, by_cell)) is None:
        return design
    error = input_error(design.files[0], place, "a query shares its sentence with the support set")
    if "protocol" in design.model_fields_set:
        raise TinyrelError(f"{error}, which {design.protocol} forbids; use --protocol paper")
    warn(f"{error}, so the protocol is paper.")
    return design.model_copy(update={"protocol": "paper"})


def _first_repeat(file: EpisodeFile, by_cell: dict[_CellKey, list[FileEpisode]]) -> Place | None:
    sentences = sentence_numbers(file.source.instances, "strict").tolist()
    for cell in by_cell.values():
        for episode in cell:
            known = {sentences[row] for rows in episode.support for row in rows}
            if any(sentences[row] in known for row in episode.queries):
                return episode.place
    return None
