"""The accepted items that the model doubts, for the lead to keep or overrule.

Both lists stay as they are until Refresh. If a row left when it was clicked, the next would slide
under the pointer, and a double click would change that one too.
"""

from functools import partial
from typing import NamedTuple

import streamlit as st

from tinyrel.annotate_app.lead.link import LeadLink
from tinyrel.annotate_app.lead.parts import choice_key, first_rows, label_title, show, until_refresh
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign import adjudication
from tinyrel.campaign.adjudication import Review
from tinyrel.campaign.people import Person
from tinyrel.campaign.steering import Doubt
from tinyrel.campaign.store import Campaign
from tinyrel.instance import Instance
from tinyrel.schema import REJECT


class _Doubted(NamedTuple):
    doubt: Doubt
    instance: Instance
    responses: list[adjudication.Response]


def show_review(campaign: Campaign, t: Translator) -> None:
    memory, standing = until_refresh(), _reviews(campaign)
    if "doubts" not in memory:
        memory.update(doubts=_doubted(campaign), reviews=standing)
    doubts: dict[int, _Doubted] = memory["doubts"]
    # A doubt that has just been reviewed goes on top, or keeps the row that it had before an undo.
    just_made = {number: review for number, review in standing.items() if number in doubts}
    new = {number: just_made[number] for number in just_made if number not in memory["reviews"]}
    memory["reviews"] = new | memory["reviews"] | just_made

    show("heading", title=t("doubts", n=len(doubts) - len(just_made)), hint=t("doubts_hint"))
    # The container holds the second list's place, however long the first one grows.
    with st.container():
        for number, doubted in first_rows("doubts", list(doubts.items()), t):
            with st.container(border=True, key=f"doubt-{number}"):
                _show_doubt(campaign, doubted, standing.get(number), t)
    if memory["reviews"]:
        show("heading", title=t("reviewed", n=len(standing)), hint="")
    for review in first_rows("reviews", list(memory["reviews"].values()), t):
        _show_review(campaign, review, review.item in standing, t)


def _reviews(campaign: Campaign) -> dict[int, Review]:
    return {review.item: review for review in adjudication.reviews(campaign)}


def _doubted(campaign: Campaign) -> dict[int, _Doubted]:
    with campaign.reading():
        return {
            doubt.item: _Doubted(
                doubt,
                adjudication.as_accepted(campaign, doubt.item),
                [r for r in adjudication.responses_to(campaign, doubt.item) if r.answer],
            )
            for doubt in adjudication.doubts(campaign)
        }


def _show_doubt(
    campaign: Campaign, doubted: _Doubted, review: Review | None, t: Translator
) -> None:
    doubt, group = doubted.doubt, campaign.item(doubted.doubt.item).group
    title = partial(label_title, campaign.schema, t, group.name)
    show("doubt", t=t, title=title, **doubted._asdict())
    others = [label.name for label in group.labels if label.name != doubt.label] + [REJECT]
    choice = choice_key(f"label-{doubt.item}")

    def rule(campaign: Campaign, lead: Person, keep: bool) -> None:
        if doubt.item not in _reviews(campaign):
            label = doubt.label if keep else st.session_state[choice]
            adjudication.review_doubt(campaign, lead, doubt, label)

    with st.container(horizontal=True, vertical_alignment="center"):
        for keep, offer, done in ((True, "keep", "kept"), (False, "change_to", "changed_to")):
            st.button(
                t(done if review and review.kept == keep else offer),
                key=f"{offer}-{doubt.item}",
                on_click=LeadLink(campaign).callback(partial(rule, keep=keep)),
                disabled=review is not None,
                width=72 if keep else 112,
            )
        st.selectbox(
            t("change_to"),
            others,
            index=others.index(doubt.guess),
            format_func=title,
            key=choice,
            label_visibility="collapsed",
            disabled=review is not None,
            width=170,
        )


def _show_review(campaign: Campaign, review: Review, stands: bool, t: Translator) -> None:
    def undo(campaign: Campaign, lead: Person) -> None:
        if review.item in _reviews(campaign):
            adjudication.unsettle(campaign, lead, review.item)

    title = partial(label_title, campaign.schema, t, review.instance.group or "")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("reviewed", t=t, review=review, stands=stands, title=title)
        st.button(
            t("undo" if stands else "undone"),
            key=f"undo-{review.item}",
            on_click=LeadLink(campaign).callback(undo),
            disabled=not stands,
            type="tertiary",
            width=64,
        )
