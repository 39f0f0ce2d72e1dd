"""The calls that need crawlers or models, which the core cannot import, and what they offer.

`tinyrel.cli.project_tools.ProjectTools` makes them. An owner chooses only among the models of its
`Offer`, so no visitor can name an address or a path.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tinyrel.campaign.study import Study
from tinyrel.instance import Instance
from tinyrel.project.draft import Recognised
from tinyrel.project.refusals import refusal
from tinyrel.project.store import Project
from tinyrel.schema import Schema

if TYPE_CHECKING:
    from tinyrel.evaluation import Evaluation

Document = Mapping[str, Any]
"""With `id` and `text`, and perhaps `url`."""
Dictionary = Path | Mapping[str, Path | Sequence[str]]
"""A file that gives its own types, or each type's file or names."""

PRETRAINED = "pretrained"
"""Stands for the default encoder of the text's language."""
NO_RECOGNISER = "none"


class Offer(NamedTuple):
    recognisers: Mapping[str, str | None]
    """Each model that finds names, and its language if that is known."""
    encoders: Sequence[str]
    """The first is the default."""


class Search(NamedTuple):
    """What to look for in a text."""

    schema: Schema
    dictionaries: Sequence[Dictionary]
    recogniser: str | None
    recognised: Mapping[str, Recognised]
    """For some of the schema's types, what the recogniser calls them."""
    memory: Path
    """The file that keeps what recognisers have found."""


class Term(NamedTuple):
    """A name that the dictionaries lack."""

    name: str
    type: str
    example: str


class Accuracy(NamedTuple):
    """One cell of a benchmark."""

    group: str
    ways: int
    shots: int
    accuracy: float
    ci95: float


class Tools(Protocol):
    @property
    def offer(self) -> Offer: ...

    def read(self, path: Path) -> Iterator[Document]:
        """The documents of a text, a table, a corpus or a saved page."""

    def align(
        self,
        documents: Iterable[Document],
        search: Search,
        out: Path,
        limit: int,
        advance: Callable[[int], None],
    ) -> int:
        """Write the best candidates, and count the sentences. `advance` takes characters done."""

    def propose(self, documents: Iterable[Document], search: Search, limit: int) -> list[Term]: ...

    def learning_curve(self, campaign: Path, encoder: str) -> "list[tuple[int, Evaluation]]": ...

    def predict(self, candidates: Path, campaign: Path, out: Path, encoder: str) -> None: ...

    def benchmark(
        self, instances: list[Instance], schema: Schema, out: Path, encoder: str, shots: int
    ) -> list[Accuracy]: ...

    def score_study(self, study: Study, encoder: str) -> None: ...


def choose_recogniser(project: Project, offer: Offer, name: str) -> None:
    """Choose an offered model, or `NO_RECOGNISER`."""
    _choose(project, "recogniser", name, [*offer.recognisers, NO_RECOGNISER])


def choose_encoder(project: Project, offer: Offer, name: str) -> None:
    _choose(project, "encoder", name, offer.encoders)


def encoder_of(project: Project, offer: Offer) -> str:
    """The owner's choice while that is offered, and otherwise the default."""
    chosen: str = project.meta("encoder")
    return chosen if chosen in offer.encoders else offer.encoders[0]


def _choose(project: Project, setting: str, name: str, offered: Sequence[str]) -> None:
    if name not in offered:
        raise refusal("not_offered", name=repr(name))
    with project.writing():
        project.set_meta(setting, name)
