"""Terms that the dictionaries lack, found in lists beside terms that they have."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tinyrel.crawlers.align.dictionary import (
    Dictionaries,
    list_dictionaries,
    load_dictionary,
    paths_of,
)
from tinyrel.crawlers.align.endings import Endings
from tinyrel.crawlers.align.folding import fold
from tinyrel.crawlers.align.sentences import split_sentences
from tinyrel.crawlers.align.spellings import close_gaps
from tinyrel.crawlers.corpus import Corpora, Corpus
from tinyrel.crawlers.propose.enumerations import Item, Names, enumerations
from tinyrel.crawlers.report import count_lines
from tinyrel.errors import input_error
from tinyrel.io.tables import write_table
from tinyrel.io.writing import refuse_overwrite
from tinyrel.runtime.progress import notice, progress_bar
from tinyrel.schema import Schema, default_schema

_NEIGHBOURS = 3
_LISTS_REMEMBERED = 30
_EXAMPLES = 2
_SEPARATED = re.compile(r"[、,，].*[、,，和及或]|、| and | or ")


class Proposal(NamedTuple):
    name: str
    type: str
    score: float
    lists: int
    """In how many different lists it stands beside a known name, up to 30."""
    beside: str
    examples: tuple[str, ...]


@dataclass
class _Evidence:
    spelling: str
    contexts: set[int] = field(default_factory=set)
    weight: float = 0
    votes: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    neighbours: Counter[str] = field(default_factory=Counter)
    examples: list[str] = field(default_factory=list)


def propose(
    corpora: Corpora,
    dictionaries: Dictionaries,
    out: Path | str | None = None,
    *,
    schema: Schema | None = None,
    text_fields: Sequence[str] = (),
    limit: int = 1000,
) -> list[Proposal]:
    """Terms that the dictionaries lack, best first. Takes the same input as `align`.

    With `out`, they are also written to a CSV, TSV or xlsx table, which is itself a dictionary.
    """
    corpus = Corpus(corpora, text_fields, strings_may_be_files=out is not None)
    given = list_dictionaries(dictionaries)
    if out is not None:
        _require_a_new_table(Path(out), [*corpus.paths, *paths_of(given)])
    dropped: Counter[str] = Counter()
    dictionary = load_dictionary(given, schema or default_schema(), dropped)
    for line in count_lines("Dropped", dropped):
        notice(line)
    known = dict(zip(dictionary.names, dictionary.types, strict=True))

    found: dict[str, _Evidence] = {}
    with progress_bar("Reading lists", None):
        for sentence, folded in _sentences(corpus):
            for items in enumerations(folded, known):
                _gather(sentence, items, known, found)

    endings = Endings(dictionary)
    proposals = [_judge(name, evidence, endings) for name, evidence in found.items()]
    proposals = sorted(proposals, key=lambda proposal: -proposal.score)[:limit]
    if out is not None:
        _write(Path(out), proposals)
    return proposals


def _require_a_new_table(out: Path, inputs: list[Path]) -> None:
    refuse_overwrite(out, inputs)
    if out.exists():
        raise input_error(out, None, "this may hold your edits; delete it or choose another name")
    if out.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise input_error(out, None, "proposals are a table; name a .xlsx, .csv or .tsv file")


def _write(out: Path, proposals: list[Proposal]) -> None:
    columns = ["name", "type", "score", "lists", "beside"]
    columns += [f"example {n + 1}" for n in range(_EXAMPLES)]
    rows = [
        [*cells, *examples, *[""] * (_EXAMPLES - len(examples))] for *cells, examples in proposals
    ]
    write_table(out, columns, rows)


def _sentences(corpus: Corpus) -> Iterator[tuple[str, str]]:
    """Each sentence that may hold a list, and the same sentence folded."""
    for chunk in corpus.chunks():
        for document in chunk:
            sentences = split_sentences(document.text)
            texts = [close_gaps(text) for text in sentences if _SEPARATED.search(text)]
            yield from zip(texts, fold("\n".join(texts)).split("\n"), strict=False)


def _gather(sentence: str, items: list[Item], known: Names, found: dict[str, _Evidence]) -> None:
    """Each unknown item gets a vote from each known name near it in the list."""
    for place, item in enumerate(items):
        if item.name in known or not item.certainty:
            continue
        near = items[max(place - _NEIGHBOURS, 0) : place] + items[place + 1 :][:_NEIGHBOURS]
        voters = [other.name for other in near if other.name in known]
        if not voters:
            continue
        if item.name not in found:
            found[item.name] = _Evidence(sentence[item.start : item.start + len(item.name)])
        evidence = found[item.name]
        # A list that is copied from page to page is evidence only once.
        context = hash(tuple(other.name for other in near))
        if context in evidence.contexts or len(evidence.contexts) >= _LISTS_REMEMBERED:
            continue
        evidence.contexts.add(context)
        evidence.weight += item.certainty
        evidence.neighbours.update(voters)
        for voter in voters:
            for kind in known[voter]:
                evidence.votes[kind] += item.certainty / len(known[voter]) / (len(near) + 1)
        if len(evidence.examples) < _EXAMPLES:
            evidence.examples.append(sentence)


def _judge(name: str, evidence: _Evidence, endings: Endings) -> Proposal:
    """The lists' votes for a type, weighed by how well the name's ending fits that type."""
    # The first factor is the share of the votes, and the second grows to 1 with their number.
    scores = {
        kind: (votes / (evidence.weight + 1) * votes / (votes + 0.5)) ** 0.5
        * (0.25 + 0.75 * endings.fit(name, kind))
        for kind, votes in evidence.votes.items()
    }
    kind = max(scores, key=scores.__getitem__)
    beside = " | ".join(neighbour for neighbour, _ in evidence.neighbours.most_common(4))
    score, lists = round(scores[kind], 3), len(evidence.contexts)
    return Proposal(evidence.spelling, kind, score, lists, beside, tuple(evidence.examples))
