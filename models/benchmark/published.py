"""The MICK paper's figures on TinyRel-CM, to show beside measured ones."""

import tomllib
from functools import cache
from pathlib import Path

SHOTS = (5, 10, 15)
Figures = dict[tuple[str, int], float]
"""Accuracy from 0 to 1, by group and shots."""


@cache
def published_systems() -> dict[tuple[str, str], Figures]:
    """Table 6, by method and variant."""
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {
        (method, variant): {
            (group, shots): percent / 100
            for group, row in groups.items()
            for shots, percent in zip(SHOTS, row, strict=True)
        }
        for method, variants in table.items()
        for variant, groups in variants.items()
    }


def variant_name(*, support_classifier: bool, enriched: bool) -> str:
    if support_classifier:
        return "MICK" if enriched else "support classifier"
    return "enrichment" if enriched else "baseline"


def published_rows(method: str, variant: str) -> dict[str, Figures]:
    """The same system if the paper has it, its Proto with MICK, and its best in each cell."""
    systems = published_systems()
    keys = [key for key in dict.fromkeys([(method, variant), ("proto", "MICK")]) if key in systems]
    rows = {f"Paper: {name}, {kind}": systems[name, kind] for name, kind in keys}
    best = {cell: max(row[cell] for row in systems.values()) for cell in systems["proto", "MICK"]}
    return rows | {"Paper: best system in each cell": best}
