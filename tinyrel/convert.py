"""A SOURCE written in another format."""

from pathlib import Path

from tinyrel.formats import brat, format_for, write_instances
from tinyrel.io.writing import refuse_overwrite
from tinyrel.runtime.collector import collector_paused
from tinyrel.schema import Schema
from tinyrel.sources import Data, Source, load_source, source_path
from tinyrel.sources.published import CARD, MANIFEST, read_manifest


@collector_paused()
def convert(
    source: Data,
    out: str | Path,
    to: str | None = None,
    *,
    schema: Schema | None = None,
    include_adjudicated: bool = False,
) -> Source:
    """Write a SOURCE or data in memory to `out`, and return it as read. For `to`, see `format_for`.

    A file with other content at `out` is kept beside it as NAME~.
    """
    out = Path(out)
    format = format_for(out, to)
    refuse_overwrite(out, input_files(source))
    loaded = load_source(source, schema=schema, include_adjudicated=include_adjudicated)
    # A named dataset's own file is known only now.
    refuse_overwrite(out, loaded.files)
    write_instances(loaded.instances, out, format)
    return loaded


def input_files(source: Data) -> list[Path]:
    """Every file of the user's that a SOURCE consists of, for `refuse_overwrite`."""
    if (path := source_path(source)) is None:
        return []
    manifest = read_manifest(path)
    published = [MANIFEST, CARD, *manifest.files] if manifest else []
    return [path, *brat.files_of(path), *(path / name for name in published)]
