"""What an undo brings back. Each `response` is JSON: a label, spans, a note and a time."""

SQL = """
-- Responses that their author changed. Undoing the change restores the newest.
CREATE TABLE replaced (
    id INTEGER PRIMARY KEY,
    person INTEGER NOT NULL,
    item INTEGER NOT NULL,
    response BLOB NOT NULL
);
CREATE INDEX replaced_by_person ON replaced (person, item);
-- Items that an annotator has taken back. They are shown first, the newest first.
CREATE TABLE returned (
    id INTEGER PRIMARY KEY,
    person INTEGER NOT NULL,
    item INTEGER NOT NULL,
    response BLOB NOT NULL,
    UNIQUE (person, item)
);
"""
