"""A project's folder and its SQLite file, whose tables are defined in `campaign.migrations`."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from tinyrel.campaign.database import Database
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study
from tinyrel.errors import input_error
from tinyrel.project.refusals import refusal

Outcome = TypeVar("Outcome", bound=BaseModel)

# What a file manager leaves in a folder that it has only shown.
_LITTER = frozenset({".DS_Store", "Thumbs.db", "desktop.ini"})


class Project(Database):
    """An open project folder. Use it in a `with` block; `create_project` makes a new one."""

    KIND = "project"

    def __init__(self, folder: Path | str) -> None:
        super().__init__(folder)
        self.uploads_folder = self.folder / "uploads"
        self.documents_folder = self.folder / "documents"
        self.candidates_file = self.folder / "candidates.jsonl"
        self.recognised_file = self.folder / "recognised.sqlite"
        self.campaign_folder = self.folder / Campaign.KIND
        self.study_folder = self.folder / Study.KIND
        self.dataset_folder = self.folder / "dataset"
        self.benchmark_folder = self.folder / "benchmark"
        self.facts_folder = self.folder / "facts"
        # Emptied before each job, so that one which is killed leaves nothing for long.
        self.scratch_folder = self.folder / ".scratch"

    @property
    def name(self) -> str:
        name: str = self.meta("name")
        return name

    @property
    def has_campaign(self) -> bool:
        return Campaign.file_in(self.campaign_folder).is_file()

    @property
    def has_study(self) -> bool:
        return Study.file_in(self.study_folder).is_file()

    def campaign(self) -> Campaign:
        """The project's campaign, on a connection of its own. Use it in a `with` block."""
        if not self.has_campaign:
            raise refusal("no_campaign")
        return Campaign(self.campaign_folder)

    def outcome(self, kind: type[Outcome]) -> Outcome | None:
        """What the last finished job of a kind found, such as a `Preview`."""
        record = self.value("SELECT record FROM outcomes WHERE kind = ?", kind.__name__)
        return None if record is None else kind.model_validate_json(record)

    def keep(self, outcome: BaseModel) -> None:
        with self.writing():
            row = (type(outcome).__name__, outcome.model_dump_json())
            self.rows("INSERT OR REPLACE INTO outcomes VALUES (?, ?)", *row)

    def back_up(self, folder: Path | str) -> None:
        cause = f"a project is a whole folder; back up its votes from {self.campaign_folder}"
        raise input_error(self.folder, None, cause)


def is_project(folder: Path | str) -> bool:
    return Project.file_in(folder).is_file()


def is_vacant(folder: Path | str) -> bool:
    """Whether a project can be made here: the folder is empty, or does not exist yet."""
    folder = Path(folder)
    if not folder.exists():
        return True
    return folder.is_dir() and all(child.name in _LITTER for child in folder.iterdir())
