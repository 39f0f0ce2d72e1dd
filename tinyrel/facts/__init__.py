"""From predictions, one for each pair of mentions, to a table with one row for each fact."""

from tinyrel.facts.fact import Conflict, Evidence, Fact, Facts
from tinyrel.facts.finding import find_facts
from tinyrel.facts.writing import write_facts

__all__ = ["Conflict", "Evidence", "Fact", "Facts", "find_facts", "write_facts"]
