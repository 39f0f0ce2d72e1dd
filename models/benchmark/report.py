"""`report.html`: one file, with no script and nothing to fetch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment

from tinyrel.io.writing import write_text
from tinyrel.models.benchmark.results import Results
from tinyrel.models.benchmark.summary import ScoreTable, benchmark_tables, conditions

Curves = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Section:
    heading: str
    text: str = ""
    tables: Sequence[ScoreTable] = ()
    curves: Curves | None = None


def write_report(path: Path, title: str, sections: Sequence[Section], **details: Any) -> None:
    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True).from_string(source)
    write_text(path, template.render(title=title, sections=sections, **details))


def write_benchmark_report(results: Results, path: Path) -> None:
    curves = {
        f"For {training.group}, trained {training.ways}-way {training.shots}-shot": training.loss
        for training in results.training
        if training.loss
    }
    cost = f"The run took {results.seconds:,.0f} s on {results.machine}."
    sections = [Section("Accuracy", conditions(results), benchmark_tables(results))]
    if results.training:
        sections.append(Section("Training", cost, curves=curves))
    settings = {key: _shown(v) for key, v in results.config.items() if v not in (None, [])}
    write_report(path, results.config["system"], sections, results=results, settings=settings)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
