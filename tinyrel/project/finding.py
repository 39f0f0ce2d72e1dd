"""Finding candidates in the project's text: first as a preview, then for the campaign."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path, PurePosixPath
from typing import Any

import orjson
from pydantic import BaseModel

from tinyrel.campaign.candidates import add_candidates, create_campaign
from tinyrel.campaign.items import StoredItem, StoredItems, turned_identity
from tinyrel.campaign.people import folded
from tinyrel.campaign.store import Campaign
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.io.reading import read_json_lines
from tinyrel.project.draft import Draft, Row, TypeRow, draft_of, schema_of
from tinyrel.project.jobs import Reporter
from tinyrel.project.links import add_owner, check_own_name
from tinyrel.project.refusals import refusal
from tinyrel.project.store import Project
from tinyrel.project.texts import (
    all_documents,
    counted,
    file_names,
    sample_documents,
    with_file_name,
)
from tinyrel.project.tools import NO_RECOGNISER, Dictionary, Document, Offer, Search, Term, Tools
from tinyrel.project.uploads import Upload, list_uploads, stored_file, text_size

MAX_CANDIDATES = 100_000
"""A larger text gives only its best candidates."""

_SAMPLE_CHARACTERS = 1_000_000
_SAMPLE_CHARACTERS_FOR_A_RECOGNISER = 12_000
_EXAMPLES = 60
_TERMS = 100
# A campaign's votes wait while candidates are added, so they go in a few at a time.
_ADDED_AT_ONCE = 500


class Preview(BaseModel):
    inputs: str
    """The `fingerprint` at the time."""
    is_whole: bool
    """Whether all the text was searched, and not a sample."""
    sentences: int
    groups: dict[str, int]
    examples: list[dict[str, Any]]
    """Candidates of each group in turn, the best first."""
    terms: list[Term]

    @property
    def candidates(self) -> int:
        return sum(self.groups.values())


class Found(BaseModel):
    """What the project's file of candidates was made from."""

    inputs: str
    sentences: int


class Enrolled(BaseModel):
    """The last time that candidates went to the campaign."""

    inputs: str
    added: int


def recogniser_of(project: Project, offer: Offer) -> str | None:
    """The owner's choice. Until then, one for the text's language, if some type can use it."""
    draft, chosen = draft_of(project), project.meta("recogniser")
    if draft is None or draft.is_events or chosen == NO_RECOGNISER:
        return None
    if chosen in offer.recognisers:
        return str(chosen)
    if not any(row.recognised_as for row in draft.types if row in draft.sought):
        return None
    fitting = (text_size(project).language, None)
    return next((name for name, tongue in offer.recognisers.items() if tongue in fitting), None)


def type_of_dictionary(upload: Upload, draft: Draft) -> Row | None:
    """The type that the owner gave it, or else the one that its file is named after."""
    stem = folded(PurePosixPath(upload.name).stem)
    for row in draft.sought:
        if row.key == upload.type:
            return row
    named = (r for r in draft.sought if stem in map(folded, (r.name, r.title.zh, r.title.en)))
    return next(named, None)


def search_of(project: Project, offer: Offer) -> Search:
    """Raises a Refusal if the labels are unfinished, or there is nothing to look for."""
    schema, draft = schema_of(project), draft_of(project) or Draft()
    dictionaries: list[Dictionary] = []
    if typed := {row.name: row.word_list for row in draft.sought if row.word_list}:
        dictionaries.append(typed)
    for upload in list_uploads(project, "dictionary"):
        path = stored_file(project, upload.number, upload.suffix)
        row = type_of_dictionary(upload, draft)
        dictionaries.append({row.name: path} if row else path)
    recogniser = recogniser_of(project, offer)
    if not dictionaries and not recogniser:
        raise refusal("no_names")
    types = [row for row in draft.sought if isinstance(row, TypeRow)]
    recognised = {row.name: row.recognised_as for row in types if row.recognised_as}
    return Search(schema, dictionaries, recogniser, recognised, project.recognised_file)


def fingerprint(project: Project, search: Search) -> str:
    """Changes with whatever decides the candidates, but not with the wording of a label."""
    texts = project.rows("SELECT id FROM uploads WHERE documents > 0 ORDER BY id")
    groups = [(group.name, group.head, group.tail) for group in search.schema.groups]
    parts = [texts, groups, search.dictionaries, search.recogniser, search.recognised]
    return hashlib.sha256(orjson.dumps(parts, default=lambda path: path.name)).hexdigest()


def make_preview(project: Project, tools: Tools, report: Reporter) -> None:
    search = _ready_search(project, tools)
    inputs = fingerprint(project, search)
    size = _SAMPLE_CHARACTERS_FOR_A_RECOGNISER if search.recogniser else _SAMPLE_CHARACTERS
    characters = text_size(project).characters
    is_whole = characters <= size
    if is_whole:
        path, sentences = project.candidates_file, _find_all(project, tools, search, report)
    else:
        advance = report.counter("finding", size)
        path = project.scratch_folder / "sample.jsonl"
        sentences = _align(project, tools, sample_documents(project, size), search, path, advance)
    by_group = defaultdict(list)
    for _, candidate in read_json_lines(path):
        by_group[candidate["group"]].append(candidate)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_group.values())))
    examples, names = map(Instance.from_dict, islice(in_turn, _EXAMPLES)), file_names(project)
    terms = []
    if search.dictionaries:
        advance = report.counter("proposing", characters)
        terms = tools.propose(counted(all_documents(project), advance), search, _TERMS)
    preview = Preview(
        inputs=inputs,
        is_whole=is_whole,
        sentences=sentences,
        groups={group.name: len(by_group[group.name]) for group in search.schema.groups},
        examples=[with_file_name(example, names).to_dict() for example in examples],
        terms=terms,
    )
    project.keep(preview)


