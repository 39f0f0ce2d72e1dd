"""`tinyrel predict`: a file of queries, streamed through a Classifier."""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tinyrel.convert import input_files
from tinyrel.formats import format_for, read_instances
from tinyrel.instance import Instance
from tinyrel.io.tables import write_table
from tinyrel.io.writing import refuse_overwrite, write_json_lines
from tinyrel.models.classifier import Classifier, Prediction
from tinyrel.models.common.devices import choose_device
from tinyrel.models.config import PATH_SETTINGS
from tinyrel.models.model_folder import load_model, read_stored_model
from tinyrel.models.workers import Parcel, map_with_models
from tinyrel.runtime.progress import progress_bar, warn
from tinyrel.schema import Schema
from tinyrel.sources import Data, as_instances, load_source

_QUERIES_A_CHUNK = 1024


def predict_file(
    queries: Data,
    support: Data,
    out: str | Path,
    threshold: float = 0,
    *,
    workers: int = 1,
    scheduler: str | None = None,
    **options: Any,
) -> Counter[str | None]:
    """Write each query with its `label` and `scores`, in order, and count the labels given.

    `options` are the Classifier's. A table, by `out`'s suffix, gets the best score as `confidence`.
    Chunks of queries run on `workers` local processes, or on the Dask cluster of a `scheduler`.
    """
    out, examples = Path(out), load_source(support)
    examples.require_labels()
    is_table = format_for(out) != "jsonl"
    folders = (options.get(key) for key in ("model", "encoder"))
    models = [Path(folder).glob("*") for folder in folders if isinstance(folder, str | Path)]
    refuse_overwrite(
        out, chain(input_files(queries), input_files(support), examples.files, *models)
    )
    job = _Job(examples.instances, threshold, options, {} if scheduler is None else _pack(options))
    counts: Counter[str | None] = Counter()

    def predictions() -> Generator[Prediction, None, None]:
        chunks = _chunks(_read(queries, examples.schema))
        with progress_bar("Predicting", None) as advance:
            for chunk in map_with_models(job, chunks, workers, scheduler):
                counts.update(prediction.label for prediction in chunk)
                advance(len(chunk))
                yield from chunk

    with closing(predictions()) as stream:
        if is_table:
            roles = examples.instances[0].spans
            mentions = [column for role in roles for column in (role, f"{role}_start")]
            columns = ["id", "text", *mentions, "group", "label", "confidence"]
            write_table(out, columns, map(_table_row, stream))
        else:
            write_json_lines(out, (prediction.to_dict() for prediction in stream))
    return counts


@dataclass
class _Job:
    """Classifies chunks of queries. Each process builds the classifier once."""

    support: list[Instance]
    threshold: float
    options: dict[str, Any]
    parcels: dict[str, Parcel]
    """For a cluster: the folders that the options name, and the one that the model names."""

    def __call__(self, queries: list[Instance]) -> list[Prediction]:
        return list(self._classifier.predict(queries, self.threshold))

    @cached_property
    def _classifier(self) -> Classifier:
        return Classifier(self.support, **self.options | _unpack(self.parcels))


def _pack(options: dict[str, Any]) -> dict[str, Parcel]:
    """The folders that the options name, and under "model's ..." those that the model names."""
    parcels: dict[str, Parcel | None] = {}
    if model := options.get("model"):
        # A fault in the model is best reported here, under the name that the user gave.
        _, _, stored = load_model(Path(model), choose_device("cpu"))
        parcels["model"] = Parcel.of_path(Path(model).absolute())
        for name in PATH_SETTINGS:
            parcels[f"model's {name}"] = Parcel.of_setting(name, stored.config[name])
    if isinstance(encoder := options.get("encoder"), str | Path):
        parcels["encoder"] = Parcel.of_setting("encoder", str(encoder))
    return {option: parcel for option, parcel in parcels.items() if parcel}


def _unpack(parcels: dict[str, Parcel]) -> dict[str, str]:
    """The options that name a folder, as this machine has it."""
    paths = {option: parcel.unpack() for option, parcel in parcels.items()}
    moved = {name: paths.pop(key) for name in PATH_SETTINGS if (key := f"model's {name}") in paths}
    if moved:
        stored = read_stored_model(Path(paths["model"]))
        content = stored.model_copy(update={"config": stored.config | moved}).model_dump_json()
        files = {**parcels["model"].files, "config.json": content.encode()}
        paths["model"] = Parcel(f"moved-{parcels['model'].name}", files).unpack()
    return paths


def _chunks(queries: Iterator[Instance]) -> Iterator[list[Instance]]:
    """At least one, so that a bad support set is refused even when there is no query."""
    yield list(islice(queries, _QUERIES_A_CHUNK))
    yield from iter(lambda: list(islice(queries, _QUERIES_A_CHUNK)), [])


def _read(queries: Data, schema: Schema | None) -> Iterator[Instance]:
    """A query whose entity types name one of the schema's groups is classified within it."""
    notes: Counter[str] = Counter()
    path = Path(queries) if isinstance(queries, str | Path) else None
    is_streamed = path is not None and path.is_file()
    for query in (
        read_instances(path, notes=notes) if path and is_streamed else as_instances(queries)
    ):
        query = replace(query, label=None)
        if schema and query.group is None:
            with suppress(ValueError):
                query = schema.complete(query)
        yield query
    for note, count in notes.items():
        warn(f"{queries}: {count:,} {note}")


def _table_row(prediction: Prediction) -> list[object]:
    query = prediction.query
    mentions = [(span.text, span.start) for span in query.spans.values()]
    confidence = max(prediction.scores.values(), default=None)
    return [query.id, query.text, *chain(*mentions), query.group, prediction.label, confidence]
