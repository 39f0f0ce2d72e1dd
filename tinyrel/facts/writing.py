"""Facts as a file, of the kind that its suffix names."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tinyrel.errors import input_error
from tinyrel.facts.fact import Fact
from tinyrel.facts.graphml import write_graphml
from tinyrel.facts.page import write_page
from tinyrel.io.reading import content_suffix
from tinyrel.io.tables import write_table
from tinyrel.io.writing import write_json_lines
from tinyrel.runtime.collector import collector_paused

_COLUMNS = (
    *("head", "relation", "tail", "confidence", "count", "evidence", "address", "conflicts"),
    *("head_type", "tail_type", "head_aliases", "tail_aliases", "symmetric", "evidence_id", "id"),
)


@collector_paused()
def write_facts(facts: Sequence[Fact], out: str | Path) -> None:
    """Write .csv, .tsv, .xlsx, .jsonl, .graphml or .html, whole or not at all.

    A file with other content at `out` is kept beside it as NAME~.
    """
    writer_for(Path(out))(facts, Path(out))


def writer_for(out: Path) -> Callable[[Sequence[Fact], Path], None]:
    """Raises TinyrelError for a suffix that names no kind of file that facts are written as."""
    suffix = content_suffix(out)
    if suffix not in _WRITERS or out.name.lower().endswith(".xlsx.gz"):
        raise input_error(out, None, f"facts are written as {', '.join(_WRITERS)}")
    return _WRITERS[suffix]


def _write_json_lines(facts: Sequence[Fact], out: Path) -> None:
    write_json_lines(out, (fact.to_dict() for fact in facts))


def _write_table(facts: Sequence[Fact], out: Path) -> None:
    write_table(out, _COLUMNS, map(_table_row, facts))


def _table_row(fact: Fact) -> list[object]:
    best = fact.evidence[0]
    return [
        fact.head,
        fact.relation,
        fact.tail,
        fact.confidence,
        fact.count,
        best.instance.text,
        best.address,
        " | ".join(map(str, fact.conflicts)),
        fact.head_type,
        fact.tail_type,
        " | ".join(fact.head_aliases),
        " | ".join(fact.tail_aliases),
        fact.symmetric,
        best.instance.id,
        fact.id,
    ]


_WRITERS = {
    ".csv": _write_table,
    ".tsv": _write_table,
    ".xlsx": _write_table,
    ".jsonl": _write_json_lines,
    ".graphml": write_graphml,
    ".html": write_page,
}
