"""A grid of benchmark runs, described in TOML."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from tinyrel.errors import TinyrelError
from tinyrel.settings import Settings, read_settings

GRIDS = Path(__file__).parent / "grids"
Values = dict[str, dict[str, Any]]
"""An axis: the benchmark settings of each of its values, by name."""


class Grid(Settings):
    """Every combination of the axes' values is one run."""

    title: str
    settings: dict[str, Any] = Field(default_factory=dict)
    axes: dict[str, Values] = Field(min_length=1)
    compare: str
    """The axis whose values are compared with its first, on the same episodes."""
    inputs: dict[str, str] = Field(default_factory=dict)
    """What the user must supply, by name. A setting `<name>` stands for it."""


@dataclass(frozen=True)
class Run:
    choices: dict[str, str]
    """The value on each axis."""
    settings: dict[str, Any]
    fingerprint: str = ""
    """That of its plan, once the inputs are known."""

    @property
    def name(self) -> str:
        words = re.sub(r"[^\w.]+", "-", " ".join(self.choices.values()))
        return f"{words}-seed{self.settings['seed']}"

    @property
    def folder(self) -> str:
        """It ends in the fingerprint, so a changed setting or file never reuses an old result."""
        return f"{self.name}-{self.fingerprint[:8]}"

    def is_finished(self, within: Path) -> bool:
        return (within / self.folder / "results.json").exists()


def load_grid(name: str | Path) -> Grid:
    """A built-in grid by name, or a TOML file."""
    built_in = {path.stem: path for path in sorted(GRIDS.glob("*.toml"))}
    path = built_in.get(str(name), Path(name))
    if not path.is_file():
        raise TinyrelError(
            f"no experiment {name}: give a TOML file or one of {', '.join(built_in)}"
        )
    grid = read_settings(path, Grid)
    if grid.compare not in grid.axes:
        raise TinyrelError(f"{path}: compare must name an axis: {', '.join(grid.axes)}")
    return grid


def expand(
    grid: Grid,
    only: Mapping[str, Sequence[str]],
    seeds: Sequence[int],
    settings: Mapping[str, Any],
) -> list[Run]:
    """The runs of a grid. `only` narrows axes to some values; `settings` override the grid's."""
    if "seed" in settings or "seed" in grid.settings:
        raise TinyrelError("an experiment sets each run's seed itself: ask for more with --seeds")
    for axis, names in only.items():
        if axis not in grid.axes:
            raise TinyrelError(f"no axis {axis!r}; the grid has {', '.join(grid.axes)}")
        if unknown := [name for name in names or [""] if name not in grid.axes[axis]]:
            raise TinyrelError(f"no {axis} {unknown[0]!r}; there are {', '.join(grid.axes[axis])}")

    runs = []
    values = [[v for v in grid.axes[axis] if v in only.get(axis, [v])] for axis in grid.axes]
    for seed, names in itertools.product(seeds, itertools.product(*values)):
        choices = dict(zip(grid.axes, names, strict=True))
        merged = dict(grid.settings)
        for axis, name in choices.items():
            merged |= grid.axes[axis][name]
        merged |= settings
        merged["seed"] = seed
        runs.append(Run(choices, merged))
    if len({run.name for run in runs}) < len(runs):
        raise TinyrelError("two runs of the grid would share a name; tell them apart by a letter")
    return runs


def with_inputs(
    grid: Grid, settings: Mapping[str, Any], inputs: Mapping[str, str]
) -> dict[str, Any]:
    """The settings with each `<name>` replaced by the user's input."""

    def filled(value: Any) -> Any:
        if isinstance(value, list):
            return [filled(item) for item in value]
        name = next(
            (name for name in grid.inputs if isinstance(value, str) and value == f"<{name}>"), None
        )
        if name and name not in inputs:
            raise TinyrelError(f"this experiment needs --input {name}=SOURCE: {grid.inputs[name]}")
        return inputs[name] if name else value

    return {key: filled(value) for key, value in settings.items()}
