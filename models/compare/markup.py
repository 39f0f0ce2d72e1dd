"""Tables of scores in Markdown and in LaTeX. Names stay text, whatever characters they hold."""

import re
from collections.abc import Callable, Iterable, Sequence

from tinyrel.models.benchmark.report import Section
from tinyrel.models.benchmark.summary import Score, ScoreTable

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#]")
_LATEX_SPECIAL = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # At the start of a row, these would be read as options of the line break before them.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def as_markdown(sections: Sequence[Section]) -> str:
    blocks = []
    for section in sections:
        blocks.append(f"### {_markdown_text(section.heading)}")
        for table in section.tables:
            header, *rows = _rows(table, _markdown_text, "{} ±{:.1f}")
            alignment = ["---"] + ["---:"] * len(table.columns)
            blocks.append(_lines(f"| {' | '.join(row)} |" for row in (header, alignment, *rows)))
        blocks.append(_markdown_text(section.text))
    return "\n\n".join(blocks)


def as_latex(sections: Sequence[Section]) -> str:
    """One float for each section, so that its tables stay with the caption that qualifies them."""
    floats = [r"% Needs \usepackage{booktabs}"]
    for section in sections:
        caption = _latex_text(f"{section.heading}. {section.text}")
        tabulars = "\n\\par\\medskip\n".join(map(_tabular, section.tables))
        lines = [r"\begin{table}", r"\centering\small", rf"\caption{{{caption}}}", tabulars]
        floats.append(_lines([*lines, r"\end{table}"]))
    return "\n\n".join(floats)


def _tabular(table: ScoreTable) -> str:
    rows = _rows(table, _latex_text, r"${}_{{\pm {:.1f}}}$")
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    opening = rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}"
    return _lines(
        [opening, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    )


def _rows(table: ScoreTable, escaped: Callable[[str], str], layout: str) -> list[list[str]]:
    """The header, then each system. `layout` joins a figure and its interval."""

    def figure(score: Score | None) -> str:
        return layout.format(table.text(score), 100 * (score.ci95 or 0)) if score else ""

    header = [escaped(name) for name in (table.title, *table.columns)]
    return [header, *([escaped(name), *map(figure, line)] for name, line in table.rows.items())]


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_SPECIAL)


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(lines)
