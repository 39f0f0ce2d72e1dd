"""Mounts the card: the part of the app that runs in the browser, from the files in card/."""

from functools import cache
from pathlib import Path

import orjson
import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from tinyrel.annotate_app.words import WORDS
from tinyrel.campaign.desk import Json

CARD_FOLDER = Path(__file__).parent / "card"

# Raise this, here and in card/main.js, when an older card could not read the server's replies.
_PROTOCOL = 2

# Streamlit runs this from a blob, where only absolute addresses can be imported. A tab that was
# left open through an upgrade still has the old card, and so is reloaded.
_LOADER = f"""
const main = await import(new URL("/card/main.js", location.href));
export default main.PROTOCOL === {_PROTOCOL} ? main.mount : () => location.reload();
"""


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component("tinyrel_card", js=_LOADER, isolate_styles=False)


def show_card(briefing: Json, language: str) -> None:
    data = briefing | {"language": language, "words": WORDS["card"]}
    # Given a dict, Streamlit imports pandas to look for tables in it, which takes a second.
    _component()(key="card", data=orjson.dumps(data))
