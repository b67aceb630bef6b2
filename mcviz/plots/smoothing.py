"""Kernel estimates of densities, in one dimension or two, worked out on a grid."""

from collections.abc import Iterable, Sequence

import numpy as np

Ends = tuple[float, float]
_POINTS, _SIDE = 160, 56  # Of the grid: along a curve, and along each side of a plane.
_ABRUPT = 0.025  # The share of the draws within a kernel's width of the outermost, if that is at a bound.


def ends_of(samples: Iterable[np.ndarray]) -> Ends:
    """Room for nearly all of each sample. One far draw would squeeze the rest, and make the axes jump."""
    found = [np.nanquantile(own, [0.001, 0.999]) for own in samples if not np.isnan(own).all()]
    low, high = (float(np.min(found)), float(np.max(found))) if found else (0.0, 0.0)
    margin = 0.06 * (high - low) if high - low > 1e-13 * abs(high) + 1e-290 else abs(high) / 8 + 0.5
    return low - margin, high + margin


def _spread(values: np.ndarray) -> float:
    """Silverman's: the sd, unless long tails inflate it."""
    return float(min(values.std(), np.ptp(np.quantile(values, [0.25, 0.75])) / 1.34 or np.inf))


def _binned(values: np.ndarray, points: int, shrink: float) -> tuple[np.ndarray, np.ndarray]:
    """The edges of bins, and the matrix that smooths their counts.

    Where the draws end abruptly it is reflected, so that a density does not sag at a bound, or spill over it.
    """
    (low, high), width, least, most = ends_of([values]), _spread(values) * shrink, values.min(), values.max()
    if most - least > 1e-3 * (high - low):
        low = least if np.mean(values < least + width) > _ABRUPT else max(low, least) - 2 * width
        high = most if np.mean(values > most - width) > _ABRUPT else min(high, most) + 2 * width
    bins, at = max(width * points / (high - low), 0.6), np.arange(points) + 0.5
    weights = sum(np.exp(-0.5 * ((at[:, None] - image) / bins) ** 2) for image in (at, -at, 2 * points - at))
    return np.linspace(low, high, points + 1), weights / np.sum(weights, axis=0)


def _padded(edges: np.ndarray) -> np.ndarray:
    return np.r_[edges[0], (edges[1:] + edges[:-1]) / 2, edges[-1]]


def density(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A curve's x and y. It is empty if no value is finite."""
    if not (values := values[np.isfinite(values)]).size:
        return values, values
    edges, smooth = _binned(values, _POINTS, 1.06 * values.size**-0.2)
    heights = (smooth * np.histogram(values, edges)[0]).sum(axis=1) / (values.size * (edges[1] - edges[0]))
    return _padded(edges), np.pad(heights, 1, "edge")


def contours(x: np.ndarray, y: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Lines about the densest `shares` of these finite draws, shaped (2, points) and broken by NaN."""
    from contourpy import contour_generator

    # Smoothing follows the cloud's own slope, or a narrow ridge would come out far wider than it is.
    dx, dy = x - x.mean(), y - y.mean()
    xx, xy, yy = (float(np.mean(product)) for product in (dx * dx, dx * dy, dy * dy))
    slope = xy / xx if abs(xy) > 0.6 * xx**0.5 * yy**0.5 > 0 else 0
    level = y - slope * dx
    if level.std() <= 1e-6 * y.std():  # The draws lie on a line.
        return np.empty((2, 0))
    (across, smooth_x), (up, smooth_y) = (_binned(own, _SIDE, 0.95 * x.size ** (-1 / 6)) for own in (x, level))
    counts = np.histogram2d(level, x, (up, across))[0]
    heights = smooth_y @ counts @ smooth_x.T
    order = np.argsort(-heights, axis=None)
    cuts = np.interp(np.multiply(shares, x.size), counts.ravel()[order].cumsum(), heights.ravel()[order])
    lines = contour_generator(_padded(across), _padded(up), np.pad(heights, 1, "edge"), line_type="Separate")
    pieces = [
        np.vstack([np.asarray(piece), [np.nan, np.nan]]) for cut in cuts for piece in lines.lines(cut) if len(piece) > 8
    ]
    at, height = np.vstack([np.empty((0, 2)), *pieces]).T
    return np.array([at, height + slope * (at - x.mean())])
