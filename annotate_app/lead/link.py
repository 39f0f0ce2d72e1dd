"""The check of the lead's link on every click and download.

Each run of the page checks the link. But Streamlit calls a button's callback before the run, and
makes a download with no run at all, so those go through `LeadLink`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, TypeVar

import streamlit as st

from tinyrel.annotate_app.lead.parts import alert, refusal
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.database import Database
from tinyrel.campaign.people import Person, authenticate
from tinyrel.errors import TinyrelError

Store = TypeVar("Store", bound=Database)


class LeadLink(Generic[Store]):
    """The link with which this page was opened. It outlives the page's own connection."""

    def __init__(self, store: Store) -> None:
        self._kind, self._folder = type(store), store.folder
        self._token = st.query_params.get("key", "").strip()

    @contextmanager
    def open(self) -> Iterator[tuple[Store, Person]]:
        with self._kind(self._folder) as store:
            lead = authenticate(store, self._token)
            if lead is None or not lead.lead:
                raise TinyrelError("this link no longer works")
            yield store, lead

    def callback(self, action: Callable[[Store, Person], object]) -> Callable[[], None]:
        """A widget's callback that does all of `action` or none. `show_refusal` says why not."""

        def act() -> None:
            try:
                with self.open() as (store, lead), store.writing():
                    action(store, lead)
            except TinyrelError as error:
                st.session_state["refusal"] = error

        return act

    def offer_download(
        self, title: str, name: str, write: Callable[[Store, Path], object], *, ready: bool = True
    ) -> None:
        """A button that has `write` make the file at the moment of the click."""

        def contents() -> bytes:
            with self.open() as (store, _), TemporaryDirectory() as scratch:
                path = Path(scratch) / name
                write(store, path)
                return path.read_bytes()

        st.download_button(
            title, contents, file_name=name, on_click="ignore", disabled=not ready, width="stretch"
        )


def show_refusal(t: Translator) -> None:
    """Say why the last click did nothing. It floats, so that it is in view and moves nothing."""
    if error := st.session_state.pop("refusal", None):
        with st.container(key="floating"):
            alert(refusal(t, error))
