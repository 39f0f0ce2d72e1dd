"""The tables that campaigns and studies share, as first released."""

SQL = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE people (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    lead INTEGER NOT NULL,
    simulated INTEGER NOT NULL,
    briefed INTEGER NOT NULL DEFAULT 0,  -- has been through the introduction
    token_hash TEXT UNIQUE               -- NULL when the person has no link
);
CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    person INTEGER REFERENCES people,
    action TEXT NOT NULL,
    item INTEGER,
    detail TEXT NOT NULL
);
-- What browsers have already delivered, so that a repeated delivery changes nothing.
CREATE TABLE receipts (person INTEGER, event TEXT, PRIMARY KEY (person, event)) WITHOUT ROWID;
"""
