"""When each person last acted on each item, so that a late delivery cannot undo a later act."""

SQL = """
CREATE TABLE acts (
    person INTEGER,
    item INTEGER,              -- in a study, the question
    at REAL NOT NULL,          -- when it was done, not when it arrived, by the server's clock
    device TEXT,               -- the browser that it was done in; NULL if that is not known
    PRIMARY KEY (person, item)
) WITHOUT ROWID;
INSERT INTO acts
    SELECT person, item, max(at), NULL FROM history
    WHERE action IN ('vote', 'skip', 'undo', 'answer', 'settle', 'withdraw ruling')
    GROUP BY person, item;
"""
