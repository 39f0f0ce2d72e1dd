"""`tinyrel predict`: a file of queries, streamed through a Classifier."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from tinyrel.files import refuse_overwrite, write_json_lines
from tinyrel.formats import format_for, read_instances
from tinyrel.instance import Instance
from tinyrel.models.classifier import Classifier, Prediction
from tinyrel.progress import notice, progress_bar
from tinyrel.schema import Schema
from tinyrel.sources import load_source, source_path
from tinyrel.tables import write_table


def predict_file(
    queries: str | Path, support: str | Path, out: str | Path, threshold: float = 0, **options: Any
) -> Counter[str | None]:
    """Write each query with its `label` and `scores`, in order, and count the labels given.

    `options` are the Classifier's. A table, by `out`'s suffix, gets the best score as `confidence`.
    """
    out, examples = Path(out), load_source(support)
    examples.require_labels()
    refuse_overwrite(out, [source_path(queries), *examples.files])
    if options.get("model"):
        refuse_overwrite(out, Path(options["model"]).glob("*"))
    classifier = Classifier(examples.instances, **options)
    counts: Counter[str | None] = Counter()

    def predictions() -> Iterator[Prediction]:
        with progress_bar("Predicting", None) as advance:
            for prediction in classifier.predict(_read(queries, examples.schema), threshold):
                counts[prediction.label] += 1
                advance(1)
                yield prediction

    if format_for(out) == "jsonl":
        write_json_lines(out, (prediction.to_dict() for prediction in predictions()))
    else:
        roles = ["trigger"] if classifier.recipe.events else ["head", "tail"]
        mentions = [column for role in roles for column in (role, f"{role}_start")]
        columns = ["id", "text", *mentions, "group", "label", "confidence"]
        write_table(out, columns, map(_table_row, predictions()))
    return counts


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
        notice(f"{queries}: {count:,} {note}")


def _table_row(prediction: Prediction) -> list[object]:
    query = prediction.query
    mentions = [(span.text, span.start) for span in query.spans.values()]
    confidence = max(prediction.scores.values(), default=None)
    return [query.id, query.text, *chain(*mentions), query.group, prediction.label, confidence]
