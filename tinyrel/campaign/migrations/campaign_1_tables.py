"""A campaign's tables, as first released."""

SQL = """
CREATE TABLE items (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,  -- the candidate's own id
    grp TEXT NOT NULL,
    rank INTEGER NOT NULL,     -- in the starting order
    place INTEGER NOT NULL,    -- among items equally near a decision: below 0 once picked
    chosen TEXT NOT NULL DEFAULT 'order',  -- or 'model', 'random' or 'import'
    first_vote TEXT NOT NULL DEFAULT '',   -- on a model's pick, while it is the only one
    sampled INTEGER NOT NULL,  -- in the share that gets every vote
    state TEXT NOT NULL,       -- an outcome, or 'gold'
    needed INTEGER NOT NULL,   -- votes to ask for now
    label TEXT,                -- with spans: the decision, or a gold item's right answer
    spans TEXT NOT NULL DEFAULT '',
    record BLOB NOT NULL
);
CREATE INDEX items_to_ask ON items (grp, first_vote, needed, place) WHERE needed > 0;
CREATE INDEX picks ON items (place) WHERE place < 0;
CREATE INDEX items_by_state ON items (state, grp, label, sampled, chosen);
CREATE TABLE responses (
    id INTEGER PRIMARY KEY,    -- the order of arrival
    item INTEGER NOT NULL REFERENCES items,
    person INTEGER NOT NULL REFERENCES people,
    label TEXT,                -- NULL for a skip
    spans TEXT NOT NULL,
    note TEXT NOT NULL,
    seconds REAL,              -- time on screen
    at REAL NOT NULL,
    UNIQUE (item, person)
);
CREATE INDEX responses_by_person ON responses (person, at);
CREATE INDEX responses_by_answer ON responses (person, label, spans, item, seconds);
CREATE INDEX skips ON responses (person, item) WHERE label IS NULL;
CREATE INDEX notes ON responses (at) WHERE note != '';
CREATE VIEW votes AS SELECT * FROM responses WHERE label IS NOT NULL;
CREATE TABLE rulings (
    id INTEGER PRIMARY KEY,
    item INTEGER NOT NULL UNIQUE REFERENCES items,
    label TEXT NOT NULL,
    spans TEXT NOT NULL,
    review INTEGER NOT NULL    -- made on an accepted item, and so outranks the quorum
);
CREATE TABLE leases (
    id INTEGER PRIMARY KEY,
    item INTEGER NOT NULL,
    person INTEGER NOT NULL,
    expires REAL NOT NULL,
    UNIQUE (item, person)
);
"""
