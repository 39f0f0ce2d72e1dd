"""The campaigns and studies being served, and whose link a token is."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Self

from tinyrel.campaign.folders import open_stores
from tinyrel.campaign.people import Person, authenticate
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study


class Stores:
    def __init__(self, folders: Iterable[Path]) -> None:
        self._stores = [store for folder in folders for store in open_stores(folder)]
        self._lock = Lock()
        self.campaigns = [store.folder for store in self._stores if isinstance(store, Campaign)]

    @contextmanager
    def visit(self, token: str) -> Iterator[tuple[Campaign | Study, Person] | None]:
        """The token's store and owner, on a shared connection: keep the block short."""
        with self._lock:
            found = ((store, authenticate(store, token)) for store in self._stores)
            yield next(((store, person) for store, person in found if person), None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            for store in self._stores:
                store.close()
