"""What lets a campaign change while it runs: its quorum, and what is asked about first."""

SQL = """
-- The quorum, such as '1/1', that decided the item before the team grew. Otherwise empty.
ALTER TABLE items ADD COLUMN earlier_quorum TEXT NOT NULL DEFAULT '';
-- Above 0 if the lead sent the item to the front of the queue. A later request is higher.
ALTER TABLE items ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
CREATE INDEX items_at_the_front ON items (priority DESC, needed, grp, place)
WHERE priority > 0 AND needed > 0;
"""
