"""Documents and dictionaries to a queue of candidate sentences."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from tinyrel.crawlers.align.candidates import Candidates
from tinyrel.crawlers.align.dictionary import DictionaryFile, load_dictionary
from tinyrel.crawlers.align.pairs import Job, align_chunk
from tinyrel.crawlers.align.ranking import LAST_BELOW, rank
from tinyrel.crawlers.corpus import Corpus
from tinyrel.crawlers.report import count_lines
from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats import format_for
from tinyrel.io.writing import atomic_write, refuse_overwrite
from tinyrel.runtime.parallel import map_chunks
from tinyrel.runtime.progress import progress_bar
from tinyrel.schema import Schema, default_schema


@dataclass
class AlignReport:
    names: int = 0
    sentences: int = 0
    groups: Counter[str] = field(default_factory=Counter)
    """The candidates written, by group."""
    ranked_last: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)

    @property
    def candidates(self) -> int:
        return self.groups.total()

    def summary(self) -> str:
        lines = [
            f"{self.candidates:,} candidates from {self.sentences:,} sentences "
            f"and {self.names:,} names.",
            *count_lines("By group", self.groups),
            *count_lines(f"Ranked last, with scores under {LAST_BELOW}", self.ranked_last),
            *count_lines("Dropped", self.dropped),
        ]
        if not self.candidates and self.sentences:
            lines.append("If the dictionaries are short of names, try `tinyrel propose`.")
        return "\n".join(lines)


def align(
    corpora: Iterable[Path | str],
    dictionaries: Iterable[Path | str],
    out: Path | str,
    *,
    schema: Schema | None = None,
    text_fields: Sequence[str] = (),
    min_score: float = 0,
    limit: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> AlignReport:
    """Write the corpora's candidates to `out` as instance JSON Lines, best first.

    Each dictionary is `TYPE=FILE` or a table of names and types. Chunks of documents run on
    `workers` local processes, or on the Dask cluster of a `scheduler`. The output is the same.
    """
    out, schema, report = Path(out), schema or default_schema(), AlignReport()
    corpus = Corpus(corpora, text_fields)
    files = [DictionaryFile.parse(given) for given in dictionaries]
    refuse_overwrite(out, [*corpus.paths, *(file.path for file in files)])
    if format_for(out) != "jsonl":
        cause = "candidates are JSON Lines; write a .jsonl file, which `tinyrel convert` can take"
        raise input_error(out, None, cause)
    dictionary = load_dictionary(files, schema, report.dropped)
    report.names = len(dictionary.names)
    groups = tuple((group.head, group.tail) for group in schema.groups)
    job = Job(dictionary, tuple(schema.types), groups)
    _require_a_group(job)

    # The spool lies beside the output, since the temporary folder may be held in memory.
    with atomic_write(out) as file, tempfile.TemporaryFile(dir=out.parent) as spool:
        candidates = Candidates(spool, list(schema.groups_by_name))
        with progress_bar("Aligning", None):
            work = partial(align_chunk, job)
            for chunk in map_chunks(work, corpus.chunks(), workers, scheduler):
                candidates.add(chunk.batch)
                report.sentences += chunk.sentences
                report.dropped += chunk.dropped
            ranking = rank(candidates)
            good = int(np.count_nonzero(ranking.scores >= min_score))
            written = good if limit is None else min(good, limit)
            file.writelines(
                candidates.json_lines(ranking.order[:written], ranking.scores[:written])
            )

    report.ranked_last = ranking.ranked_last
    report.dropped += corpus.dropped
    report.dropped["duplicate sentences"] = ranking.duplicate_sentences
    report.dropped[f"candidates that score under {min_score}"] = len(ranking.order) - good
    report.dropped[f"candidates beyond the best {limit}"] = good - written
    report.dropped = +report.dropped
    counts = np.bincount(candidates.rows["group"][ranking.order[:written]])
    report.groups.update(
        {group.name: int(count) for group, count in zip(schema.groups, counts, strict=False)}
    )
    return report


def _require_a_group(job: Job) -> None:
    present = {kind for types in job.dictionary.types for kind in types}
    if not any({head, tail} <= present for head, tail in job.groups):
        needs = ", ".join(f"{head} with {tail}" for head, tail in job.groups)
        raise TinyrelError(
            f"the dictionaries hold only {' and '.join(sorted(present))} names, but the schema "
            f"pairs {needs}; add a dictionary"
        )
