"""`tinyrel predict`: a file of queries, streamed through a Classifier."""

from collections import Counter
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from tinyrel.convert import input_files
from tinyrel.formats import format_for, write_instances
from tinyrel.instance import Instance
from tinyrel.io.writing import refuse_overwrite, write_json_lines
from tinyrel.models.classifier import Classifier, Prediction
from tinyrel.models.classifier.prediction import NO_EXAMPLES
from tinyrel.runtime.progress import warn
from tinyrel.schema import Schema
from tinyrel.sources import Data


def predict_file(
    queries: Data,
    support: Data | None,
    out: str | Path,
    threshold: float = 0,
    *,
    schema: Schema | str | Path | None = None,
    **options: Any,
) -> Counter[str | None]:
    """Write each query with its `label` and `scores`, in order, and count the labels given.

    `options` are the Classifier's. A table, by `out`'s suffix, gets the best score as `confidence`.
    """
    out = Path(out)
    is_table = format_for(out) != "jsonl"
    folders = (options.get(key) for key in ("model", "encoder", "judge"))
    models = [Path(folder).glob("*") for folder in folders if isinstance(folder, str | Path)]
    sources = [input_files(source) for source in (queries, support) if source is not None]
    schemas = [Path(schema)] if isinstance(schema, str | Path) else []
    refuse_overwrite(out, chain(schemas, *sources, *models))
    classifier = Classifier(support, schema=schema, **options)
    counts: Counter[str | None] = Counter()
    strangers: Counter[str] = Counter()

    def predictions() -> Generator[Prediction, None, None]:
        for prediction in classifier.predict(queries, threshold):
            counts[prediction.label] += 1
            if prediction.unlabelled == NO_EXAMPLES:
                strangers[_group_name(prediction.query)] += 1
            yield prediction

    with closing(predictions()) as stream:
        if is_table:
            write_instances(map(_table_row, stream), out)
        else:
            write_json_lines(out, (prediction.to_dict() for prediction in stream))
    for group, count in strangers.most_common():
        warn(f"No examples for the group {group}, so {count:,} queries got no label.")
    return counts


def _group_name(query: Instance) -> str:
    return query.group or "-".join(str(span.type) for span in query.spans.values())


def _table_row(prediction: Prediction) -> Instance:
    row = prediction.instance
    fields = {name: value for name, value in row.extra.items() if name != "scores"}
    return replace(
        row, extra=fields | {"confidence": max(prediction.scores.values(), default=None)}
    )
