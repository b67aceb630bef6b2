"""What the runs on one plot have in common: the scale of their heights, and the exact answers that agree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcviz.plots.layout import coordinates
from mcviz.plots.marks import Bars, Curve, Mark, Plot, Points

# Of its own height, how far a law may lie from another and be the same one worked out at other places.
_LEEWAY: dict[type, float] = {Curve: 0.002, Points: 0.03}


def _divided(mark: Mark, by: float) -> Mark:
    if isinstance(mark, Bars):
        return replace(mark, height=np.divide(mark.height, by))
    return replace(mark, y=np.divide(mark.y, by)) if isinstance(mark, Curve | Points) else mark


def on_one_scale(plots: Sequence[Plot]) -> Sequence[Plot]:
    """Probabilities of levels compare only if the levels are equally far apart. Otherwise all become densities."""
    if len({f"{plot.y.spacing:.9g}" for plot in plots if plot.marks}) < 2:
        return plots
    return [
        replace(
            plot,
            marks=[_divided(mark, plot.y.spacing or 1) for mark in plot.marks],
            y=replace(plot.y, label="density", spacing=0),
        )
        for plot in plots
    ]


def _identical(a: Mark, b: Mark) -> bool:
    parts = ([part for which in "xy" for part in coordinates(mark, which)] for mark in (a, b))
    return a is b or all(np.array_equal(one, other, equal_nan=True) for one, other in zip(*parts, strict=False))


def _agree(a: Mark, b: Mark) -> bool:
    if type(a) is not type(b) or a.label != b.label:
        return False
    if _identical(a, b):
        return True
    if not (isinstance(a, Curve | Points) and isinstance(b, Curve | Points) and len(a.x) > 1 and len(b.x) > 1):
        return False
    x, y, level = np.asarray(a.x), np.asarray(a.y), np.equal(b.y, b.y[0]).all()
    both = level | ((x >= b.x[0]) & (x <= b.x[-1]))
    if both.sum() < 2 or not ((np.diff(b.x) > 0).all() and np.isfinite(y).all()):
        return False
    leeway = 0 if np.isin(x[both], b.x).all() else _LEEWAY[type(a)] * np.ptp(y)
    return np.allclose(y[both], np.interp(x[both], b.x, b.y), 1e-9, leeway)


def with_common_answers(plots: Sequence[Plot]) -> Sequence[Plot]:
    """An exact answer that holds for every run is no one's own: the first plot has it, and no run's colour."""
    exact = [[mark for mark in plot.marks if mark.colour == "exact" and mark.compared and mark.alpha] for plot in plots]
    shown: dict[Mark, list[Mark]] = {}
    copies: set[Mark | None] = set()
    for mark in exact[0]:
        theirs = [next((other for other in marks if _agree(mark, other)), None) for marks in exact[1:]]
        if all(theirs):
            kept = [mark]
            for other in filter(None, theirs):  # One may reach further.
                kept += [other] * (not any(_identical(other, each) for each in kept))
            shown[mark] = [replace(each, compared=False, name=each.name or each.label or "exact") for each in kept]
            copies.update(theirs)
    first = replace(plots[0], marks=[each for mark in plots[0].marks for each in shown.get(mark, [mark])])
    return [first, *(replace(plot, marks=[m for m in plot.marks if m not in copies]) for plot in plots[1:])]
