"""What the pages that anneal have in common. A snapshot's picture has its `cooling`."""

from dataclasses import replace

import numpy as np

from mcviz.plots import traces
from mcviz.plots.marks import Axis, Curve, Plot
from mcviz.plots.page import Act, Button, Panel, View
from mcviz.sim import schedule


def temperature(view: View) -> float:
    return schedule.temperature(view.params, view.snapshot.picture.cooling, view.snapshot.step)


def with_best(view: View, name: str) -> list[Curve]:
    """The trace of a quantity, and that of best_NAME."""
    alone = view.snapshot.trace.chains == 1
    best = traces.trace_curves(view, f"best_{name}", "c1" if alone else "", "best so far")
    # The quantity mostly runs along the best so far, which is therefore broad and behind it.
    behind = [replace(curve, width=3.5 if alone else 1.0, compared=False) for curve in best if curve.compared]
    return [*behind, *traces.trace_curves(view, name, label=name)]


def _plot(view: View) -> Plot:
    axis, step = traces.step_axis(view), view.snapshot.step
    ahead = np.unique(np.geomspace(1, (axis.high or 0) - step + 1, 80).round().astype(np.int64)) + step - 1
    planned = schedule.temperatures(view.params, view.snapshot.picture.cooling, ahead)
    marks = [
        *traces.segment_marks(view),
        Curve(ahead, planned, 1.0, dashed=True, colour="muted", compared=False),
        *traces.trace_curves(view, "temperature", "c0"),
    ]
    return Plot("Temperature", marks, axis, Axis("T", 0))


PANEL = Panel("temperature", "Temperature", _plot, sheet="Cooling")
REHEATS = (
    Button("Reheat", "Cool again from T₀. The best so far is kept.", lambda view: Act("reheat")),
    Button("Half reheat", "Cool again from half of T₀, which keeps the broad shapes.",
           lambda view: Act("reheat", {"share": 0.5})),
)  # fmt: skip
