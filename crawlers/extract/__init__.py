"""Turning web pages into documents and names, by generic extraction or by a site's profile."""

from tinyrel.crawlers.extract.harvest import Harvest
from tinyrel.crawlers.extract.profile import load_profile
from tinyrel.crawlers.extract.saved import extract

__all__ = ["Harvest", "extract", "load_profile"]
