"""Comparing instances whose texts differ in white space alone."""

from tinyrel.instance import Instance

Offsets = tuple[tuple[int, int], ...]


def offsets_without_spaces(instance: Instance) -> Offsets:
    """Each mention's start and end in `instance.sentence`, the text without its white space."""

    def shifted(at: int) -> int:
        return len("".join(instance.text[:at].split()))

    return tuple((shifted(span.start), shifted(span.end)) for span in instance.spans.values())
