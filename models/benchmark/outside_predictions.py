"""Scoring predictions that were made elsewhere, into the same results as a benchmark's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tinyrel import __version__
from tinyrel.errors import input_error
from tinyrel.models.benchmark.design import Design, split_settings
from tinyrel.models.benchmark.episode_files import is_list_of_positions
from tinyrel.models.benchmark.folder import RunFolder, folder_for
from tinyrel.models.benchmark.plan import load_tested, read_source
from tinyrel.models.benchmark.replay import load_replay
from tinyrel.models.benchmark.results import Results
from tinyrel.models.benchmark.scoring import Answered, scored
from tinyrel.models.common.fingerprints import files_fingerprint, fingerprint
from tinyrel.models.presets import idle_setting, seed_of


class _Scoring(NamedTuple):
    design: Design
    fingerprint: str


def score_predictions(
    settings: Mapping[str, Any], out: str | Path | None, runs: str | Path | None, replace: bool
) -> Results:
    """`statements` says that the system read them, which its row's title must show."""
    design, chosen = split_settings(settings)
    path, seed = design.predictions, seed_of(chosen)
    assert path
    given = [name for name in ("train", "enrich", "train_size", "stack") if getattr(design, name)]
    if idle := [*given, *sorted(chosen.keys() - {"seed", "statements"})]:
        raise idle_setting(idle[0], "on predictions that were made elsewhere")
    if not design.episodes_from and is_list_of_positions(path):
        raise input_error(path, None, "a list of positions needs its episodes: add --episodes-from")

    tested, design = load_tested(design, seed, read_source)
    replay = load_replay(design, tested)
    design = replay.design.model_copy(update={"train": None})
    statements = bool(chosen.get("statements")) or 0 in design.shots
    # Many runs' files have the same name, which their folders tell apart.
    name = "/".join(path.resolve().parts[-2:])
    config = {
        "system": f"predictions in {name}" + (" + statements" if statements else ""),
        **design.settings(),
        **dict.fromkeys(("preset", "method", "encoder", "steps")),
        "seed": seed,
        "support_classifier": False,
        "statements": statements,
        "tinyrel": __version__,
    }
    run = fingerprint((config, tested.instances, files_fingerprint(design.files)))
    place = folder_for(out, runs, f"{tested.name}-predictions-{run[:6]}")
    folder = RunFolder(place, _Scoring(design, run), replace=replace) if place else None
    answered = [
        Answered(name, test.instances, cell, replay.predicted[cell])
        for name, test in replay.tests.items()
        for cell in test.replayed
    ]
    results = Results(fingerprint=run, config=config, **scored(answered))
    if folder:
        folder.write(results, answered)
    return results
