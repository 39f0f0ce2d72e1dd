"""One round of advice: read the campaign, fit a model to each group, then pick and doubt."""

from tinyrel.campaign.steering import Advice, items_after, last_pick, standings
from tinyrel.campaign.store import Campaign
from tinyrel.models.adviser.doubts import strongest_doubts
from tinyrel.models.adviser.group_model import GroupModel
from tinyrel.models.adviser.picks import next_picks

_READ_AT_ONCE = 2000


class Adviser:
    """Advises one campaign again and again, and keeps its items' features between rounds."""

    def __init__(self) -> None:
        self._models: dict[str, GroupModel] = {}
        self._last_read = 0

    def advise(self, campaign: Campaign) -> Advice:
        """Changes nothing: give the result to `steering.follow`. Only greedy selection picks."""
        groups, settings = standings(campaign), campaign.settings
        self._read_new_items(campaign)
        for name, model in self._models.items():
            model.follow_labels(campaign.schema.groups_by_name[name])
            model.learn(groups[name])
        examples = sum(model.examples for model in self._models.values())
        picks = []
        if examples and settings.steer:
            picks = next_picks(self._models, groups, settings, last_pick(campaign))
        return Advice(picks, strongest_doubts(self._models, groups), examples)

    def _read_new_items(self, campaign: Campaign) -> None:
        while items := items_after(campaign, self._last_read, _READ_AT_ONCE):
            for group in campaign.schema.groups:
                if own := [item for item in items if item.group.name == group.name]:
                    self._models.setdefault(group.name, GroupModel(group)).add(own)
            self._last_read = items[-1].number
