"""The tables of a project. Its people, settings and history are in the common ones."""

SQL = """
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- names the stored file, and is never used again
    name TEXT NOT NULL,                    -- as the browser gave it; only ever shown
    suffix TEXT NOT NULL,
    kind TEXT NOT NULL,                    -- text or dictionary
    size INTEGER NOT NULL,
    digest TEXT NOT NULL,
    type TEXT,                             -- a dictionary: the key of its names' type, if given
    documents INTEGER,                     -- a text: NULL until it has been read
    characters INTEGER NOT NULL DEFAULT 0,
    chinese INTEGER NOT NULL DEFAULT 0,
    problem TEXT                           -- why it cannot be read
);
CREATE INDEX uploads_by_digest ON uploads (digest);
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    options BLOB NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    attempts INTEGER NOT NULL DEFAULT 0,
    started REAL,
    stage TEXT NOT NULL DEFAULT '',
    share REAL,                            -- how much of the stage is done; NULL if unknown
    failure BLOB
);
-- What the last finished job of each kind found.
CREATE TABLE outcomes (kind TEXT PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- the most confident first
    words TEXT NOT NULL,                   -- what a search looks in, folded
    confidence REAL NOT NULL,
    confirmed INTEGER NOT NULL,            -- annotators have accepted one of its sentences
    asked INTEGER NOT NULL DEFAULT 0,      -- it has been sent to the annotators
    record BLOB NOT NULL
);
"""
