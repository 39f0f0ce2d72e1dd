"""What a site asks of crawlers, in robots.txt and in its pages."""

import re
from collections.abc import Iterable

from protego import Protego

PRODUCT_TOKEN = "tinyrel"

_AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent(?:[ \t]*:|[ \t])[ \t]*(.*)", re.I | re.M)
_TOKEN = re.compile(r"\*(?![^\s#])|\*?[A-Za-z_-]+")
_DIRECTIVES_WITH_A_VALUE = ("unavailable_after", "max-")


def parse_robots(text: str) -> Protego:
    """The rules, with groups matched by RFC 9309: by the whole product token, in any case.

    Protego would pass over the group "tinyrel/0.1" and obey the group "Tiny", so each group is
    first renamed to ours, everyone's or another's.
    """

    def renamed(line: re.Match[str]) -> str:
        token = _TOKEN.match(line[1])
        name = token[0].lower() if token else ""
        if name.lstrip("*") == PRODUCT_TOKEN:
            return f"User-agent: {PRODUCT_TOKEN}"
        return "User-agent: *" if name == "*" else "User-agent: another"

    return Protego.parse(_AGENT_LINE.sub(renamed, "\n".join(text.splitlines())))


def forbids_following(values: Iterable[str]) -> bool:
    """Whether robots <meta> tags or X-Robots-Tag headers ask us to leave a page's links alone."""
    for value in values:
        is_for_us = True
        for part in value.lower().split(","):
            # As in "otherbot: noindex, nofollow", a name holds for the directives after it.
            agent, colon, directives = part.strip().partition(":")
            if not colon:
                directives = agent
            elif agent.startswith(_DIRECTIVES_WITH_A_VALUE) or " " in agent.strip():
                continue
            else:
                is_for_us = agent.strip() == PRODUCT_TOKEN
            if is_for_us and not {"nofollow", "none"}.isdisjoint(re.split(r"[\s;]", directives)):
                return True
    return False
