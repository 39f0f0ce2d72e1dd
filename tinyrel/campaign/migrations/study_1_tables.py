"""A study's tables, as first released."""

SQL = """
CREATE TABLE instances (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE episodes (
    id INTEGER PRIMARY KEY,
    grp TEXT,
    turn INTEGER NOT NULL,     -- its place among the group's episodes
    support BLOB NOT NULL      -- JSON: the instances of each class
);
CREATE TABLE questions (
    id INTEGER PRIMARY KEY,    -- the order of asking
    episode INTEGER NOT NULL REFERENCES episodes,
    instance INTEGER NOT NULL REFERENCES instances,
    truth INTEGER NOT NULL,
    slot INTEGER NOT NULL      -- its place among that class's queries
);
CREATE TABLE answers (
    person INTEGER REFERENCES people,
    question INTEGER REFERENCES questions,
    choice INTEGER NOT NULL,
    seconds REAL,
    PRIMARY KEY (person, question)
);
CREATE TABLE predictions (
    model TEXT,
    question INTEGER REFERENCES questions,
    choice INTEGER NOT NULL,
    PRIMARY KEY (model, question)
);
"""
