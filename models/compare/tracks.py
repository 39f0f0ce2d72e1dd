"""The terms on which a run was tested. Runs on other terms are never compared in silence."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from tinyrel.models.benchmark.results import Results

_WHY_IT_MATTERS = {
    "data": "they name different test data",
    "protocol": "their protocols differ, and some make the test easier than others",
    "statements": "only some could read statements of what the labels mean",
    "nota": "their shares of none-of-the-above queries differ",
}


@dataclass(frozen=True)
class Track:
    data: str
    protocol: str
    statements: bool
    nota: float

    @classmethod
    def of(cls, results: Results) -> "Track":
        """A run of format 1 had neither statements nor none-of-the-above queries."""
        config = results.config
        data = os.path.normpath(config.get("test") or config.get("source") or "unnamed data")
        return cls(
            data=f"{data} at {config['per_class']} a class" if config.get("per_class") else data,
            protocol=config.get("protocol") or "unknown",
            statements=bool(config.get("statements")),
            nota=config.get("nota") or 0,
        )

    def words(self) -> dict[str, str]:
        return {
            "data": self.data,
            "protocol": f"{self.protocol} protocol",
            "statements": "with statements" if self.statements else "no statements",
            "nota": f"{100 * self.nota:g}% NOTA" if self.nota else "no NOTA",
        }


def differing_terms(tracks: Mapping[str, Track]) -> list[str]:
    """The names of the fields in which these tracks are not all alike."""
    fields = [asdict(track) for track in tracks.values()]
    return [term for term in _WHY_IT_MATTERS if len({each[term] for each in fields}) > 1]


def marked_names(tracks: Mapping[str, Track]) -> dict[str, str]:
    """Each system's name, followed by the terms that set it apart from others."""
    if not (terms := differing_terms(tracks)):
        return {name: name for name in tracks}
    return {
        name: f"{name} ({', '.join(track.words()[term] for term in terms)})"
        for name, track in tracks.items()
    }


def caveat(tracks: Mapping[str, Track]) -> str | None:
    """A sentence for systems that were not tested on the same terms."""
    reasons = [_WHY_IT_MATTERS[term] for term in differing_terms(tracks)]
    return f"These runs are not like for like: {'; '.join(reasons)}." if reasons else None


def shared_terms(tracks: Mapping[str, Track]) -> list[str]:
    """In words, what all the tracks have in common. The absence of NOTA goes without saying."""
    first, differing = next(iter(tracks.values())), differing_terms(tracks)
    unsaid = differing if first.nota else [*differing, "nota"]
    return [words for term, words in first.words().items() if term not in unsaid]
