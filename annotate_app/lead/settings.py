"""The target, the rate of gold checks, how items are chosen, and the guidelines.

A field that the lead has not edited follows the campaign. An edited one keeps its value from
section to section until it is saved or discarded, and only edited fields are saved.
"""

from typing import Any, get_args

import streamlit as st

from tinyrel.annotate_app.lead.link import LeadLink
from tinyrel.annotate_app.lead.parts import alert, choice_key, confirm, refusal, show
from tinyrel.annotate_app.words import LANGUAGES, Translator
from tinyrel.campaign.settings import Selection
from tinyrel.campaign.store import Campaign
from tinyrel.errors import TinyrelError

_NUMBERS = {"target": (1, 1_000_000), "gold_every": (2, 1_000_000), "random_share": (5, 100)}
"""The least and the most of each. Streamlit's own limits would drop a wrong number unseen."""


class _ChangedElsewhereError(TinyrelError):
    """An edited field has also been changed in another tab, or by a command."""


def show_settings(campaign: Campaign, t: Translator) -> None:
    _follow(_stored(campaign))
    quorum = campaign.schema.quorum
    rule = "rule_of_one" if quorum.annotators == 1 else "rule"
    show("hint", text=t(rule, **quorum.model_dump(), share=campaign.settings.full_share))
    for name, column in zip(("target", "gold_every"), st.columns(2), strict=True):
        column.number_input(t(name), step=1, **_field(name))
    left, right = st.columns(2)
    selections = get_args(Selection)
    selection = left.radio(
        t("selection"),
        selections,
        format_func=lambda name: t(f"selection_{name}"),
        captions=[t(f"selection_{name}_hint") for name in selections],
        **_field("selection"),
    )
    right.number_input(
        t("random_share"), step=5, disabled=selection != "greedy", **_field("random_share")
    )
    for code, column in zip(LANGUAGES, st.columns(2), strict=True):
        column.text_area(_title(t, code), height=340, **_field(code))
    show("hint", text=t("guidelines_hint"))

    with st.container(key="actions", horizontal=True, vertical_alignment="center"):
        _show_saving(LeadLink(campaign), t)


def _show_saving(link: LeadLink[Campaign], t: Translator) -> None:
    st.button(t("save"), type="primary", on_click=_save, args=(link, t))
    st.button(t("discard"), type="tertiary", on_click=_loaded().clear)
    # The outcome is shown once, so that it never stands beside a later edit.
    outcome = st.session_state.pop("outcome of saving", None)
    if isinstance(outcome, _ChangedElsewhereError):
        st.button(t("overwrite"), on_click=_save, args=(link, t), kwargs={"overwrite": True})
    if isinstance(outcome, TinyrelError):
        alert(refusal(t, outcome))
    elif outcome:
        confirm(t("saved"))
    elif _edits():
        show("hint", text=t("unsaved"))


def _field(name: str) -> dict[str, Any]:
    return {"key": _key(name), "persist_state": "session"}


def _key(name: str) -> str:
    return choice_key(name) if name == "selection" else f"setting-{name}"


def _title(t: Translator, name: str) -> str:
    return t("guidelines", language=LANGUAGES[name]) if name in LANGUAGES else t(name)


def _stored(campaign: Campaign) -> dict[str, Any]:
    """The campaign's value of each field, as the page shows it."""
    settings = campaign.settings
    return {
        **settings.model_dump(include={"target", "gold_every", "selection"}),
        "random_share": round(100 * settings.random_share),
        **campaign.guide.guidelines.model_dump(),
    }


def _loaded() -> dict[str, Any]:
    """The value that each field had before the lead edited it."""
    loaded: dict[str, Any] = st.session_state.setdefault("loaded settings", {})
    return loaded


def _edits() -> dict[str, Any]:
    typed = {name: st.session_state.get(_key(name), old) for name, old in _loaded().items()}
    return {name: value for name, value in typed.items() if value != _loaded()[name]}


def _follow(stored: dict[str, Any]) -> None:
    edits = _edits()
    for name, value in stored.items():
        if edits.get(name, value) == value:
            _loaded()[name] = value
            # Setting a field would wipe what is being typed into it, so do it only if need be.
            if st.session_state.get(_key(name)) != value:
                st.session_state[_key(name)] = value


def _save(link: LeadLink[Campaign], t: Translator, *, overwrite: bool = False) -> None:
    edits = _edits()
    try:
        _refuse_bad_numbers(edits, t)
        with link.open() as (campaign, _), campaign.writing():
            if not overwrite:
                _refuse_clashes(edits, _stored(campaign), t)
            _write(campaign, edits)
    except TinyrelError as error:
        st.session_state["outcome of saving"] = error
    else:
        st.session_state["outcome of saving"] = "saved"


def _refuse_bad_numbers(edits: dict[str, Any], t: Translator) -> None:
    for name, (least, most) in _NUMBERS.items():
        if not least <= edits.get(name, least) <= most:
            raise TinyrelError(t("out_of_range", field=t(name), least=least, most=most))


def _refuse_clashes(edits: dict[str, Any], stored: dict[str, Any], t: Translator) -> None:
    clashes = []
    for name, value in edits.items():
        if stored[name] not in (_loaded()[name], value):
            theirs = t(f"selection_{stored[name]}") if name == "selection" else stored[name]
            clashes.append(t("changed_elsewhere", field=_title(t, name), value=theirs))
    if clashes:
        raise _ChangedElsewhereError("\n".join(clashes))


def _write(campaign: Campaign, edits: dict[str, Any]) -> None:
    settings = {name: value for name, value in edits.items() if name not in LANGUAGES}
    if "random_share" in settings:
        settings["random_share"] /= 100
    if settings:
        campaign.change_settings(**settings)
    if texts := {code: edits[code] for code in LANGUAGES if code in edits}:
        guide = campaign.guide
        guidelines = guide.guidelines.model_copy(update=texts)
        campaign.change_guide(guide.model_copy(update={"guidelines": guidelines}))
