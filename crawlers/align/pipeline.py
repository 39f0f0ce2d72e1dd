"""Documents and dictionaries to a queue of candidate sentences."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, overload

import numpy as np
import orjson

from tinyrel.crawlers.align.candidates import Candidates
from tinyrel.crawlers.align.chunks import Job, align_chunk
from tinyrel.crawlers.align.dictionary import (
    Dictionaries,
    Dictionary,
    list_dictionaries,
    load_dictionary,
    paths_of,
)
from tinyrel.crawlers.align.output import (
    LineFormat,
    Queue,
    write_in_order,
    write_in_parallel,
)
from tinyrel.crawlers.align.ranking import LAST_BELOW, rank
from tinyrel.crawlers.align.tag_types import types_of_tags
from tinyrel.crawlers.align.tagging import Tagger, Tagging, load_tagger, names_a_model
from tinyrel.crawlers.corpus import Corpora, Corpus
from tinyrel.crawlers.report import count_lines
from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats import format_for
from tinyrel.instance import Instance
from tinyrel.io.writing import atomic_write, refuse_overwrite, scratch_beside
from tinyrel.runtime.parallel import map_chunks
from tinyrel.runtime.progress import notice, progress_bar, warn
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
        names = f" and {self.names:,} names" if self.names else ""
        lines = [
            f"{self.candidates:,} candidates from {self.sentences:,} sentences{names}.",
            *count_lines("By group", self.groups),
            *count_lines(f"Ranked last, with scores under {LAST_BELOW}", self.ranked_last),
            *count_lines("Dropped", self.dropped),
        ]
        if not self.candidates and self.sentences and self.names:
            lines.append("If the dictionaries are short of names, try `tinyrel propose`.")
        return "\n".join(lines)


@overload
def align(
    corpora: Corpora,
    dictionaries: Dictionaries | None,
    out: Path | str,
    *,
    schema: Schema | None = None,
    ner: Tagger | Path | str | None = None,
    ner_types: Mapping[str, str | None] | None = None,
    device: str | None = None,
    text_fields: Sequence[str] = (),
    min_score: float = 0,
    limit: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> AlignReport: ...
@overload
def align(
    corpora: Corpora,
    dictionaries: Dictionaries | None = None,
    *,
    out: Path | str,
    schema: Schema | None = None,
    ner: Tagger | Path | str | None = None,
    ner_types: Mapping[str, str | None] | None = None,
    device: str | None = None,
    text_fields: Sequence[str] = (),
    min_score: float = 0,
    limit: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> AlignReport: ...
@overload
def align(
    corpora: Corpora,
    dictionaries: Dictionaries | None = None,
    out: None = None,
    *,
    schema: Schema | None = None,
    ner: Tagger | Path | str | None = None,
    ner_types: Mapping[str, str | None] | None = None,
    device: str | None = None,
    text_fields: Sequence[str] = (),
    min_score: float = 0,
    limit: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> Iterator[Instance]: ...
def align(
    corpora: Corpora,
    dictionaries: Dictionaries | None = None,
    out: Path | str | None = None,
    *,
    schema: Schema | None = None,
    ner: Tagger | Path | str | None = None,
    ner_types: Mapping[str, str | None] | None = None,
    device: str | None = None,
    text_fields: Sequence[str] = (),
    min_score: float = 0,
    limit: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> AlignReport | Iterator[Instance]:
    """Find the sentences that name two entities, and give each pair as a candidate, best first.

    `corpora` holds texts, documents as dicts, or files; or it is a pandas frame or a Dataset.
    `dictionaries` maps each type to its names, or lists files as `TYPE=FILE` or `FILE`. With a
    schema of events they hold trigger words, and each occurrence of one is a candidate.

    `ner` finds mentions too, or alone. It is "jieba", the name or folder of a Hugging Face model,
    which runs on `device`, or a `Tagger`. Its tags are matched to the schema's types by name, and
    `ner_types` maps those that differ, as in {"ORG": "employer"}.

    With `out`, the candidates are written there as JSON Lines and a report is returned. Without
    it, they are returned as an iterator of Instances, and a file in `corpora` must be a `Path`.

    Chunks of documents run on `workers` local processes, or on the Dask cluster of a `scheduler`.
    The result is the same.
    """
    if limit is not None and limit < 0:
        raise TinyrelError(f"the limit cannot be negative, as {limit} is")
    schema, report = schema or default_schema(), AlignReport()
    corpus = Corpus(corpora, text_fields, strings_may_be_files=out is not None)
    given = list_dictionaries(dictionaries)
    if out is not None:
        out = Path(out)
        refuse_overwrite(out, [*corpus.paths, *paths_of(given)])
        if format_for(out) != "jsonl":
            cause = (
                "candidates are JSON Lines; write a .jsonl file, which `tinyrel convert` can take"
            )
            raise input_error(out, None, cause)
    _check_sources(schema, bool(given), ner, ner_types, device)
    dictionary = load_dictionary(given, schema, report.dropped) if given else Dictionary((), ())
    report.names = len(dictionary.names)
    tagger = None if ner is None else load_tagger(ner, device)
    job = _job(schema, dictionary, tagger, ner_types or {})
    if names_a_model(ner) and workers > 1 and scheduler is None:
        notice("A model uses all the cores, or the GPU, from one process. Starting no workers.")
        workers = 1

    def find(spool: IO[bytes]) -> tuple[LineFormat, Queue]:
        candidates = Candidates(spool)
        chunks = corpus.chunks(for_local_workers=workers > 1)
        for chunk in map_chunks(partial(align_chunk, job), chunks, workers, scheduler):
            candidates.add(chunk.batch)
            report.sentences += chunk.sentences
            report.dropped += chunk.dropped
        queue = _best(candidates, schema, min_score, limit, report)
        return LineFormat(schema.groups, list(candidates.wordings)), queue

    if out is None:
        # This caller gets no report, so what is wrong with the dictionaries is said aloud.
        for reason, count in report.dropped.items():
            warn(f"Dropped {count:,} {reason}.")
        with io.BytesIO() as texts, progress_bar("Aligning", None):
            form, queue = find(texts)
            notice(report.summary())
            return _instances(form, queue, texts.getvalue())

    # The spool lies beside the output, since the temporary folder may be held in memory.
    with atomic_write(out) as file, scratch_beside(out) as spool, progress_bar("Aligning", None):
        with spool.open("wb") as spooled:
            form, queue = find(spooled)
        if report.candidates and workers > 1 and out.suffix != ".gz":
            write_in_parallel(Path(file.name), form, queue, spool, workers)
        elif report.candidates:
            write_in_order(file, form, queue.parts(), spool)
    return report


def _best(
    candidates: Candidates,
    schema: Schema,
    min_score: float,
    limit: int | None,
    report: AlignReport,
) -> Queue:
    """Rank the candidates, and count in the report those that are kept and those that are not."""
    ranking = rank(candidates, of_triggers=schema.is_events)
    good = int(np.count_nonzero(ranking.scores >= min_score))
    kept = good if limit is None else min(good, limit)
    report.ranked_last = ranking.ranked_last
    report.dropped["duplicate sentences"] = ranking.duplicate_sentences
    report.dropped[f"candidates that score under {min_score}"] = len(ranking.order) - good
    report.dropped[f"candidates beyond the best {limit}"] = good - kept
    report.dropped = +report.dropped
    counts = np.bincount(candidates.rows["group"].take(ranking.order[:kept]))
    report.groups.update(dict(zip(schema.groups_by_name, counts.tolist(), strict=False)))
    return Queue.of(candidates, ranking.order[:kept], ranking.scores[:kept])


def _instances(form: LineFormat, queue: Queue, spool: bytes) -> Iterator[Instance]:
    """The candidates as they would be read back from a file."""
    for part in queue.parts():
        for block in form.blocks(part, spool):
            for line in block.splitlines():
                yield Instance.from_dict(orjson.loads(line))


def _check_sources(
    schema: Schema,
    has_dictionaries: bool,
    ner: Tagger | Path | str | None,
    ner_types: Mapping[str, str | None] | None,
    device: str | None,
) -> None:
    """Refuse a run that could find nothing, and options that would have no effect."""
    if schema.is_events and (ner is not None or not has_dictionaries):
        raise TinyrelError("events are found by a list of trigger words: give --dict, and no --ner")
    if ner is None and not has_dictionaries:
        raise TinyrelError(
            "give at least one dictionary (--dict), or a tagger such as "
            "--ner dslim/bert-base-NER for English or --ner jieba for Chinese"
        )
    if ner_types and ner is None:
        raise TinyrelError("--ner-type maps a tagger's tags; give the tagger with --ner")
    if device and not names_a_model(ner):
        raise TinyrelError("--device is for a model that --ner names")


def _job(
    schema: Schema,
    dictionary: Dictionary,
    tagger: Tagger | None,
    ner_types: Mapping[str, str | None],
) -> Job:
    if schema.is_events:
        return Job(dictionary, types=(), groups=(), finds_triggers=True)
    types = tuple(schema.types)
    groups = tuple((group.head, group.tail) for group in schema.groups)
    present = {kind for kinds in dictionary.types for kind in kinds}
    holder, remedy, tagging = "the dictionaries hold", "add a dictionary", None
    if tagger is not None:
        tag_types = types_of_tags(tagger.tags, schema, ner_types)
        tagging = Tagging(tagger, {tag: types.index(kind) for tag, kind in tag_types.items()})
        holder = "the tagger and the dictionaries give" if present else "the tagger gives"
        remedy += f", or map one of its tags ({', '.join(tagger.tags)}) with --ner-type TAG=TYPE"
        present.update(tag_types.values())
    if not any({head, tail} <= present for head, tail in groups):
        needs = ", ".join(f"{head} with {tail}" for head, tail in groups)
        raise TinyrelError(
            f"{holder} only {' and '.join(sorted(present))} names, but the schema "
            f"pairs {needs}; {remedy}"
        )
    missing = sorted({kind for group in groups for kind in group} - present)
    if missing and tagger is not None:
        warn(f"Nothing finds names of the type {' or '.join(missing)}; {remedy}.")
    return Job(dictionary, types, groups, tagging=tagging)
