"""Opening a folder that may be a campaign or a study."""

from pathlib import Path

from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study
from tinyrel.errors import input_error


def open_stores(folder: Path) -> list[Campaign | Study]:
    """The campaign or study in a folder or, if it has none, those in its sub-folders."""
    children = sorted(child for child in folder.iterdir() if child.is_dir())
    for places in ([folder], children):
        kinds: tuple[type[Campaign | Study], ...] = (Campaign, Study)
        if found := [kind(p) for p in places for kind in kinds if kind.file_in(p).is_file()]:
            return found
    raise input_error(
        folder, None, "holds no campaign or study; make one with `tinyrel campaign create`"
    )
