"""Mounts the card: the part of the app that runs in the browser, from the files in card/."""

from functools import cache
from pathlib import Path

import orjson
import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from tinyrel.annotate_app.words import WORDS
from tinyrel.campaign.desk import Json

CARD_FOLDER = Path(__file__).parent / "card"

# Streamlit runs this from a blob, where only absolute addresses can be imported.
_LOADER = """
const main = await import(new URL("/card/main.js", location.href));
export default main.mount;
"""


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component("tinyrel_card", js=_LOADER, isolate_styles=False)


def card_data(briefing: Json, language: str) -> bytes:
    return orjson.dumps(briefing | {"language": language, "words": WORDS["card"]})


def show_card(briefing: Json, language: str) -> None:
    # Given a dict, Streamlit imports pandas to look for tables in it, which takes a second.
    _component()(key="card", data=card_data(briefing, language))