def fill_campaign(project: Project, tools: Tools, report: Reporter, labels_as: str = "") -> None:
    """Create the campaign, or add the candidates that it lacks and correct their types.

    `labels_as` is the name under which the owner labels too.
    """
    if labels_as and not project.has_campaign:
        check_own_name(labels_as)
    search = _ready_search(project, tools)
    inputs = fingerprint(project, search)
    _find_all(project, tools, search, report)
    report("adding")
    candidates = [Instance.from_dict(row) for _, row in read_json_lines(project.candidates_file)]
    if project.has_campaign:
        added = _add(project, candidates, report)
    elif candidates:
        added = _create(project, candidates, search, labels_as)
    else:
        raise refusal("no_candidates")
    project.keep(Enrolled(inputs=inputs, added=added))


def _create(project: Project, candidates: list[Instance], search: Search, labels_as: str) -> int:
    """The campaign appears only when it is whole."""
    folder = project.scratch_folder / Campaign.KIND
    create_campaign(folder, [], [], schema=search.schema)
    with Campaign(folder) as campaign:
        with campaign.writing():
            campaign.set_meta("name", project.name)
        add_owner(campaign, labels_as)
        added = add_candidates(campaign, candidates)
        campaign.live_in(project.campaign_folder)
    with project.writing():
        # The form stays open while the text is searched.
        if schema_of(project) != search.schema:
            raise refusal("labels_changed")
        folder.rename(project.campaign_folder)
    return added


def _add(project: Project, candidates: list[Instance], report: Reporter) -> int:
    added = 0
    found = {(candidate.identity, candidate.group) for candidate in candidates}
    with project.campaign() as campaign:
        for start in range(0, len(candidates), _ADDED_AT_ONCE):
            report("adding", start / len(candidates))
            batch = candidates[start : start + _ADDED_AT_ONCE]
            with campaign.writing():
                if changes := list(_new_or_retyped(campaign, batch, found)):
                    added += add_candidates(campaign, changes)
    return added


def _new_or_retyped(
    campaign: Campaign, candidates: list[Instance], found: set[tuple[str, str | None]]
) -> Iterator[Instance]:
    """The candidates that the campaign lacks, or has in a wrong group and with no votes.

    `found` holds the identity and group of every candidate of the search.
    """
    # A name's new type may put the pair into a group that has the two the other way round.
    orders = [(candidate.identity, turned_identity(candidate)) for candidate in candidates]
    stored = StoredItems(campaign, [], list(chain.from_iterable(orders)))
    for candidate, (identity, turned) in zip(candidates, orders, strict=True):
        twins = stored.with_identity(identity) or [
            item for item in stored.with_identity(turned) if (turned, item.group) not in found
        ]
        if not twins:
            yield candidate
        elif (identity, twins[0].group) not in found and _can_move(campaign, twins[0]):
            yield replace(candidate, id=twins[0].id)


def _can_move(campaign: Campaign, item: StoredItem) -> bool:
    answered = "SELECT 1 FROM votes WHERE item = ?1 UNION SELECT 1 FROM rulings WHERE item = ?1"
    return not item.gold and not campaign.value(answered, item.number)


def _ready_search(project: Project, tools: Tools) -> Search:
    if not text_size(project).characters:
        raise refusal("no_text")
    return search_of(project, tools.offer)


def _find_all(project: Project, tools: Tools, search: Search, report: Reporter) -> int:
    """Bring the project's file of candidates up to date, and count the sentences read."""
    inputs, found = fingerprint(project, search), project.outcome(Found)
    if found and found.inputs == inputs and project.candidates_file.is_file():
        return found.sentences
    path = project.scratch_folder / project.candidates_file.name
    advance = report.counter("finding", text_size(project).characters)
    sentences = _align(project, tools, all_documents(project), search, path, advance)
    # A job that is killed between the next two steps must not leave the old record standing.
    project.keep(Found(inputs="", sentences=0))
    path.replace(project.candidates_file)
    project.keep(Found(inputs=inputs, sentences=sentences))
    return sentences


def _align(
    project: Project,
    tools: Tools,
    documents: Iterable[Document],
    search: Search,
    out: Path,
    advance: Callable[[int], None],
) -> int:
    try:
        return tools.align(documents, search, out, MAX_CANDIDATES, advance)
    except TinyrelError as error:
        message = str(error)
        for upload in list_uploads(project, "dictionary"):
            stored = stored_file(project, upload.number, upload.suffix)
            message = message.replace(str(stored), upload.name)
        raise TinyrelError(message) from None
