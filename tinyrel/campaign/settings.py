"""What a lead can set for a campaign."""

from typing import Any

from pydantic import Field

from tinyrel.settings import Settings, validated


class CampaignSettings(Settings):
    target: int = Field(default=50, ge=1)
    """Accepted instances wanted in each class. Groups that have them go to the back."""
    full_share: float = Field(default=0.1, ge=0, le=1)
    """The random share of items that get every vote, so that agreement figures are unbiased."""
    gold_every: int = Field(default=20, ge=2)
    """One item in this many is a gold check, while there are any."""
    lease_seconds: float = Field(default=600, gt=0)
    """How long an idle browser keeps its items before others are offered them first."""
    steer: bool = True
    """Whether a model picks what to ask about next."""
    random_share: float = Field(default=0.2, ge=0.05, le=1)
    """The share of its picks that are drawn at random instead."""

    def changed(self, **changes: Any) -> "CampaignSettings":
        return validated(CampaignSettings, self.model_dump() | changes)
