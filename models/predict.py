"""`tinyrel predict`: a file of queries, streamed through a Classifier."""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson

from tinyrel.convert import input_files
from tinyrel.formats import format_for, read_instances
from tinyrel.instance import Instance
from tinyrel.io.tables import write_table
from tinyrel.io.writing import refuse_overwrite, write_json_lines
from tinyrel.models.build import choose_device
from tinyrel.models.classifier import Classifier, Prediction
from tinyrel.models.model_folder import load_model
from tinyrel.models.workers import Parcel, map_with_models
from tinyrel.runtime.progress import progress_bar, warn
from tinyrel.schema import Schema
from tinyrel.sources import load_source

_QUERIES_A_CHUNK = 512


def predict_file(
    queries: str | Path,
    support: str | Path,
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
    models = [Path(options[key]).glob("*") for key in ("model", "encoder") if options.get(key)]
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
    parcels = {}
    if model := options.get("model"):
        # A fault in the model is best reported here, under the name that the user gave.
        _, config = load_model(Path(model), choose_device("cpu"))
        parcels["model"] = Parcel.of_path(Path(model).absolute())
        if own := Parcel.of_model(config.recipe.encoder):
            parcels["model's encoder"] = own
    if parcel := Parcel.of_model(options.get("encoder")):
        parcels["encoder"] = parcel
    return parcels


def _unpack(parcels: dict[str, Parcel]) -> dict[str, str]:
    """The options that name a folder, as this machine has it."""
    parcels = dict(parcels)
    if encoder := parcels.pop("model's encoder", None):
        model = parcels["model"]
        config = orjson.loads(model.files["config.json"])
        config["recipe"]["encoder"] = encoder.unpack()
        parcels["model"] = Parcel(model.name, {**model.files, "config.json": orjson.dumps(config)})
    return {option: parcel.unpack() for option, parcel in parcels.items()}


def _chunks(queries: Iterator[Instance]) -> Iterator[list[Instance]]:
    """At least one, so that a bad support set is refused even when there is no query."""
    yield list(islice(queries, _QUERIES_A_CHUNK))
    yield from iter(lambda: list(islice(queries, _QUERIES_A_CHUNK)), [])


def _read(queries: str | Path, schema: Schema | None) -> Iterator[Instance]:
    """A query whose entity types name one of the schema's groups is classified within it."""
    notes: Counter[str] = Counter()
    is_file = Path(queries).is_file()
    for query in (
        read_instances(Path(queries), notes=notes) if is_file else load_source(queries).instances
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
