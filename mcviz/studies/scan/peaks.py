"""Where χ or C peaks at one size, if its curve can vouch for that."""

from typing import NamedTuple

import numpy as np

from mcviz.studies.scan.curves import Curves, jackknife

_FALL = 3.0  # Errors by which the curve must fall on each side.
_BETWEEN = 4  # Temperatures looked at from one node to the next.


class Peak(NamedTuple):
    """It has either the four numbers or a `note` that says why not."""

    temperature: float | None = None
    temperature_mcse: float | None = None
    height: float | None = None
    height_mcse: float | None = None
    note: str = ""


def _steep_gap(t: np.ndarray, order: np.ndarray, gaps: np.ndarray, slope: float) -> int | None:
    """A gap that may hold the transition, as the order falls across it at over half its `slope` at the peak."""
    steep = gaps[(order[gaps] - order[gaps + 1]) / (t[gaps + 1] - t[gaps]) > abs(slope) / 2]
    return int(steep[0]) if len(steep) else None


def find(curves: Curves, name: str) -> Peak:
    if not (count := len(curves.nodes)):
        return Peak(note="no point of this size can be reweighted: run the scan again, with more steps")
    grid = np.interp(np.linspace(0, count - 1, _BETWEEN * count), np.arange(count), curves.nodes)
    known = np.flatnonzero(np.isfinite(curves.widening(grid)))
    t, gaps = grid[known], np.flatnonzero(np.diff(known) > 1)  # A gap lies between t[gap] and the next.
    values = curves.supported(t)
    heights = values[name]
    top = int((heights[:, 0] - jackknife(heights)).argmax())  # Not a spike of noise.
    first, last = max(gaps[gaps < top] + 1, default=0), min(gaps[gaps >= top], default=len(t) - 1)
    fall = heights[top] - heights
    fallen = fall[:, 0] > _FALL * jackknife(fall)
    for side, end, word in ((fallen[first:top], first, "below"), (fallen[top : last + 1], last, "above")):
        if not side.any():
            return Peak(note=f"the curve does not clearly fall {word} T = {t[top]:.4g}: add temperatures {word} "
                        f"{t[end]:.4g}, or raise the steps")  # fmt: skip
    found = curves.summit(name, t[top])
    if found is None or not t[first] < found[0] < t[last]:
        return Peak(note=f"the top of the curve, near T = {t[top]:.4g}, is lost in the noise: raise the steps")
    slope = curves.at(found[:1], slopes=True)["abs_magnetisation"][0, 0]
    if (gap := _steep_gap(t, values["abs_magnetisation"][:, 0], gaps, slope)) is not None:
        return Peak(note=f"a higher one could lie from T = {t[gap]:.4g} to {t[gap + 1]:.4g}: add temperatures there")
    height, wider = curves.along(found)[name], curves.widening(found[:1])[0]
    return Peak(float(found[0]), float(wider * jackknife(found)), float(height[0]), float(wider * jackknife(height)))
