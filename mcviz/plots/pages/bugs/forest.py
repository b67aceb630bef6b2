"""A forest plot: the intervals of an array's elements, or of all the scalars."""

import numpy as np

from mcviz.plots.marks import Axis, Curve, Mark, Plot, Points
from mcviz.plots.page import Change, Point, RunView
from mcviz.plots.pages.bugs.contents import NO_DRAWS, contents, estimates, leader, selected, variable
from mcviz.sim.bugs.settings import Params

_ROWS = 40  # At once.
_PIN_OFFSET = 0.3  # Of a row, so that a pinned run's intervals do not hide behind the current ones.


def _rows(view: RunView[Params]) -> tuple[list[str], str]:
    """The selected quantity's array, or else the first of the unobserved arrays, or else the scalars; and a title."""
    own, name = contents(leader(view).params), selected(view)
    scalars = [key for key in own.elements if key in own.columns and key != "deviance"]
    choices = [
        *(own.elements[key] for key in own.arrays if key == variable(name)),
        *(own.elements[key] for key in own.arrays if own.nodes[key].role == "parameter"),
        *[scalars] * (len(scalars) > 1),
        *(own.elements[key] for key in (*own.arrays, variable(name))),
    ]
    names = choices[0]
    title = "The scalars" if names is scalars else variable(names[0])
    first = max(own.columns[name] - own.columns[names[0]], 0) // _ROWS * _ROWS if title == variable(name) else 0
    first = min(first, (len(names) - 1) // _ROWS * _ROWS)
    shown = names[first : first + _ROWS]
    part = f", {first + 1:,} to {first + len(shown):,} of {len(names):,}"
    return shown, title + part * (len(names) > _ROWS)


def forest(view: RunView[Params]) -> Plot:
    names, title = _rows(view)
    if not (found := estimates(view, names)):
        return Plot(title, message=NO_DRAWS)
    at = np.arange(len(names)) + (_PIN_OFFSET if view.beside else 0.0)
    low, lower, upper, high = found.quantiles
    gaps = np.full(len(names), np.nan)
    marks: list[Mark] = [
        Curve(np.c_[lower, upper, gaps].ravel(), at.repeat(3), 3.5 if len(names) <= 20 else 2.5, alpha=0.7),
        Points(found.mean, at, 6 if len(names) <= 20 else 4, x_bars=(low, high)),
    ]
    y = Axis("", len(names) - 0.3, -0.7, ticks=dict(enumerate(names)))
    return Plot(title + found.remark, marks, Axis("mean, with 50% and 95% intervals"), y)


def choose_row(view: RunView[Params], at: Point) -> Change:
    names, _ = _rows(view)
    return Change({"quantity": names[int(np.clip(round(at[1]), 0, len(names) - 1))]})
