"""Answers on disk, so that no question is paid for twice and a stopped run loses none."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import orjson

from tinyrel.io.cache import cache_database
from tinyrel.models.methods.llm.prompt import Messages
from tinyrel.models.methods.llm.replies import Answer

# Raise this when replies are read in another way, since the replies themselves are not kept.
_VERSION = 1


def digest_of(address: str, model: str, messages: Messages) -> bytes:
    """What an answer is stored under. The question itself, with its sentences, is not stored."""
    return hashlib.sha256(orjson.dumps([_VERSION, address, model, messages])).digest()


class AnswerCache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, digest: bytes) -> Answer | None:
        found = self._connection.execute("SELECT answer FROM answers WHERE digest = ?", [digest])
        row = found.fetchone()
        return Answer.model_validate_json(row[0]) if row else None

    def put(self, digest: bytes, answer: Answer) -> None:
        with self._connection:
            row = digest, answer.model_dump_json()
            self._connection.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", row)


@contextmanager
def opened_cache() -> Iterator[AnswerCache]:
    with cache_database("answers.sqlite", "answers (digest BLOB PRIMARY KEY, answer TEXT)") as sql:
        yield AnswerCache(sql)
