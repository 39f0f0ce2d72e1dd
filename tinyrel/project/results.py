"""What is made of a campaign's labels: a learning curve, a dataset, a benchmark and a study."""

import shutil
import zipfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Literal, NamedTuple

import orjson
from pydantic import BaseModel

from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.status import campaign_progress
from tinyrel.campaign.study import Study, create_study
from tinyrel.instance import Instance
from tinyrel.project.jobs import Reporter
from tinyrel.project.links import add_owner
from tinyrel.project.refusals import refusal
from tinyrel.project.store import Project
from tinyrel.project.tools import Accuracy, Tools, encoder_of

FEWEST_FOR_A_CURVE = 20

_SHOTS = (5, 3, 1)
_QUERIES = 5
_CHANGING_NO_RESULT = (
    *("add person", "new link", "revoke link", "finish introduction", "change quorum"),
    *("change settings", "change guide", "ask first", "skip", "add gold"),
)
# A gain in F1, over the last doubling of the labels, that is worth the work.
_WORTHWHILE_GAIN = 0.02
# With a wider 95% interval than this, a flat curve shows nothing.
_NARROW_INTERVAL = 0.2


class Made(BaseModel):
    """A result, which is out of date once the campaign has changed."""

    revision: int
    """The campaign's `revision_of` at the time."""


class CurvePoint(NamedTuple):
    labels: int
    f1: float
    low: float
    high: float


class Curve(Made):
    points: list[CurvePoint]

    @property
    def trend(self) -> Literal["rising", "flat", "unclear"]:
        """Whether more labels still help, by the gain since there were about half as many."""
        last = self.points[-1]
        earlier = min(self.points, key=lambda point: abs(point.labels - last.labels / 2))
        is_vague = last.high - last.low > _NARROW_INTERVAL and last.low <= earlier.f1
        if is_vague or earlier is last:
            return "unclear"
        return "rising" if last.f1 - earlier.f1 >= _WORTHWHILE_GAIN else "flat"


class Published(Made):
    instances: int
    license: str | None
    include_adjudicated: bool


class Benchmarked(Made):
    cells: list[Accuracy]
    left_out: list[tuple[str, str]]
    """The group and name of each label that had too few instances."""


def revision_of(project: Project) -> int:
    """A number that grows with each vote, ruling, new candidate and change of a label."""
    with project.campaign() as campaign, campaign.reading():
        latest: int | None = campaign.value(
            "SELECT id FROM history WHERE action NOT IN (SELECT value FROM json_each(?)) "
            "ORDER BY id DESC LIMIT 1",
            orjson.dumps(_CHANGING_NO_RESULT).decode(),
        )
    return latest or 0


def make_curve(project: Project, tools: Tools, report: Reporter) -> None:
    revision = revision_of(project)
    with project.campaign() as campaign:
        accepted = campaign_progress(campaign).accepted
    if accepted < FEWEST_FOR_A_CURVE:
        raise refusal("too_few_for_curve", needed=FEWEST_FOR_A_CURVE, found=accepted)
    report("learning")
    scores = tools.learning_curve(project.campaign_folder, encoder_of(project, tools.offer))
    points = [CurvePoint(labels, score.f1, *score.f1_interval) for labels, score in scores]
    project.keep(Curve(revision=revision, points=points))


def make_dataset(
    project: Project,
    tools: Tools,
    report: Reporter,
    license: str | None = None,
    include_adjudicated: bool = False,
) -> None:
    # Every server imports this module as it starts, and few of them publish.
    from tinyrel.publish import publish

    report("publishing")
    revision = revision_of(project)
    count = len(export_dataset(project.campaign_folder, include_adjudicated).instances)
    if not count:
        raise refusal("nothing_accepted")
    made = Published(
        revision=revision, instances=count, license=license, include_adjudicated=include_adjudicated
    )
    publish(
        project.campaign_folder,
        project.dataset_folder,
        license=license,
        include_adjudicated=include_adjudicated,
        replace=True,
    )
    project.keep(made)


def zip_dataset(project: Project, out: Path) -> None:
    """The published folder under the project's name, without the copies of replaced files."""
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(project.dataset_folder.rglob("*")):
            inside = path.relative_to(project.dataset_folder)
            if path.is_file() and not any(part.endswith("~") for part in inside.parts):
                archive.write(path, f"{project.name}/{inside.as_posix()}")


def make_benchmark(project: Project, tools: Tools, report: Reporter) -> None:
    revision, dataset = revision_of(project), export_dataset(project.campaign_folder)
    shots, instances = fit_for_episodes(dataset.instances)
    report("benchmarking")
    out, encoder = project.scratch_folder / "benchmark", encoder_of(project, tools.offer)
    cells = tools.benchmark(instances, dataset.schema, out, encoder, shots)
    replace_folder(project.benchmark_folder, out)
    tested = {(instance.group, instance.label) for instance in instances}
    labels = [(group.name, label.name) for group in dataset.schema.groups for label in group.labels]
    left_out = [label for label in labels if label not in tested]
    project.keep(Benchmarked(revision=revision, cells=cells, left_out=left_out))


def make_study(project: Project, tools: Tools, report: Reporter) -> None:
    """Create the study, with nobody in it yet, and have a model answer its questions."""
    if not project.has_study:
        report("drawing")
        dataset = export_dataset(project.campaign_folder)
        shots, instances = fit_for_episodes(dataset.instances)
        folder = project.scratch_folder / Study.KIND
        create_study(folder, instances, [], schema=dataset.schema, shots=shots)
        with Study(folder) as study:
            with study.writing():
                study.set_meta("name", project.name)
            add_owner(study)
            study.live_in(project.study_folder)
        folder.rename(project.study_folder)
    report("answering")
    with Study(project.study_folder) as study:
        tools.score_study(study, encoder_of(project, tools.offer))


def fit_for_episodes(instances: list[Instance]) -> tuple[int, list[Instance]]:
    """The most shots, up to five, that some group allows, and the classes that have enough.

    A sentence is kept once in each group, so that any draw keeps examples and queries apart.
    """
    classes: dict[tuple[str | None, str | None], list[Instance]] = defaultdict(list)
    seen, sizes = set(), Counter((instance.group, instance.label) for instance in instances)
    # Most pairs of a sentence state nothing, so the sentence goes to its rarest label.
    for instance in sorted(instances, key=lambda one: sizes[one.group, one.label]):
        if (instance.group, instance.sentence) not in seen:
            seen.add((instance.group, instance.sentence))
            classes[instance.group, instance.label].append(instance)
    for shots in _SHOTS:
        large = [members for members in classes.values() if len(members) >= shots + _QUERIES]
        groups = [members[0].group for members in large]
        if kept := [one for members in large for one in members if groups.count(one.group) > 1]:
            return shots, kept
    raise refusal("too_few_for_episodes", needed=_SHOTS[-1] + _QUERIES)


def replace_folder(folder: Path, new: Path) -> None:
    """For a folder that only a job writes."""
    shutil.rmtree(folder, ignore_errors=True)
    new.rename(folder)
