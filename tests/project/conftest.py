import pytest

from testkit.owner_walk import NAMES, NEWS
from tinyrel.cli.project_tools import ProjectTools
from tinyrel.project import (
    Project,
    add_uploads,
    choose_recogniser,
    create_project,
    run_jobs,
    save_draft,
    starter,
    submit,
)


@pytest.fixture
def tools():
    return ProjectTools(encoders=["ngrams"])


@pytest.fixture
def project(tmp_path):
    token = create_project(tmp_path / "news")
    with Project(tmp_path / "news") as project:
        project.token = token
        yield project


@pytest.fixture
def prepared(project, tools):
    """The tutorial's news, with its names typed in."""
    add_uploads(project, [(path.name, path.read_bytes()) for path in sorted(NEWS.iterdir())])
    draft = starter("news")
    for kind, names in NAMES.items():
        draft = draft.with_words(kind, names)
    save_draft(project, draft)
    choose_recogniser(project, tools.offer, "none")
    run_jobs(project, tools)
    return project


@pytest.fixture
def begun(prepared, tools):
    """With a campaign, in which the owner labels as `me`."""
    submit(prepared, "campaign", labels_as="me")
    run_jobs(prepared, tools)
    return prepared
