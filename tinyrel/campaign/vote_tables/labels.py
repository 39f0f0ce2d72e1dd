"""The ways in which a person may write a label, a rejection or a skip."""

from collections import Counter

from tinyrel.campaign.consensus import unknown_label
from tinyrel.campaign.people import folded
from tinyrel.schema import REJECT, Group

_REJECT_SPELLINGS = (REJECT, "剔除", "拒绝")
_SKIP_SPELLINGS = ("skip", "(skip)", "跳过")


def label_named(group: Group, written: str) -> str:
    """The label that someone meant by its name, one of its titles, or a word for reject."""
    if any(label.name == written for label in group.labels):
        return written
    if label := _spellings(group).get(folded(written)):
        return label
    raise unknown_label(group, written)


def skip_spellings(group: Group) -> list[str]:
    """The words for a skip that none of the group's labels uses. Exports write the first."""
    taken = _spellings(group)
    return [word for word in _SKIP_SPELLINGS if word not in taken]


def _spellings(group: Group) -> dict[str, str]:
    """Each label's name by its folded spellings. A title that two labels share is left out."""
    titles = {
        (folded(title), label.name)
        for label in group.labels
        for title in (label.title.zh, label.title.en)
        if title
    }
    uses = Counter(title for title, _ in titles)
    return (
        {title: name for title, name in titles if uses[title] == 1}
        | dict.fromkeys(_REJECT_SPELLINGS, REJECT)
        | {folded(label.name): label.name for label in group.labels}
    )
