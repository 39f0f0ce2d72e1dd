"""The parts of a large import that are stored but not yet counted. See `pending_import`."""

SQL = "CREATE TABLE pending_import (id INTEGER PRIMARY KEY, part BLOB NOT NULL);"
