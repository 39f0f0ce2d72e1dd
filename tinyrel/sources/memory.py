"""Data in memory: Instances, dicts, a pandas frame or a `datasets.Dataset`.

Frames and Datasets are known by their attributes, so that neither library has to be imported.
"""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats import UniqueIds, table
from tinyrel.formats.records import Found, Place, Record, counted, parse_rows, refuse_long
from tinyrel.instance import SPAN_ROLES, Instance, Span
from tinyrel.sources.source import Source

Data: TypeAlias = str | os.PathLike[str] | Source | Iterable[Instance | Mapping[str, Any]]
"""A dataset's name, a path, a Source, rows of Instances or dicts, a pandas frame or a Dataset."""

IN_MEMORY = "data"
"""The name of such a source, in messages and as a published folder's default."""

_EXPECTED = "a list of Instances or dicts, a pandas frame, a Dataset, a path or a dataset's name"


def read_memory(data: Any, *, unique_ids: bool = True) -> Source:
    """One instance for each row, in order. Rows are numbered from 0, as Python indexes them."""
    notes: Counter[str] = Counter()
    rows = ((f"row {index}", row) for index, row in enumerate(_rows(data)))
    ids = UniqueIds()
    instances = []
    places: dict[str, Place] = {}
    for place, instance in counted(parse_rows(IN_MEMORY, rows, _parse), notes):
        try:
            refuse_long(instance.text)
            instances.append(ids.admit(instance) if unique_ids else instance)
        except ValueError as error:
            raise input_error(IN_MEMORY, place, error) from None
        places[instances[-1].id] = place
    return Source(IN_MEMORY, instances, notes=notes, places=places)


def _rows(data: Any) -> Iterable[Any]:
    if isinstance(data, Mapping):
        if data and all(hasattr(split, "features") for split in data.values()):
            if len(data) == 1:
                return _dataset_rows(*data.values())
            raise TinyrelError(
                f"this DatasetDict has the splits {', '.join(map(str, data))}; "
                f"pass one of them, such as data[{str(next(iter(data)))!r}]"
            )
        raise TinyrelError(f"expected {_EXPECTED}, not one dict; put a single row in a list")
    if hasattr(data, "itertuples"):
        return _frame_rows(data)
    if hasattr(data, "with_format"):
        return _dataset_rows(data)
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise TinyrelError(f"expected {_EXPECTED}, not {type(data).__name__}")
    return data


def _frame_rows(frame: Any) -> Iterator[Record]:
    columns = [str(column) for column in frame.columns]
    for cells in frame.itertuples(index=False, name=None):
        yield dict(zip(columns, cells, strict=True))


def _dataset_rows(dataset: Any) -> Iterator[Record]:
    """The rows as plain Python, with each ClassLabel's name in place of its number."""
    features = dataset.features or {}
    classes = {column: kind.names for column, kind in features.items() if hasattr(kind, "int2str")}
    for batch in dataset.with_format(None).iter(batch_size=1000):
        for column, names in classes.items():
            # `datasets` marks a row that has no label with -1.
            batch[column] = [None if n is None or n < 0 else names[n] for n in batch[column]]
        for cells in zip(*batch.values(), strict=True):
            yield dict(zip(batch, cells, strict=True))


def _parse(row: Any) -> Iterator[Found]:
    if isinstance(row, Instance):
        yield row
        return
    if not isinstance(row, Mapping):
        raise ValueError(f"expected an Instance or a dict, not {type(row).__name__}")
    record = _without_missing(row)
    for key in ("id", "label", "group"):
        if key in record:
            record[key] = _whole(record[key])
    spans = [record[role] for role in SPAN_ROLES if isinstance(record.get(role), dict)]
    if not spans:
        for found in table.parse_record(record):
            # Callers match results to rows by position, so no row can be left out.
            if isinstance(found, str) and found.startswith("skipped: "):
                raise ValueError(found.removeprefix("skipped: "))
            yield found
        return
    for span in spans:
        span.update((key, _whole(span[key])) for key in ("start", "end") if key in span)
    yield Instance.from_dict(record)


def _without_missing(row: Mapping[Any, Any]) -> Record:
    """A frame or a Dataset gives every row every column, and fills the gaps with None or NaN."""
    plain = ((str(key), _plain(value)) for key, value in row.items())
    return {key: value for key, value in plain if value is not None}


def _plain(value: Any) -> Any:
    """A value as JSON would hold it: no numpy or pandas type, and None for whatever is missing."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, Span):
        return value.to_dict()
    if isinstance(value, Mapping):
        return _without_missing(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and math.isnan(value):
        return None
    return value


def _whole(value: Any) -> Any:
    """pandas turns a column of whole numbers into floats if one of them is missing."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
