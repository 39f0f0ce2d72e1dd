"""A label as an owner types it in mid-campaign, ready for `campaign.label_changes`."""

from typing import Any

from tinyrel.project.draft import LabelRow, check_title, checked_statement, label_fields
from tinyrel.project.refusals import refusal
from tinyrel.schema import Group, Label, Wording


def typed_label(
    group: Group,
    old: Label | None,
    language: str,
    *,
    title: str,
    explanation: str = "",
    statement: str = "",
    symmetric: bool = False,
) -> dict[str, Any]:
    """A new label, or the fields of `old` that differ. A reworded field has only `language`."""
    typed = {"title": title, "explanation": explanation, "statement": statement}
    wordings = {field: Wording(**{language: text.strip()}) for field, text in typed.items()}
    row = LabelRow(title=wordings["title"], statement=wordings["statement"], symmetric=symmetric)
    if not row.name:
        raise refusal("no_title")
    if old is None or title.strip() != old.title.in_language(language):
        check_title(row.title, [label for label in group.labels if label != old])
    if old is None:
        fields = label_fields(row, group.roles)
        return fields | ({"explanation": wordings["explanation"]} if explanation.strip() else {})
    wordings["statement"] = Wording(**checked_statement(row, group.roles))
    changed = {
        field: wordings[field]
        for field, text in typed.items()
        if text.strip() != getattr(old, field).in_language(language)
    }
    if not changed:
        raise refusal("same_wording")
    return {"name": old.name, **changed}
