"""Making any axis logarithmic, or plain again, and saying why where that cannot be done."""

from dataclasses import replace

import numpy as np

from mcviz.plots.layout import coordinates
from mcviz.plots.marks import Axis, Band, Bars, Curve, Image, Logs, Mark, Plot, Points

_DEPTH = 1e-6  # Of the top of the axis, down to which a smooth curve's tail is followed.


def _values(marks: list[Mark], which: str) -> np.ndarray:
    values = np.concatenate([[], *(np.ravel(part) for mark in marks for part in coordinates(mark, which))])
    return values[np.isfinite(values)]


def _drawn(plot: Plot) -> list[Mark]:
    return [mark for mark in plot.marks if mark.alpha and isinstance(mark, Curve | Points | Bars | Band)]


def fixed_scale(plot: Plot, which: str) -> str:
    """Why the axis cannot change between plain and logarithmic, if it cannot."""
    axis = plot.axis(which)
    if plot.bare or not plot.marks:
        return "there are no axes"
    if axis.steps:
        return ""
    if plot.equal or any(isinstance(mark, Image) for mark in plot.marks):
        return "it would distort the picture"
    if axis.ticks is not None and not axis.log:
        return "it is not one scale of numbers"
    ends = [end for end in (axis.low, axis.high) if end is not None]
    if not axis.log and (not (_values(_drawn(plot), which) > 0).any() or (len(ends) == 2 and max(ends) <= 0)):
        return "no value is above 0"
    return ""


def _logarithmic(plot: Plot, which: str) -> Axis:
    """It starts below the least positive draw or bar, and its label owns up to any that it cannot show."""
    axis, drawn = plot.axis(which), _drawn(plot)
    rough = [mark for mark in drawn if isinstance(mark, Points | Bars) or getattr(mark, "width", 2) <= 1]
    values, draws = _values(drawn, which), _values(rough, which)
    least = max(values[values > 0].min(), _DEPTH * values.max())
    if (draws > 0).any():
        least = min(draws[draws > 0].min(), np.inf if any(isinstance(mark, Bars) for mark in drawn) else least)
    floor = 10 ** (np.floor(4 * np.log10(max(least, 1e-290)) - 0.25) / 4)  # Rounded, so that it seldom moves.
    scaling = _values([mark for mark in plot.marks if mark.scales], which)
    free = None if scaling.size and scaling.min() >= least else floor
    if axis.low is not None and axis.high is not None and axis.low > axis.high:
        axis = replace(axis, high=axis.high if axis.high > 0 else floor)
    else:
        low = axis.low if axis.low and axis.low > 0 else free
        axis = replace(axis, low=low, high=axis.high if axis.high and axis.high > (low or 0) else None)
    # An empty bar, or a band that stands on zero, loses nothing.
    lines = _values([mark for mark in drawn if isinstance(mark, Curve | Points) and mark.colour != "exact"], which)
    lost = (values < 0).any() or (lines == 0).any()
    return replace(axis, log=True, label=f"{axis.label} (> 0)".strip() if lost else axis.label)


def rescaled(plot: Plot, logs: Logs) -> Plot:
    """With the scales that the user has chosen, as far as they are possible."""
    axes = [
        axis if log in (None, axis.log) or fixed_scale(plot, which)
        else _logarithmic(plot, which) if log else replace(axis, log=False)
        for which, axis, log in zip("xy", (plot.x, plot.y), logs, strict=True)
    ]  # fmt: skip
    return plot if logs == (None, None) else replace(plot, x=axes[0], y=axes[1])
