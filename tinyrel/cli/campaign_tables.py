"""A campaign's status and a study's report, for the terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tinyrel.campaign.status import Status
    from tinyrel.campaign.study_report import StudyReport


def print_json(value: object) -> None:
    import orjson

    print(orjson.dumps(value, option=orjson.OPT_INDENT_2).decode())


def print_status(status: "Status") -> None:
    from tinyrel.campaign.export import AGREEMENT_BASES, describe_agreement

    counts = ("accepted", "rejected", "unresolved", "adjudicated", "open", "votes")
    print(", ".join(f"{getattr(status, name):,} {name}" for name in counts))
    print(f"Agreement: {describe_agreement(status.agreement)}")
    if status.agreement.kappa is not None:
        print(AGREEMENT_BASES[status.agreement_basis])
    if status.picked_by_model:
        print(
            f"Of the accepted, a model picked {status.picked_by_model:,}, "
            f"and {status.picked_at_random:,} were drawn at random. A model's picks are easier "
            "than the rest, so use them for training and not for testing."
        )
    _print_table(
        ("Group", "Label", f"Accepted (target {status.target})"),
        (
            (group, label, f"{count:,}")
            for group, classes in status.classes.items()
            for label, count in classes.items()
        ),
    )
    _print_table(
        ("Annotator", "Votes", "Agreement", "Seconds a vote", "Gold checks"),
        (
            (
                person.name,
                f"{person.votes:,}",
                "-" if person.agreement is None else f"{person.agreement:.0%}",
                "-" if person.median_seconds is None else f"{person.median_seconds:.1f}",
                f"{person.gold_right}/{person.gold_seen}" if person.gold_seen else "-",
            )
            for person in status.annotators
        ),
    )
    if status.confusions:
        _print_table(
            ("Group", "Most confused", "With", "Pairs of votes"),
            (
                (pair.group, pair.first, pair.second, f"{pair.pairs:,}")
                for pair in status.confusions[:5]
            ),
        )


def print_doubts(doubts: Sequence[dict[str, Any]]) -> None:
    from tinyrel.instance import SPAN_ROLES

    print(f"Accepted items that look mislabelled: {len(doubts)}")
    if doubts:
        roles = [role for role in SPAN_ROLES if role in doubts[0]]
        _print_table(
            ("Id", "Accepted as", "The model says", *map(str.capitalize, roles), "Text"),
            (
                (
                    *(one["id"], one["label"], f"{one['guess']} ({one['probability']:.0%})"),
                    *(one[role]["text"] for role in roles),
                    one["text"],
                )
                for one in doubts
            ),
        )


def print_report(report: "StudyReport") -> None:
    print(
        f"{report.shots}-shot accuracy in % with 95% intervals; {report.questions} questions, "
        f"{report.protocol} sampling. People are those who finished and are not left out: "
        f"{report.counted} of {len(report.participants)}."
    )
    named = [(report.people.name, report.people)]
    named += [
        (one.name if one.status == "counted" else f"{one.name} ({one.status})", one)
        for one in report.participants
    ]
    named += [(model.name, model) for model in report.models]
    _print_table(
        ("", "Answers", *(f"{group} ({ways})" for group, ways in report.ways.items()), "Mean"),
        (
            (
                name,
                str(one.answers),
                *(str(one.groups.get(group, "-")) for group in report.ways),
                str(one.mean or "-"),
            )
            for name, one in named
        ),
    )


def _print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, overflow="fold") for name in header)
    table = Table(*columns, box=SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print()
    console.print(table)
