"""Reading episodes and predictions: tinyrel's `episodes.jsonl`, and FewRel's input and output."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import orjson

from tinyrel.episodes import NONE_OF_THE_ABOVE
from tinyrel.errors import input_error
from tinyrel.formats import fewrel
from tinyrel.formats.records import Place, Record, in_words, json_records, name_of, parse_rows
from tinyrel.instance import Instance
from tinyrel.io.reading import open_utf8, read_json
from tinyrel.sources import Source


@dataclass(frozen=True)
class FileEpisode:
    """One episode of a file. Instances are rows of the source."""

    place: Place
    classes: list[str]
    support: list[list[int]]
    queries: list[int]
    predicted: list[int] | None = None
    """For each query, a position in `classes`, or NONE_OF_THE_ABOVE."""


@dataclass(frozen=True)
class EpisodeFile:
    episodes: list[FileEpisode]
    source: Source
    in_fewrel_layout: bool = False
    is_hidden_test: bool = False
    """The file brought sentences of its own, which are now `source`. Its queries have no labels."""


def read_episodes(path: Path, source: Source) -> EpisodeFile:
    records = list(json_records(path))
    if not records:
        raise input_error(path, None, "found no episodes")
    if "meta_train" in records[0][1]:
        return _FewRelInput(path, source).read(records)
    rows = {instance.id: row for row, instance in enumerate(source.instances)}
    parsed = parse_rows(path, records, lambda record: [_parse_line(record, rows, source)])
    return EpisodeFile([FileEpisode(place, *parts) for place, parts in parsed], source)


def _parse_line(
    record: Record, rows: dict[str, int], source: Source
) -> tuple[list[str], list[list[int]], list[int]]:
    """The classes, support and queries of a line of `episodes.jsonl`."""
    try:
        support, queries = (
            [rows[str(id)] for id in _list_in(record, field)] for field in ("support", "queries")
        )
    except KeyError as error:
        raise ValueError(
            f"{source.name} has no instance with the id {error}; "
            "name the source that these episodes were drawn from"
        ) from None
    by_class: dict[Any, list[int]] = {name_of(name): [] for name in record.get("classes", ())}
    for row in support:
        by_class.setdefault(source.instances[row].label, []).append(row)
    if not by_class:
        raise ValueError("an episode with no support set needs the field 'classes'")
    return list(by_class), list(by_class.values()), queries


def _list_in(record: Record, field: str) -> list[Any]:
    if not isinstance(found := record.get(field), list):
        raise ValueError(f"the field {field!r} is missing or is not a list")
    return found


class _FewRelInput:
    """A list of `{"meta_train": N lists of K instances, "meta_test": an instance}`.

    It holds sentences and no labels, though `relation` may name the N classes.
    """

    def __init__(self, path: Path, source: Source) -> None:
        self._path, self._source = path, source
        self._parsed: dict[bytes, Instance] = {}
        self._rows: dict[str, list[int]] = {}
        for row, instance in enumerate(source.instances):
            self._rows.setdefault(instance.identity, []).append(row)

    def read(self, records: Sequence[tuple[Place, Record]]) -> EpisodeFile:
        items = list(parse_rows(self._path, records, self._parse))
        known = sum(instance.id in self._rows for instance in self._parsed.values())
        # A sentence or two may happen to be in both. A few that are missing are a fault.
        if known < len(self._parsed) / 2:
            return self._hidden_test(items)
        located = parse_rows(self._path, items, self._locate)
        episodes = [FileEpisode(place, *parts) for place, parts in located]
        return EpisodeFile(episodes, self._source, in_fewrel_layout=True)

    def _parse(self, record: Record) -> Iterator["_Item"]:
        support = [list(map(self._instance, own)) for own in _list_in(record, "meta_train")]
        if not isinstance(record["meta_test"], dict):
            raise ValueError("the field 'meta_test' must be one instance")
        names = list(map(str, _list_in(record, "relation"))) if "relation" in record else None
        if names is not None and len(names) != len(support):
            raise ValueError("the field 'relation' must name each class of 'meta_train'")
        yield _Item(support, self._instance(record["meta_test"]), names)

    def _instance(self, record: Record) -> Instance:
        """Its id is its identity. Each recurs in many episodes, and is parsed once."""
        key = orjson.dumps(record)
        if key not in self._parsed:
            *_, found = fewrel.parse(record)
            if isinstance(found, str):
                raise ValueError(found.partition(": ")[2])
            self._parsed[key] = replace(found, id=found.identity, label=None, group=None)
        return self._parsed[key]

    def _locate(self, item: "_Item") -> Iterator[tuple[list[str], list[list[int]], list[int]]]:
        """The source may have one sentence, with the same mentions, under several labels."""
        classes: list[str] = []
        support = []
        for position, examples in enumerate(item.support):
            options = list(map(self._rows_by_label, examples))
            names = [item.names[position]] if item.names else sorted(set().union(*options))
            shared = [n for n in names if n not in classes and all(n in rows for rows in options)]
            if not shared:
                raise ValueError(
                    f"the examples of class {position} are not a class of their own in "
                    f"{self._source.name}, or not the one that 'relation' names"
                )
            classes.append(shared[0])
            support.append([rows[shared[0]] for rows in options])
        asked = self._rows_by_label(item.query)
        truth = next((label for label in asked if label in classes), next(iter(asked)))
        yield classes, support, [asked[truth]]

    def _rows_by_label(self, instance: Instance) -> dict[Any, int]:
        if instance.id not in self._rows:
            raise ValueError(f"{self._source.name} lacks the instance {instance.text[:60]!r}")
        return {self._source.instances[row].label: row for row in self._rows[instance.id]}

    def _hidden_test(self, items: Sequence[tuple[Place, "_Item"]]) -> EpisodeFile:
        instances: list[Instance] = []
        rows: dict[tuple[str, str | None], int] = {}

        def row_of(instance: Instance, label: str | None = None) -> int:
            if (instance.id, label) not in rows:
                rows[instance.id, label] = len(instances)
                instances.append(replace(instance, label=label))
            return rows[instance.id, label]

        episodes = []
        for place, item in items:
            positions = range(len(item.support))
            support = [
                [row_of(example, item.names[n] if item.names else None) for example in examples]
                for n, examples in enumerate(item.support)
            ]
            classes = item.names or [str(position) for position in positions]
            episodes.append(FileEpisode(place, classes, support, [row_of(item.query)]))
        source = Source(self._path.stem, instances)
        return EpisodeFile(episodes, source, in_fewrel_layout=True, is_hidden_test=True)


@dataclass(frozen=True)
class _Item:
    support: list[list[Instance]]
    query: Instance
    names: list[str] | None


def is_list_of_positions(path: Path) -> bool:
    """Whether a file is in FewRel's output layout, such as `[3, 0, -1]`."""
    with open_utf8(path) as file:
        start = b"".join(file.read(1000).split())
    return start.startswith(b"[") and not start.startswith(b"[{")


