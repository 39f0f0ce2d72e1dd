"""Step 4: the learning curve, which shows whether more labels still help."""

from tinyrel.annotate_app.lead.parts import show
from tinyrel.annotate_app.owner.making import show_making
from tinyrel.annotate_app.owner.visit import Visit
from tinyrel.project import Curve


def show_curve(visit: Visit) -> None:
    t, curve = visit.t, visit.project.outcome(Curve)
    show_making(visit, "curve", curve, t("curve_title"), t("curve_hint"))
    if curve:
        show("owner/curve", t=t, curve=curve)
