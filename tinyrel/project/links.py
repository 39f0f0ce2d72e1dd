"""Making a project, and its owner's link. As for anyone's link, only a hash is stored.

The one link also leads the project's campaign and study, where the owner is a lead of their own.
The link with which the owner labels is derived from it, so a page can show it at any time, and
both are replaced together.
"""

import hmac
from pathlib import Path

from tinyrel.campaign import people
from tinyrel.campaign.database import Database
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study
from tinyrel.errors import input_error
from tinyrel.project.refusals import refusal
from tinyrel.project.store import Project, is_vacant

OWNER = "project owner"
"""The owner's name in the project, and as a lead of its campaign and study."""

_OWN_NAME = "owner labels as"


def create_project(folder: Path | str) -> str:
    """Make a project in a new or empty folder. Returns the token of the owner's link."""
    if not is_vacant(folder):
        raise input_error(folder, None, "a project needs a new or empty folder")
    with Project.creating(folder) as project:
        return people.invite(project, [OWNER], lead=True)[OWNER]


def is_owner(project: Project, token: str) -> bool:
    return people.authenticate(project, token) is not None


def replace_owner_link(project: Project) -> str:
    """Returns a new token. The old one stops working, in the campaign and the study too."""
    with project.writing():
        token = people.new_token(project, OWNER)
        share_link(project, token)
    return token


def labelling_token(token: str) -> str:
    """The token with which the owner of `token` labels. It gives away nothing of `token`."""
    return hmac.new(token.encode(errors="replace"), b"labelling", "sha256").hexdigest()[:32]


def check_own_name(name: str) -> None:
    """Refuse a name under which `add_owner` could not let the owner label."""
    people.check_name(name, taken=(people.LEAD, OWNER))


def add_owner(store: Campaign | Study, labels_as: str = "") -> None:
    """Give the owner their places in a new store. `share_link` then gives those their links."""
    with store.writing():
        # Nobody was shown this link. The command line can make another, for a deputy.
        people.revoke(store, people.LEAD)
        people.add_person(store, OWNER, lead=True)
        if labels_as:
            [name] = people.invite(store, [labels_as])
            store.set_meta(_OWN_NAME, name)


def share_link(project: Project, token: str) -> None:
    """Make the owner's link work in the campaign and the study, if it does not yet.

    Jobs create those without the token, which only the owner's browser has.
    """
    for kind in (Campaign, Study):
        folder = project.folder / kind.KIND
        if not kind.file_in(folder).is_file():
            continue
        with kind(folder) as store:
            if people.authenticate(store, token):
                continue
            # Under the project's lock, so that a link which is being replaced cannot come back.
            with project.writing(), store.writing():
                if not is_owner(project, token):
                    raise refusal("bad_link")
                _admit(store, token)


def _admit(store: Database, token: str) -> None:
    known = {person.name: person for person in people.everyone(store)}
    if OWNER not in known:
        people.add_person(store, OWNER, lead=True)
    people.set_token(store, OWNER, token)
    annotator = known.get(store.meta(_OWN_NAME))
    if annotator and annotator.has_link:
        people.set_token(store, annotator.name, labelling_token(token))
