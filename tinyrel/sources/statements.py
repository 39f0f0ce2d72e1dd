"""What a source's labels mean, as statements such as `{head} works for {tail}.`"""

import re
from collections.abc import Collection, Sequence

from tinyrel.instance import Instance
from tinyrel.io.downloads import fetch
from tinyrel.io.reading import read_json
from tinyrel.schema import Label, Schema, is_na
from tinyrel.sources.catalog import WIKIDATA_NAMES

Statements = dict[str, str | None]
"""Each label's statement. An NA label has None: it is what is left when no statement holds."""

_WIKIDATA_PROPERTY = re.compile(r"P\d+")
_PRESENT_TENSE = re.compile(r"\w*[^\Wisu]s")
_PREPOSITIONS = frozenset({"as", "at", "by", "for", "from", "in", "of", "on", "to", "with"})


def statements_of(
    instances: Sequence[Instance], schema: Schema | None, *, chinese: bool
) -> Statements:
    """For the labels of one group: the schema's statements, or else ones made of their names."""
    names = sorted({instance.label for instance in instances if instance.label is not None})
    wikidata = _wikidata_names([name for name in names if not is_na(name)]) if not schema else {}
    first = instances[0]
    statements: Statements = {}
    for name in names:
        label = schema.label(first.group, name) if schema else None
        if is_na(name, label):
            statements[name] = None
        elif name in wikidata:
            statements[name] = wikidata_statement(wikidata[name])
        else:
            label = label or Label(name=name, event=first.trigger is not None)
            statements[name] = label.statement_in("zh" if chinese else "en")
    return statements


def _wikidata_names(labels: Collection[str]) -> dict[str, str]:
    """Empty unless every label is a property that FewRel names, such as P26."""
    if not labels or not all(map(_WIKIDATA_PROPERTY.fullmatch, labels)):
        return {}
    known = read_json(fetch(WIKIDATA_NAMES))
    if not all(label in known for label in labels):
        return {}
    return {label: known[label][0] for label in labels}


def wikidata_statement(name: str) -> str:
    """A property's name is a verb (replaces), a predicate (owned by) or a noun (composer)."""
    words = name.split()
    if _PRESENT_TENSE.fullmatch(words[0]):
        return f"{{head}} {name} {{tail}}."
    if words[0].endswith("ed") or words[-1] in _PREPOSITIONS:
        return f"{{head}} is {name} {{tail}}."
    return f"The {name} of {{head}} is {{tail}}."