def with_predictions(file: EpisodeFile, path: Path) -> EpisodeFile:
    """The episodes, each with the choices that the file at `path` gives for it."""
    read = _read_positions if is_list_of_positions(path) else _read_labels
    pairs = zip(file.episodes, read(path, file), strict=True)
    return replace(file, episodes=[replace(each, predicted=chosen) for each, chosen in pairs])


def _read_positions(path: Path, file: EpisodeFile) -> Iterator[list[int]]:
    positions = read_json(path)
    if len(positions) != (asked := sum(len(episode.queries) for episode in file.episodes)):
        cause = f"this has {len(positions):,} predictions, but the episodes have {asked:,} queries"
        raise input_error(path, None, cause)
    first = 0
    for episode in file.episodes:
        chosen, last = positions[first : first + len(episode.queries)], len(episode.classes) - 1
        for number, position in enumerate(chosen, first + 1):
            if type(position) is not int or not NONE_OF_THE_ABOVE <= position <= last:
                cause = f"{position!r} is not a class from 0 to {last}, or -1 for none of them"
                raise input_error(path, f"item {number}", cause)
        first += len(chosen)
        yield chosen


def _read_labels(path: Path, file: EpisodeFile) -> Iterator[list[int]]:
    records = list(json_records(path))
    if len(records) != len(file.episodes):
        cause = f"this has {len(records):,} episodes, but {len(file.episodes):,} are replayed"
        raise input_error(path, None, cause)

    def parse(pair: tuple[Record, FileEpisode]) -> Iterator[list[int]]:
        record, episode = pair
        ids = [file.source.instances[row].id for row in episode.queries]
        if list(map(str, record.get("queries", ids))) != ids:
            raise ValueError(
                f"these are not the queries of the episodes' {in_words(episode.place)}"
            )
        labels = list(map(name_of, _list_in(record, "predicted")))
        if len(labels) != len(ids):
            raise ValueError(f"there are {len(labels)} predictions for {len(ids)} queries")
        positions = {None: NONE_OF_THE_ABOVE} | {name: n for n, name in enumerate(episode.classes)}
        if unknown := [label for label in labels if label not in positions]:
            raise ValueError(
                f"{unknown[0]!r} is not one of the episode's classes "
                f"({', '.join(episode.classes)}), or null for none of them"
            )
        yield [positions[label] for label in labels]

    pairs = zip(records, file.episodes, strict=True)
    rows = ((place, (record, episode)) for (place, record), episode in pairs)
    return (chosen for _, chosen in parse_rows(path, rows, parse))
