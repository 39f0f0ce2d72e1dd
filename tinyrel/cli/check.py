from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tinyrel.check import Report

app = typer.Typer()


@app.command()
def check(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Several are checked as one dataset's splits."),
    ],
    json: Annotated[bool, typer.Option("--json", help="Print JSON, with every case.")] = False,
    shots: Annotated[int, typer.Option(min=1, help="Shots that each class must allow.")] = 5,
    queries: Annotated[int, typer.Option(min=1, help="Queries that each class must allow.")] = 5,
    max_length: Annotated[int, typer.Option(min=1, help="Where an encoder would cut.")] = 80,
    schema: Annotated[Path | None, typer.Option(help="The schema that labels must fit.")] = None,
) -> None:
    """Statistics and faults of a dataset."""
    import orjson

    from tinyrel import check
    from tinyrel.schema import load_schema

    report = check.check(
        *sources,
        schema=load_schema(schema) if schema else None,
        shots=shots,
        queries=queries,
        max_length=max_length,
    )
    typer.echo(orjson.dumps(report) if json else _summary(report))


def _summary(report: "Report") -> str:
    """The report for a terminal, with the first few cases of each finding."""

    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count:,}" for name, count in counts.items())

    lines = [
        f"{report.name}: {report.instances:,} instances, {report.sentences:,} distinct sentences, "
        f"{len(report.classes)} classes"
        + (f", {report.unlabelled:,} without a label" if report.unlabelled else ""),
        f"Length in characters: {listed(report.lengths)}",
    ]
    has_splits = len(report.splits) > 1
    if has_splits:
        lines.append(f"Splits: {listed(report.splits)}")
    if report.groups:
        lines.append(f"Groups: {listed(report.groups)}")
    if report.classes:
        lines += ["", "Instances  Sentences  Class"]
    for count in report.classes:
        name = "  ".join(
            filter(None, [count.split if has_splits else "", count.group, count.label])
        )
        lines.append(f"{count.instances:9,}  {count.sentences:9,}  {name}")
    if report.notes:
        lines += ["", "On reading", *(f"  {n:,} {note}" for note, n in report.notes.items())]
    if report.selection:
        lines += ["", "Selection", *(f"  {line}" for line in report.selection.splitlines() if line)]
    for heading, is_fault in (("Likely faults", True), ("Worth knowing", False)):
        findings = [finding for finding in report.findings if finding.is_fault == is_fault]
        if findings or is_fault:
            lines += ["", heading if findings else "No faults found."]
        for finding in findings:
            lines.append(f"  {finding.message.capitalize()}: {finding.count:,}")
            for case in finding.cases[: 5 if is_fault else 3]:
                places = "; ".join(
                    case.places if len(case.places) <= 4 else [*case.places[:4], "…"]
                )
                lines.append(f"      {places}: {case.about}" if places else f"      {case.about}")
    if any(len(finding.cases) > 3 for finding in report.findings):
        lines += ["", "--json lists every case."]
    return "\n".join(lines)
