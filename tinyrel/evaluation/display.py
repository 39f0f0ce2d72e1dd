"""An evaluation for people: as text for a terminal, and as one page with nothing to fetch."""

from pathlib import Path

from rich.cells import cell_len

from tinyrel.evaluation.mistakes import Mistake
from tinyrel.evaluation.results import CurvePoint, Evaluation
from tinyrel.evaluation.scores import Interval, Score
from tinyrel.instance import Instance
from tinyrel.io.writing import write_text

_CURVE_ROWS = 10
_POINTS_DRAWN = 500


def as_text(evaluation: Evaluation, mistakes: int) -> str:
    """The scores, some points of the curve, and up to `mistakes` wrong and missed facts each."""
    lines = ["Percent, with 95% intervals.", *_aligned(_score_table(evaluation))]
    if evaluation.curve:
        lines += ["", "Keeping only the most confident facts:", *_aligned(_curve_table(evaluation))]
    for heading, worst in _worst(evaluation, mistakes).items():
        lines += ["", heading]
        for mistake in worst:
            lines += [f"  {_verdict(mistake)}", f"      {_marked_text(mistake)}"]
    # Users' text may hold line breaks, and codes that a terminal would obey.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def write_page(evaluation: Evaluation, path: Path, mistakes: int) -> None:
    from jinja2 import Environment

    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True).from_string(source)
    page = template.render(
        scores=_score_table(evaluation),
        curve=_spread(evaluation.curve, _POINTS_DRAWN),
        thresholds=_curve_table(evaluation),
        mistakes={
            heading: [(_verdict(mistake), _marked_text(mistake)) for mistake in worst]
            for heading, worst in _worst(evaluation, mistakes).items()
        },
    )
    write_text(path, page)


def _score_table(evaluation: Evaluation) -> list[list[str]]:
    def percent(value: float, interval: Interval) -> str:
        return f"{100 * value:.1f} ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})"

    def row(name: str, score: Score) -> list[str]:
        return [
            name,
            percent(score.precision, score.precision_interval) if score.predicted else "-",
            percent(score.recall, score.recall_interval) if score.gold else "-",
            percent(score.f1, score.f1_interval),
            *(f"{count:,}" for count in (score.correct, score.predicted, score.gold)),
        ]

    return [
        ["Label", "Precision", "Recall", "F1", "Correct", "Predicted", "Gold"],
        row("All facts", evaluation),
        *(row(name, score) for name, score in evaluation.labels.items()),
    ]


def _curve_table(evaluation: Evaluation) -> list[list[str]]:
    rows = [
        [
            f"{point.threshold:.4g}",
            *(f"{100 * value:.1f}" for value in (point.precision, point.recall, point.f1)),
            f"{point.predicted:,}",
        ]
        for point in _spread(evaluation.curve, _CURVE_ROWS)
    ]
    return [["Threshold", "Precision", "Recall", "F1", "Predicted"], *rows]


def _spread(curve: list[CurvePoint], most: int) -> list[CurvePoint]:
    """At most so many points, evenly spaced, and ending with the last."""
    if len(curve) <= most:
        return curve
    return [curve[len(curve) * step // most - 1] for step in range(1, most + 1)]


def _aligned(table: list[list[str]]) -> list[str]:
    """The first column to the left and the rest to the right. A Chinese character is two wide."""
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    lines = []
    for row in table:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        rest = [gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *rest]))
    return lines


def _worst(evaluation: Evaluation, most: int) -> dict[str, list[Mistake]]:
    kinds = {
        "Wrong facts": [mistake for mistake in evaluation.mistakes if mistake.kind != "missed"],
        "Missed facts": [mistake for mistake in evaluation.mistakes if mistake.kind == "missed"],
    }
    return {
        f"{name}, the worst {len(found[:most]):,} of {len(found):,}": found[:most]
        for name, found in kinds.items()
        if found[:most]
    }


def _verdict(mistake: Mistake) -> str:
    def said(row: Instance | None) -> str:
        if row is None or row.label is None:
            return "nothing"
        return f"{row.label}({', '.join(span.text for span in row.spans.values())})"

    confidence = "" if mistake.confidence is None else f" at {mistake.confidence:.2f}"
    answer = f"predicted {said(mistake.predicted)}{confidence}"
    return f"{mistake.kind.capitalize()}: {answer}; the gold has {said(mistake.gold)}"


def _marked_text(mistake: Mistake) -> str:
    """The sentence, with its mentions in brackets."""
    row = mistake.gold or mistake.predicted
    assert row
    text, spans = row.text, row.spans.values()
    marks = [(span.start, "[") for span in spans] + [(span.end, "]") for span in spans]
    # From the end, so that offsets stay true. Where two mentions touch, "]" ends up before "[".
    for at, mark in sorted(marks, key=lambda item: (-item[0], item[1])):
        text = text[:at] + mark + text[at:]
    return text
