"""What a lead can set for a campaign."""

from typing import Any, Literal

from pydantic import Field, TypeAdapter, model_validator

from tinyrel.settings import Settings, validated

Selection = Literal["screened", "random", "greedy"]
"""How a campaign chooses what to ask about.

- screened: in random order. An item gets one vote first, and is put aside if that rejects it or
  names a full class.
- random: in random order. Every item is asked about until it is decided.
- greedy: a model picks what is most likely to fill the short classes (active learning). This takes
  the fewest votes, but the dataset is easier than its source, so it is for training data.
"""


class CampaignSettings(Settings):
    target: int = Field(default=50, ge=1)
    """Accepted instances wanted in each class. Groups that have them go to the back."""
    full_share: float = Field(default=0.1, ge=0, le=1)
    """The random share of items that get every vote, so that agreement figures are unbiased."""
    gold_every: int = Field(default=20, ge=2)
    """One item in this many is a gold check, while there are any."""
    lease_seconds: float = Field(default=600, gt=0)
    """How long an idle browser keeps its items before others are offered them first."""
    selection: Selection = "screened"
    """`steer=True` is another way to say "greedy", and `steer=False` to say "random"."""
    random_share: float = Field(default=0.2, ge=0.05, le=1)
    """In greedy selection, the share of the picks that are drawn at random instead."""

    @property
    def steer(self) -> bool:
        """Whether a model picks what to ask about."""
        return self.selection == "greedy"

    @property
    def puts_aside(self) -> bool:
        """Whether an item's first vote can send it to the back of the queue."""
        return self.selection != "random"

    def changed(self, **changes: Any) -> "CampaignSettings":
        given = validated(CampaignSettings, changes)
        return self.model_copy(update=given.model_dump(exclude_unset=True))

    @model_validator(mode="before")
    @classmethod
    def _steer_as_selection(cls, values: Any) -> Any:
        if not isinstance(values, dict) or "steer" not in values:
            return values
        values = dict(values)
        steer = TypeAdapter(bool).validate_python(values.pop("steer"))
        meant = "greedy" if steer else "random"
        if values.setdefault("selection", meant) != meant:
            raise ValueError(f"steer={steer} means the selection {meant}; give only one of the two")
        return values
