"""The crawlers' and models' calls that a project needs. Each imports its library when it runs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from tinyrel.campaign.study import Study
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.project.draft import Recognised
from tinyrel.project.tagging import Mentions, tag_once
from tinyrel.project.texts import counted
from tinyrel.project.tools import PRETRAINED, Accuracy, Document, Offer, Search, Term
from tinyrel.project.uploads import PAGE_SUFFIXES
from tinyrel.schema import Schema, Wording

if TYPE_CHECKING:
    from tinyrel.evaluation import Evaluation

RECOGNISERS = {"dslim/bert-base-NER": "en", "jieba": "zh"}
"""Those that are offered by default, with their languages."""
ENCODERS = (PRETRAINED, "ngrams")


class ProjectTools:
    """A project's `Tools`. `recognisers` and `encoders` replace the models that it offers."""

    def __init__(
        self, recognisers: Sequence[str] | None = None, encoders: Sequence[str] | None = None
    ) -> None:
        languages = {name: RECOGNISERS.get(name) for name in recognisers or RECOGNISERS}
        self.offer = Offer(languages, tuple(dict.fromkeys(encoders or ENCODERS)))

    def read(self, path: Path) -> Iterator[Document]:
        if path.suffix in PAGE_SUFFIXES:
            from tinyrel.crawlers.extract import extract

            documents = iter(extract([path]))
        else:
            from tinyrel.crawlers.corpus import Corpus

            documents = chain.from_iterable(Corpus([path]).chunks())
        for document in documents:
            yield {"id": document.id, "text": document.text, "url": document.url or None}

    def align(
        self,
        documents: Iterable[Document],
        search: Search,
        out: Path,
        limit: int,
        advance: Callable[[int], None],
    ) -> int:
        from tinyrel.crawlers.align import align

        tagger, types = None, None
        if search.recogniser:
            tagger = _RememberingTagger(search.recogniser, search.memory, advance)
            types = _types_of_tags(tagger.tags, search)
        else:
            documents = counted(documents, advance)
        return align(
            documents,
            search.dictionaries,
            out,
            schema=search.schema,
            ner=tagger,
            ner_types=types,
            limit=limit,
        ).sentences

    def propose(self, documents: Iterable[Document], search: Search, limit: int) -> list[Term]:
        from tinyrel.crawlers.propose import propose

        found = propose(documents, search.dictionaries, schema=search.schema, limit=limit)
        return [Term(one.name, one.type, one.examples[0]) for one in found]

    def learning_curve(self, campaign: Path, encoder: str) -> "list[tuple[int, Evaluation]]":
        from tinyrel.models.classifier import learning_curve

        return learning_curve(campaign, encoder=_named(encoder))

    def predict(self, candidates: Path, campaign: Path, out: Path, encoder: str) -> None:
        from tinyrel.models.predict import predict_file

        predict_file(candidates, campaign, out, encoder=_named(encoder))

    def benchmark(
        self, instances: list[Instance], schema: Schema, out: Path, encoder: str, shots: int
    ) -> list[Accuracy]:
        from tinyrel.models.benchmark import run_benchmark
        from tinyrel.sources import Source

        source = Source(schema.name, instances, schema)
        cells = run_benchmark(source, out, encoder=_named(encoder), shots=shots).cells
        return [Accuracy(c.group, c.ways, c.shots, c.accuracy, c.ci95) for c in cells]

    def score_study(self, study: Study, encoder: str) -> None:
        from tinyrel.models.study import score_on_study

        score_on_study(study, encoder=_named(encoder))


class _RememberingTagger:
    def __init__(self, model: str, memory: Path, advance: Callable[[int], None]) -> None:
        from tinyrel.crawlers.align.tagging import load_tagger

        self._tagger = load_tagger(model, None)
        self._model, self._memory, self._advance = model, memory, advance
        self.tags = self._tagger.tags

    def tag(self, sentences: Sequence[str]) -> Iterator[Mentions]:
        return tag_once(self._memory, self._model, self._tagger.tag, sentences, self._advance)


def _types_of_tags(tags: Collection[str], search: Search) -> dict[str, str | None]:
    """The owner's types for the tags of people, places and organisations. Others go by name."""
    from tinyrel.crawlers.align.tag_types import types_of_tags

    kinds = search.schema.model_copy(
        update={"types": dict.fromkeys(get_args(Recognised), Wording())}
    )
    try:
        kind_of_tag = types_of_tags(tags, kinds, {})
    except TinyrelError:
        return {}  # It finds other things, such as diseases.
    type_of_kind: dict[str, str] = {kind: name for name, kind in search.recognised.items()}
    return {tag: type_of_kind.get(kind) for tag, kind in kind_of_tag.items()}


def _named(encoder: str) -> str | None:
    return None if encoder == PRETRAINED else encoder
