"""The commands that add or reword a label while a campaign runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tinyrel.cli.campaign.options import Folder

if TYPE_CHECKING:
    from tinyrel.campaign.label_changes import LabelChange

app = typer.Typer()

Name = Annotated[str, typer.Argument(help="The label's name, as datasets will have it.")]
GroupName = Annotated[str | None, typer.Option(help="Its group, where that is not clear.")]
Title = Annotated[str | None, typer.Option(help="The words on its button.")]
Explanation = Annotated[str | None, typer.Option(help="When annotators should choose it.")]
Statement = Annotated[str | None, typer.Option(help="What a sentence with this label says.")]
Language = Annotated[
    Literal["zh", "en"] | None, typer.Option(help="The language of these words (both).")
]
AskAgain = Annotated[
    bool, typer.Option("--ask-again", help="Withdraw the affected items' votes, and ask again.")
]
Among = Annotated[
    list[str] | None,
    typer.Option(metavar="LABEL", help="Only this label's items are affected. May be repeated."),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Only say what it would mean for earlier votes.")
]


@app.command()
def add_label(
    folder: Folder,
    name: Name,
    group: GroupName = None,
    title: Title = None,
    explanation: Explanation = None,
    statement: Statement = None,
    language: Language = None,
    symmetric: Annotated[
        bool, typer.Option("--symmetric", help="The order of head and tail does not matter.")
    ] = False,
    na: Annotated[bool, typer.Option("--na", help="It says that no other label holds.")] = False,
    ask_again: AskAgain = False,
    among: Among = None,
    dry_run: DryRun = False,
) -> None:
    """Add a label in mid-campaign, and say what that means for earlier votes."""
    words = {"title": title, "explanation": explanation, "statement": statement}
    label = {"name": name, "symmetric": symmetric, "na": na}
    _set(folder, group, label, words, language, ask_again, among, dry_run, is_new=True)


@app.command()
def reword_label(
    folder: Folder,
    name: Name,
    group: GroupName = None,
    title: Title = None,
    explanation: Explanation = None,
    statement: Statement = None,
    language: Language = None,
    ask_again: AskAgain = False,
    among: Among = None,
    dry_run: DryRun = False,
) -> None:
    """Reword a label in mid-campaign, and say what that means for earlier votes."""
    words = {"title": title, "explanation": explanation, "statement": statement}
    _set(folder, group, {"name": name}, words, language, ask_again, among, dry_run, is_new=False)


def _set(
    folder: Path,
    group: str | None,
    label: dict[str, Any],
    words: dict[str, str | None],
    language: str | None,
    ask_again: bool,
    among: list[str] | None,
    dry_run: bool,
    *,
    is_new: bool,
) -> None:
    from tinyrel.campaign.label_changes import group_for_label, preview_label, set_label
    from tinyrel.campaign.store import Campaign
    from tinyrel.errors import TinyrelError

    with Campaign(folder) as campaign:
        name = label["name"]
        group = group_for_label(campaign.schema, group, name).name
        old = campaign.schema.label(group, name)
        if old and is_new:
            raise TinyrelError(f"{group} already has the label {name}; reword-label changes it")
        if not old and not is_new:
            raise TinyrelError(f"{group} has no label named {name!r}; add-label adds one")
        for field, text in words.items():
            if text is not None:
                other_language = getattr(old, field).model_dump() if old else {}
                label[field] = other_language | {language: text} if language else text
        if dry_run:
            change = preview_label(campaign, group, label, among=among)
        else:
            change = set_label(campaign, group, label, ask_again=ask_again, among=among)
    _print_change(change, dry_run)


def _print_change(change: "LabelChange", dry_run: bool) -> None:
    how = "without it" if change.kind == "added" else "under the old wording"
    print(f"{change.label} {'would be' if dry_run else 'is'} {change.kind}.")
    print(f"Votes cast in {change.group} {how}: {change.earlier_votes:,}.")
    print(f"Items that it may affect: {change.affected_items:,}.")
    for label, count in change.affected_accepted.items():
        print(f"  accepted as {label}: {count:,}")
    if change.gold_checks:
        print(f"Gold checks to reread: {change.gold_checks:,}.")
    if not change.affected_items:
        return
    votes = f"Their {change.affected_votes:,} votes"
    if dry_run:
        print(f"{votes} would stand. With --ask-again, they would be withdrawn and asked for anew.")
    elif change.asked_again:
        print(f"{votes} are withdrawn, and they are at the front of the queue.")
    else:
        print(f"{votes} stand.")
