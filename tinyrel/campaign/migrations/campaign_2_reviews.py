"""A review remembers the label that it looked at, and one that only confirms it can lapse."""

import sqlite3
from collections import Counter

# The lead who keeps a label vouches for the quorum, and does not rule in its place. So when one of
# that quorum's votes is changed or taken back, the confirmation goes and the votes decide again.
_DROP_CONFIRMATION = """
    DELETE FROM rulings WHERE item = old.item AND label = old.label AND label = accepted_label;
"""

SQL = f"""
ALTER TABLE rulings ADD COLUMN accepted_label TEXT;  -- in a review: what the quorum had said
CREATE TRIGGER changed_vote_ends_confirmation AFTER UPDATE OF label, spans ON responses
WHEN new.label IS NOT old.label OR new.spans != old.spans
BEGIN {_DROP_CONFIRMATION} END;
CREATE TRIGGER withdrawn_vote_ends_confirmation AFTER DELETE ON responses
BEGIN {_DROP_CONFIRMATION} END;
"""


def convert(sql: sqlite3.Connection) -> None:
    """Format 1 did not store the accepted label, so take the one that leads the votes now."""
    reviews = sql.execute(
        "SELECT item, rulings.label, state FROM rulings JOIN items ON items.id = item WHERE review"
    )
    for item, label, state in reviews.fetchall():
        if state != "accepted":
            # It overrules the votes and must go on doing so. Its own label would confirm them.
            others = "SELECT label FROM votes WHERE item = ? AND label != ? ORDER BY id"
            counts = Counter(other for (other,) in sql.execute(others, (item, label)))
            label = max(counts, key=counts.__getitem__, default=None)
        sql.execute("UPDATE rulings SET accepted_label = ? WHERE item = ?", (label, item))
