"""The settings of a classifier."""

import sys
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from tinyrel.errors import TinyrelError
from tinyrel.models.encoders.hub import default_judge
from tinyrel.models.parts import DataTraits
from tinyrel.schema import Schema
from tinyrel.settings import Settings

_LEAST_BUDGET = 2000
_STATEMENTS_AN_OPTION = 200
_QUERIES_A_STATEMENT = 8


class Options(Settings):
    preset: Literal["fast", "best"] = "fast"
    model: str | Path | None = None
    """A folder from `tinyrel train`."""
    encoder: Any = None
    """A pretrained encoder, `ngrams` for none, or the user's own."""
    judge: str | Path | None = None
    """An entailment model."""
    statements: bool | None = None
    """Whether to read the labels' statements. See `reads_statements` for the default."""
    judge_budget: int | None = Field(None, ge=100)
    """The most statements to judge for one window of queries."""
    closed: bool = False
    """Every query has one of the labels, so no NA is added."""
    cache: bool = False
    """Keep the queries' features on disk, as the examples' always are."""
    method: Literal["ridge", "llm"] = "ridge"
    server: str | None = None
    served_model: str | None = None
    device: str | None = None
    workers: int = Field(1, ge=1)
    scheduler: str | None = None

    @model_validator(mode="after")
    def _all_take_effect(self) -> Self:
        if self.model and self.encoder is not None:
            raise ValueError("a model has its own encoder: give one or the other")
        if self.statements is False and (self.judge or self.judge_budget):
            raise ValueError("the judge reads statements, which are turned off")
        if (self.method == "llm") != bool(self.server):
            raise ValueError("the method llm and the address of a server go together")
        if self.served_model and not self.server:
            raise ValueError("served_model needs the method llm")
        local = ("model", "encoder", "judge", "judge_budget", "cache", "device", "scheduler")
        if self.server and (idle := [name for name in local if getattr(self, name)]):
            raise ValueError(f"{idle[0]} has no effect on the method llm; leave it out")
        return self

    def reads_statements(self, schema: Schema | None, has_examples: bool) -> bool:
        """By default: where there is nothing else, or where a schema says what its labels mean.

        Whoever names an encoder or a model may be offline, and gets no judge unasked.
        """
        is_wanted = bool(self.statements or self.judge or self.judge_budget)
        if schema is None and is_wanted:
            raise TinyrelError("statements come from a schema: give --schema")
        if not has_examples and self.statements is False:
            raise TinyrelError("without statements, examples are needed: give --support")
        if schema is None or self.statements is False:
            return False
        labels = [label for group in schema.groups for label in group.labels]
        is_described = any(
            each.statement.in_language("en") or each.title.in_language("en") for each in labels
        )
        is_default = self.encoder is None and not self.model
        return is_wanted or not has_examples or (is_described and is_default)

    def budget_for(self, queries: int, options: int) -> int:
        """How many statements the judge may read, for so many queries with so many options each."""
        if self.judge_budget:
            return self.judge_budget
        if self.preset == "best":
            return sys.maxsize
        return max(_LEAST_BUDGET, _STATEMENTS_AN_OPTION * options, queries // _QUERIES_A_STATEMENT)

    def judge_for(self, data: DataTraits) -> str:
        return str(self.judge) if self.judge else default_judge(data, self.preset)
