"""A SOURCE written in another format."""

from pathlib import Path

from tinyrel.files import refuse_overwrite
from tinyrel.formats import format_for, write_instances
from tinyrel.schema import Schema
from tinyrel.sources import Source, collector_paused, load_source, source_path


@collector_paused()
def convert(
    source: str | Path,
    out: str | Path,
    to: str | None = None,
    *,
    schema: Schema | None = None,
    include_adjudicated: bool = False,
) -> Source:
    """Write the SOURCE to `out`, and return it. For `to`, see `tinyrel.formats.format_for`."""
    out = Path(out)
    format = format_for(out, to)
    refuse_overwrite(out, [source_path(source)])
    loaded = load_source(source, schema=schema, include_adjudicated=include_adjudicated)
    refuse_overwrite(out, loaded.files)
    write_instances(loaded.instances, out, format)
    return loaded
