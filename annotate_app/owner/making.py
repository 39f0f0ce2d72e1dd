"""The row from which a result is made, or made again."""

from functools import partial

import streamlit as st

from tinyrel.annotate_app.lead.parts import choice_key, show
from tinyrel.annotate_app.owner.names import model_title
from tinyrel.annotate_app.owner.visit import Visit, stored_field
from tinyrel.project import choose_encoder
from tinyrel.project.jobs import JobKind
from tinyrel.project.results import Made, revision_of
from tinyrel.project.tools import encoder_of


def show_making(visit: Visit, kind: JobKind, made: Made | None, title: str, hint: str) -> None:
    """A heading, the choice of model, and the button. Below them, why the last try failed."""
    t = visit.t
    if made and made.revision != revision_of(visit.project):
        hint = f"{hint} {t('out_of_date')}"
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("heading", title=title, hint=hint)
        if len(visit.offer.encoders) > 1:
            _show_encoder(visit)
        st.button(
            t("make_again" if made else f"make_{kind}"),
            on_click=visit.submitting(kind),
            disabled=visit.is_busy(kind),
            type="secondary" if made else "primary",
            key=f"make-{kind}",
        )
    visit.show_failure(kind)


def _show_encoder(visit: Visit) -> None:
    offer, key = visit.offer, choice_key("encoder")
    save = visit.callback(lambda project: choose_encoder(project, offer, st.session_state[key]))
    st.selectbox(
        visit.t("encoder"),
        offer.encoders,
        format_func=partial(model_title, visit.t),
        label_visibility="collapsed",
        width=300,
        **stored_field(key, encoder_of(visit.project, offer), save),
    )
