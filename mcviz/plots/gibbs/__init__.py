"""The Gibbs sampler's page."""

from collections.abc import Sequence

from mcviz.params import Values
from mcviz.plots.marks import Axis, Plot, Points
from mcviz.plots.page import Page, Panel, View
from mcviz.plots.traces import trace_panel


def _plane(view: View) -> Plot:
    x, y = (view.snapshot.trace[name][0, -500:] for name in ("theta1", "theta2"))
    return Plot("Draws", [Points(x, y, 3)], Axis("θ₁", -4, 4), Axis("θ₂", -4, 4), equal=True)


class GibbsPage(Page):
    def panels(self, p: Values) -> Sequence[Panel]:
        return Panel("plane", "Target and path", _plane), trace_panel("theta1", "Trace of θ₁")


PAGE = GibbsPage()
