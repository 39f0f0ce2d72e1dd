"""The models that the app is given. They run, and are imported, only in its worker processes."""

from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from tinyrel.annotate_app.assistant import Models, Verdict
from tinyrel.campaign.steering import Advice
from tinyrel.campaign.store import Campaign
from tinyrel.cli.project_tools import ProjectTools
from tinyrel.instance import Instance

if TYPE_CHECKING:
    from tinyrel.models.adviser import Adviser
    from tinyrel.models.classifier import Classifier

_NEAREST = 5


def served_models(model: Path | None = None, tools: ProjectTools | None = None) -> Models:
    """`model` is a folder from `tinyrel train`, to use in place of the plain pretrained encoder.

    `tools` says which models a project's owner is offered.
    """
    return Models(_advise, partial(_classify, model), tools or ProjectTools())


def _advise(folder: Path) -> Advice:
    with Campaign(folder) as campaign:
        return _adviser(folder).advise(campaign)


@cache
def _adviser(_folder: Path) -> "Adviser":
    """One adviser for each campaign, since it keeps that campaign's features."""
    from tinyrel.models.adviser import Adviser

    return Adviser()


def _classify(
    model: Path | None, support: tuple[Instance, ...], query: Instance, pretrained: bool
) -> Verdict:
    if pretrained:
        classifier = _classifier(support, model=model, encoder=None)
    else:
        classifier = _classifier(support, model=None, encoder="ngrams")
    [prediction] = classifier.predict([query])
    return prediction.scores, classifier.nearest(query, _NEAREST)


@lru_cache(maxsize=1)
def _classifier(
    support: tuple[Instance, ...], model: Path | None, encoder: str | None
) -> "Classifier":
    from tinyrel.models.classifier import Classifier

    return Classifier(support, model=model, encoder=encoder)
