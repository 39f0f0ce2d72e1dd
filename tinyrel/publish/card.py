"""A published folder's README: the YAML that `datasets` reads, and the card that people read."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from tinyrel.errors import input_error
from tinyrel.instance import Instance
from tinyrel.io.markdown import as_markdown
from tinyrel.io.reading import read_text
from tinyrel.publish.configs import DEFAULT, Columns, Layout
from tinyrel.publish.licenses import UNKNOWN
from tinyrel.sources.catalog import SOURCE_OF
from tinyrel.sources.published import Manifest

_OWN_TEXT_BELOW = (
    "<!-- tinyrel publish rewrites what is above this line and keeps what is below. -->"
)


def own_additions(card: Path) -> tuple[dict[str, Any], str]:
    """The metadata of an earlier card, and the text that its owner added at the end."""
    text = read_text(card).replace("\r\n", "\n") if card.is_file() else ""
    front = re.match(r"---\n(.*?)\n---\n", text, flags=re.DOTALL)
    try:
        metadata = yaml.safe_load(front[1]) if front else {}
    except yaml.YAMLError as error:
        raise input_error(card, None, f"the YAML at the top is not valid: {error}") from None
    return metadata if isinstance(metadata, dict) else {}, text.partition(_OWN_TEXT_BELOW)[2]


def front_matter(
    earlier: dict[str, Any],
    license: str | list[str],
    layout: Layout,
    files: Mapping[str, str],
    columns: Columns,
) -> str:
    metadata = {"task_categories": ["text-classification"], "tags": ["few-shot", "tinyrel"]}
    configs = [
        {
            "config_name": name,
            **({"default": True} if name == DEFAULT else {}),
            "data_files": [
                {"split": split, "path": [files[part] for part in parts]}
                for split, parts in splits.items()
            ],
        }
        for name, splits in layout.items()
    ]
    info = [{"config_name": name, "features": columns.features()} for name in layout]
    ours = {"license": license, "configs": configs, "dataset_info": info}
    text = yaml.safe_dump(metadata | earlier | ours, allow_unicode=True, sort_keys=False)
    return f"---\n{text}---\n"


def card_text(manifest: Manifest, layout: Layout, parts: Mapping[str, list[Instance]]) -> str:
    facts = dict(manifest.facts)
    facts.setdefault("Licence", "Not stated." if manifest.license == UNKNOWN else manifest.license)
    blocks = [f"# {as_markdown(manifest.name)}", facts.pop("About", "A few-shot dataset.")]
    origins = [key for key in facts if key.startswith(SOURCE_OF)]
    if origins:
        items = [f"- {key.removeprefix(SOURCE_OF)}: {facts.pop(key)}" for key in origins]
        facts["Sources"] = "\n".join(items)
    for heading, text in facts.items():
        blocks += [f"## {heading}", text]
    counts = [
        (name, split, sum(len(parts[p]) for p in members), len(_labels(parts, members)))
        for name, splits in layout.items()
        for split, members in splits.items()
    ]
    blocks += ["## Configs", _table(["Config", "Split", "Instances", "Labels"], counts)]
    if any(part not in manifest.splits for part in parts):
        blocks.append(
            "A group's config tests on that group and trains on the others. A sentence may occur "
            "in both; the strict protocol of `tinyrel benchmark` then leaves it out of training."
        )
    schema, rows = manifest.labelling, []
    for split, members in layout[DEFAULT].items():
        for (group, name), count in _labels(parts, members).items():
            label = schema and schema.label(group, name)
            meaning = label.explanation.in_language("en") if label else ""
            rows.append((split, group or "", name, count, meaning))
    blocks += [
        "## Labels",
        _table(["Split", "Group", "Label", "Instances", "Meaning"], rows),
        "## Fields",
        "`text` is the sentence. `head` and `tail`, or an event's `trigger`, give a mention's "
        "`start` and `end`, which count code points from 0, end excluded. `label` is a ClassLabel "
        "with one list of names for every config and split.",
        _OWN_TEXT_BELOW,
    ]
    return "\n" + "\n\n".join(blocks)


def _labels(parts: Mapping[str, list[Instance]], members: list[str]) -> Counter[tuple[str, str]]:
    labelled = ((i.group or "", i.label) for part in members for i in parts[part] if i.label)
    return Counter(sorted(labelled))


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """A Markdown table, without the columns that are empty in every row."""
    if not rows:
        return "None."
    used = [n for n in range(len(header)) if any(row[n] != "" for row in rows)]

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    top = [line(header[n] for n in used), line("---" for _ in used)]
    return "\n".join([*top, *(line(as_markdown(row[n]) for n in used) for row in rows)])
