"""Growing a dictionary: terms that it lacks, found in lists beside terms that it has."""

from tinyrel.crawlers.propose.terms import Proposal, propose

__all__ = ["Proposal", "propose"]
