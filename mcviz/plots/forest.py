"""A forest plot: the intervals of an array's elements, or of the scalars."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from mcviz.core.derivation import array_of
from mcviz.plots import choosing
from mcviz.plots.marks import Axis, Curve, Mark, Plot, Points
from mcviz.plots.page import Change, Point, View
from mcviz.plots.samples import NO_DRAWS, estimates, interval_name
from mcviz.stats import summarise_draws, verdict

Rows = Callable[[View], tuple[Sequence[str], str]]  # The columns to show, and a title.
_ROWS = 24  # At once, so that each has its name.
_PINNED = 0.6  # Of a row, in which pinned runs' intervals stand below the current one.


def usual_rows(view: View) -> tuple[Sequence[str], str]:
    """All the quantities if they fit, and otherwise the selected one's relatives."""
    name, names = choosing.selected(view).name, list(islice(choosing.unknowns(view), _ROWS + 1))
    if name not in names and not view.quantity and names:
        name = names[0]
    if len(names) <= _ROWS and name in names:
        return names, "Forest plot"
    shown, part = choosing.page_of(choosing.relatives(view, name), name, _ROWS)
    return shown, (array_of(name) or "The scalars") + part


def _doubted(view: View, names: Sequence[str]) -> np.ndarray:
    """Whose draws the table does not vouch for. A frame has no time to find out."""
    summary = summarise_draws(view.draws, view.burn_in) if choosing.leader(view).thorough else {}
    sound = (verdict.OK, verdict.HEAVY_TAILS)
    return np.array([name in summary and summary[name].status not in sound for name in names], bool)


def row_offset(view: View) -> float:
    """Of a run's interval within its row. The plot's `layout` must change with the number of pins."""
    return _PINNED * view.place / max(len(choosing.leader(view).pinned) + 1, view.place + 1)


def forest(view: View, rows: Rows = usual_rows) -> Plot:
    lead = choosing.leader(view)
    names, title = rows(lead)
    if not (found := estimates(view, names)):
        return Plot(title, message=NO_DRAWS)
    at = np.arange(len(names)) + row_offset(view)
    (low, lower, upper, high), gaps, few = found.quantiles, np.full(len(names), np.nan), len(names) <= _ROWS
    marks: list[Mark] = [
        Curve(np.c_[lower, upper, gaps].ravel(), at.repeat(3), 3.5 if few else 2.5, alpha=0.7, name="quartiles"),
        Points(found.mean, at, 7 if few else 4, x_bars=(low, high), name="mean and interval"),
    ]
    doubted = _doubted(view, names)
    if doubted.any() or (view.thorough and any(_doubted(pin, names).any() for pin in view.pinned)):  # For the legend.
        ringed = found.mean[doubted], at[doubted]
        marks.append(Points(*ringed, 13, "ring", colour="alarm", label="not yet reliable"))
    y = Axis("", len(names) - 0.3, -0.7, ticks={i: choosing.label(lead, name)[:32] for i, name in enumerate(names)})
    x = Axis(
        f"mean, quartiles and {interval_name(view.draws.interval)}{' interval' * (not view.draws.interval.highest)}"
    )
    return Plot(title + found.remark, marks, x, y, layout=(tuple(names), len(lead.pinned)))


def choose_row(view: View, at: Point, rows: Rows = usual_rows) -> Change:
    names, _ = rows(view)
    return Change({"quantity": names[int(np.clip(round(at[1] - 0.1), 0, len(names) - 1))]})
