"""How the field benchmarks on a named dataset, where that differs from tinyrel's defaults."""

from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Conventions:
    train: str | None = None
    """The SOURCE to train on when any split of the dataset is tested."""
    ways: tuple[int, ...] = ()
    shots: tuple[int, ...] = (5, 10, 15)
    paper_task: tuple[int, int] | None = None
    """The ways and shots of the MICK paper's training episodes."""

    def training_split_for(self, source: T) -> T | str:
        """When it is trained on, the dataset's bare name means its training split."""
        return self.train if self.train and ":" not in str(source) else source


def conventions_of(source: object) -> Conventions:
    if isinstance(source, str) and source.partition(":")[0] == "fewrel":
        return Conventions("fewrel:train_wiki", ways=(5, 10), shots=(1, 5), paper_task=(20, 10))
    return Conventions()
