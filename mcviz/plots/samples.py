"""An even sample of the draws, of a size that does not grow with the run, and intervals from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcviz.core.draws import Interval
from mcviz.core.trace import DRAWABLE
from mcviz.plots.page import View
from mcviz.stats.intervals import levels_of
from mcviz.stats.report import percent
from mcviz.stats.tally import tally

NO_DRAWS = "No draws yet."
_RECENT = 400  # Rows that stand in for a segment too young to have as many of its own.
_LIVE_CELLS = 1 << 15  # Draws × quantities that a frame has time for.
_CELLS = 1 << 21  # The same for an export, or a plot that is made in the background.


class Sample(NamedTuple):
    values: np.ndarray  # (quantities, chains × rows). NaN where a draw is missing or infinite, or the run lacks it.
    remark: str = ""  # For the title, while they are not yet the posterior's.


def rows_shown(view: View) -> tuple[int, str]:
    """The first row to draw, and a remark if that is earlier than the statistics begin.

    Each move of a slider starts a segment, and each segment with adaptation. The latest rows keep the plots following.
    """
    draws, rows = view.draws, view.draws.trace.rows
    first, adapts = draws.first_row(view.burn_in), draws.segments[-1].warm_up
    if rows - first >= _RECENT or (rows > first and not draws.start) or (view.thorough and not adapts):
        return first, ""
    remark = " (adapting)" if draws.length < adapts else " (latest draws)"
    return max(rows - _RECENT, rows // 2 if not draws.start else 0), remark


def sample(view: View, names: Sequence[str], most: int = _CELLS) -> Sample:
    """At most about `most` draws of each. Rows are evenly spaced and aligned, so the picture holds still."""
    trace, (first, remark) = view.draws.trace, rows_shown(view)
    room = max(min(most, (_CELLS if view.thorough else _LIVE_CELLS) // len(names)) // trace.chains, 8)
    stride = max((1 << (max(trace.rows - first - 1, 0) // room).bit_length()) - 1, 1)  # Odd, for one that alternates.
    stride += 2 * (stride == 1 and trace.rows - first > room)
    rows = range(first + -first % stride, trace.rows, stride)
    values = np.full((len(names), trace.chains, len(rows)), np.nan)
    for own, name in zip(values, names, strict=True):
        if name in trace:
            own[...] = trace[name][:, rows.start :: stride]
    values[abs(values) >= DRAWABLE] = np.nan
    return Sample(values.reshape(len(names), -1), remark)


class Estimates(NamedTuple):
    mean: np.ndarray
    quantiles: np.ndarray  # The interval's lower end, the quartiles, and its upper end.
    remark: str


@np.errstate(all="ignore")
def intervals(values: np.ndarray, interval: Interval) -> tuple[np.ndarray, np.ndarray]:
    """The mean and `quantiles` of each row of `values`, which it sorts."""
    values.sort()  # NaN goes last.
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    levels = np.tile([(1 - interval.level) / 2, 0.25, 0.75, (1 + interval.level) / 2], (len(values), 1))
    for own, row, count in zip(levels, values, counts, strict=True) if interval.highest else ():
        if found := tally(row[None, :count]):
            own[[0, -1]] = levels_of(found, interval)
    places = levels * np.maximum(counts - 1, 0)[:, None]
    below, above = (np.take_along_axis(values, side(places).astype(int), axis=1) for side in (np.floor, np.ceil))
    return np.nansum(values, axis=1) / counts, (below + (above - below) * (places % 1)).T


def estimates(view: View, names: Sequence[str]) -> Estimates | None:
    values, remark = sample(view, names)
    return None if np.isnan(values).all() else Estimates(*intervals(values, view.draws.interval), remark)


def interval_name(interval: Interval) -> str:
    return percent(interval.level) + " HDI" * interval.highest
