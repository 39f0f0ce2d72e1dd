"""The projects, campaigns and studies being served, and whose link a token is."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Self

from tinyrel.campaign.folders import (
    Description,
    Store,
    StoreFile,
    choose_live,
    describe,
    open_live,
    store_files,
    warn_of_copy,
)
from tinyrel.campaign.people import Person, authenticate
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study
from tinyrel.errors import TinyrelError, input_error
from tinyrel.project.links import is_owner
from tinyrel.project.store import Project, is_project
from tinyrel.runtime.progress import notice, warn


class _Served(NamedTuple):
    store: Store
    description: Description
    inode: int

    def is_in_place(self) -> bool:
        """False once the file is deleted, moved or replaced. Its connection would not notice."""
        with suppress(OSError):
            return self.description.file.path.stat().st_ino == self.inode
        return False


class Stores:
    """The live stores in some folders and directly below them, including those made later."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._folders = list(map(Path, folders))
        self.projects = [folder for folder in self._folders if is_project(folder)]
        # To name a project is to name its campaign and its study, which may not exist yet.
        inside = [folder / kind.KIND for folder in self.projects for kind in (Campaign, Study)]
        self._named = [folder.resolve() for folder in (*self._folders, *inside)]
        self._served: dict[str, _Served] = {}
        """By uid."""
        self._examined: dict[StoreFile, tuple[int, int]] = {}
        """Each file's inode and time of change, so that one is passed over only once."""
        self._visiting, self._searching = Lock(), Lock()
        self.campaigns: list[Path] = []
        """The folders of the served campaigns. This one list is kept up to date."""
        for folder in self._folders:
            if folder not in self.projects and not store_files([folder]):
                cause = (
                    "holds no campaign, study or project; serve an empty folder by itself to start "
                    "a project, or run `tinyrel campaign create`"
                )
                raise input_error(folder, None, cause if folder.is_dir() else "is not a folder")
        try:
            self._add_new(on_error=_stop)
            if not self._served and not self.projects:
                raise TinyrelError("there is nothing to serve but copies")
        except BaseException:
            self.close()
            raise

    def listing(self) -> str:
        names = [f"project {folder}" for folder in self.projects]
        return ", ".join(names + [_name(served.store) for served in self._served.values()])

    def project_of(self, token: str) -> Path | None:
        """The folder of the project that this token owns."""
        for folder in filter(is_project, self.projects):
            with Project(folder) as project:
                if is_owner(project, token):
                    return folder
        return None

    @contextmanager
    def visit(self, token: str) -> Iterator[tuple[Store, Person] | None]:
        """The token's store and owner, on a shared connection: keep the block short."""
        with self._visiting:
            if visitor := self._owner(token):
                yield visitor
                return
        # The link may belong to a store that was created after the last search.
        with self._searching:
            self._drop_missing()
            for store in self._add_new(on_error=lambda error: warn(f"Not serving {error}")):
                notice(f"Now also serving {_name(store)}.")
        with self._visiting:
            yield self._owner(token)

    def _owner(self, token: str) -> tuple[Store, Person] | None:
        for served in self._served.values():
            if (person := authenticate(served.store, token)) and served.is_in_place():
                return served.store, person
        return None

    def _drop_missing(self) -> None:
        for uid, served in list(self._served.items()):
            if not served.is_in_place():
                warn(f"No longer serving {_name(served.store)}: it was moved, replaced or deleted.")
                self._examined.pop(served.description.file, None)
                with self._visiting:
                    self._served.pop(uid).store.close()
                    self._list_campaigns()

    def _add_new(self, on_error: Callable[[Exception], None]) -> list[Store]:
        by_uid: dict[str, list[Description]] = {}
        for file in self._unexamined():
            try:
                description = describe(file)
                by_uid.setdefault(description.uid, []).append(description)
            except TinyrelError as error:
                on_error(error)
        added = []
        for uid, twins in by_uid.items():
            try:
                if uid in self._served:
                    for twin in twins:
                        warn_of_copy(twin, self._served[uid].description)
                elif live := choose_live(twins, self._named):
                    added.append(self._serve(live))
            except (TinyrelError, OSError) as error:
                on_error(error)
        return added

    def _unexamined(self) -> Iterator[StoreFile]:
        served = {served.description.file for served in self._served.values()}
        for file in store_files(self._folders):
            # The file may be gone again by now.
            with suppress(FileNotFoundError):
                status = file.path.stat()
                version = (status.st_ino, status.st_mtime_ns)
                if file not in served and self._examined.get(file) != version:
                    self._examined[file] = version
                    yield file

    def _serve(self, live: Description) -> Store:
        inode = live.file.path.stat().st_ino
        store = open_live(live)
        with self._visiting:
            self._served[live.uid] = _Served(store, live, inode)
            self._list_campaigns()
        return store

    def _list_campaigns(self) -> None:
        stores = [served.store for served in self._served.values()]
        self.campaigns[:] = [store.folder for store in stores if isinstance(store, Campaign)]

    def close(self) -> None:
        with self._visiting:
            for served in self._served.values():
                served.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _name(store: Store) -> str:
    return f"{store.KIND} {store.folder}"


def _stop(error: Exception) -> None:
    raise error
