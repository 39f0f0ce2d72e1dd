"""What a recogniser has found in each sentence, kept so that it reads no sentence twice.

A recogniser takes nearly all of a search's time. With this, a search after a further upload, a
change of names or a restart reads only what is new.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import orjson

from tinyrel.campaign.sqlite_files import connect

Mentions = Iterable[tuple[int, int, str, float]]
"""Each one's start, end, tag and confidence."""

_SENTENCES_AT_ONCE = 128


def tag_once(
    memory: Path,
    model: str,
    tag: Callable[[Sequence[str]], Iterable[Mentions]],
    sentences: Sequence[str],
    advance: Callable[[int], None],
) -> Iterator[Mentions]:
    """Each sentence's mentions, from the file `memory` or else from `tag`."""
    with closing(connect(memory)) as sql:
        sql.execute(
            "CREATE TABLE IF NOT EXISTS tagged (key BLOB PRIMARY KEY, found BLOB) WITHOUT ROWID"
        )
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            batch = sentences[start : start + _SENTENCES_AT_ONCE]
            keys = {sentence: _key(model, sentence) for sentence in batch}
            query = f"SELECT key, found FROM tagged WHERE key IN ({','.join('?' * len(keys))})"
            stored = dict(sql.execute(query, list(keys.values())))
            if new := [sentence for sentence, key in keys.items() if key not in stored]:
                rows = [
                    (keys[sentence], orjson.dumps([tuple(mention) for mention in mentions]))
                    for sentence, mentions in zip(new, tag(new), strict=True)
                ]
                with sql:
                    sql.execute("BEGIN")
                    sql.executemany("INSERT OR REPLACE INTO tagged VALUES (?, ?)", rows)
                stored.update(rows)
            advance(sum(map(len, batch)))
            for sentence in batch:
                yield map(tuple, orjson.loads(stored[keys[sentence]]))


def _key(model: str, sentence: str) -> bytes:
    return hashlib.blake2b(f"{model}\n{sentence}".encode(), digest_size=16).digest()
