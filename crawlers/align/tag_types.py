"""Which of a schema's entity types each of a tagger's tags stands for."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from tinyrel.errors import TinyrelError
from tinyrel.runtime.progress import notice, warn
from tinyrel.schema import Schema


class _Family(NamedTuple):
    """What schemas and taggers call one sort of entity."""

    general: set[str]
    narrower: set[str]


def _family(general: str, narrower: str) -> _Family:
    return _Family(set(general.split()), set(narrower.split()))


_FAMILIES = (
    _family(
        "per pers person persons peop people human individual personname nr 人 人物 人名 人员 姓名",
        "name",
    ),
    _family(
        "loc location locations place places gpe geo ns 地 地点 地名 地方 位置",
        "city cities country countries state region address 城市 国家 地区 地址",
    ),
    _family(
        "org orgs organization organizations organisation organisations institution nt "
        "组织 机构 组织机构 机构名 组织名 单位",
        "company companies corporation firm business government university 公司 企业 政府 学校",
    ),
    _family("misc miscellaneous other 其他", ""),
    _family("date dates time 日期 时间", ""),
    _family("prod product products 产品", ""),
    _family("disease diseases diseasedisorder disorder dis 疾病", ""),
    _family("symptom symptoms signsymptom sym 症状", ""),
    _family("drug drugs medication medicine dru 药 药物 药品", ""),
    _family("chemical chemicals chem 化学物质", ""),
    _family("gene genes 基因", ""),
)


def types_of_tags(
    tags: Collection[str], schema: Schema, chosen: Mapping[str, str | None]
) -> dict[str, str]:
    """The type of each tag that has one. `chosen` comes first; there, no type leaves a tag out."""
    spellings = {
        kind: {_plain(kind), _plain(wording.en), _plain(wording.zh)} - {""}
        for kind, wording in schema.types.items()
    }
    all_tags, all_types = ", ".join(sorted(tags)), ", ".join(schema.types)
    decided: dict[str, str | None] = {}
    for given_tag, given_type in chosen.items():
        meant = [tag for tag in tags if _plain(tag) == _plain(given_tag)]
        if not meant:
            raise TinyrelError(f"the tagger has no tag {given_tag!r}, only {all_tags}")
        named = [given_type] if given_type in spellings else _named(given_type or "", spellings)
        if given_type and not named:
            raise TinyrelError(f"the schema has no type {given_type!r}, only {all_types}")
        decided |= dict.fromkeys(meant, named[0] if named else None)

    for tag in sorted(set(tags) - decided.keys()):
        fitting = _named(tag, spellings) or _of_the_same_family(tag, spellings)
        if len(fitting) == 1:
            decided[tag] = fitting[0]
        elif fitting:
            warn(
                f"Left out the tag {tag}, which may mean {' or '.join(fitting)}. "
                f"To choose, give --ner-type {tag}={fitting[0]}"
            )
    found = {tag: kind for tag, kind in decided.items() if kind}
    if not found:
        raise TinyrelError(
            f"none of the tagger's tags ({all_tags}) stands for a type of the schema "
            f"({all_types}); give your own schema (--schema), or say which is which, "
            "as in --ner-type TAG=TYPE"
        )
    notice(f"Reading the tags {', '.join(f'{tag} as {kind}' for tag, kind in found.items())}.")
    return found


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _named(name: str, spellings: Mapping[str, set[str]]) -> list[str]:
    return [kind for kind, names in spellings.items() if _plain(name) in names]


def _of_the_same_family(tag: str, spellings: Mapping[str, set[str]]) -> list[str]:
    """GPE and CITY fit a type `place`. LOC fits `city` too, but COUNTRY does not."""
    for family in _FAMILIES:
        general = [kind for kind, names in spellings.items() if names & family.general]
        if _plain(tag) in family.narrower:
            return general
        if _plain(tag) in family.general:
            return general or [kind for kind, names in spellings.items() if names & family.narrower]
    return []
