"""Votes into and out of a campaign, and its history as a table."""

from tinyrel.campaign.vote_tables.exporting import export_history, export_votes
from tinyrel.campaign.vote_tables.importing import ImportReport, import_votes
from tinyrel.campaign.vote_tables.labels import label_named

__all__ = ["ImportReport", "export_history", "export_votes", "import_votes", "label_named"]
