"""Counts by reason, as the commands print them."""

from collections import Counter


def count_lines(heading: str, counts: Counter[str]) -> list[str]:
    """A heading and a line for each count, largest first; nothing if all are zero."""
    lines = [f"{count:>11,}  {reason}" for reason, count in (+counts).most_common()]
    return [f"{heading}:", *lines] if lines else []
