"""A SOURCE written in another format."""

from pathlib import Path

from tinyrel.formats import brat, format_for, write_instances
from tinyrel.io.writing import refuse_overwrite
from tinyrel.schema import Schema
from tinyrel.sources import Source, collector_paused, load_source, source_path
from tinyrel.sources.published import CARD, MANIFEST, read_manifest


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
    refuse_overwrite(out, input_files(source))
    loaded = load_source(source, schema=schema, include_adjudicated=include_adjudicated)
    # A named dataset's own file is known only now.
    refuse_overwrite(out, loaded.files)
    write_instances(loaded.instances, out, format)
    return loaded


def input_files(source: str | Path) -> list[Path]:
    """Every file of the user's that a SOURCE consists of, for `refuse_overwrite`."""
    if (path := source_path(source)) is None:
        return []
    manifest = read_manifest(path)
    published = [MANIFEST, CARD, *manifest.files] if manifest else []
    return [path, *brat.files_of(path), *(path / name for name in published)]
