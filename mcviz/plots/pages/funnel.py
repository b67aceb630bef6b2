"""Hundreds of running means, narrowing."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from mcviz.core.jit import kernel
from mcviz.core.spec import Z95
from mcviz.plots import traces
from mcviz.plots.layout import scaled
from mcviz.plots.marks import Axis, Curve, Image, Mark, Plot, Rules
from mcviz.plots.page import View
from mcviz.studies.error.record import MARKS
from mcviz.studies.error.results import ErrorSnapshot

_PIXELS = (560, 800)  # Down and across.
_MOST_DRAWN = 400  # Replicates. More only darken the picture.
_PEN = 0.7  # Half a line's width, in pixels.


@kernel
def _draw(means: np.ndarray, at: np.ndarray, top: float, scale: float, ink: float, pixels: np.ndarray) -> None:
    """Draw each row of `means` (replicates, n) as a soft line into `pixels` (height, len(at) − 1).

    Pixel columns lie between the fractional indexes `at`, and a mean m is (top − m) × scale pixels down. A pixel
    covered c = ink × Σ overlaps times gets the opacity c/(1 + c), so that crowded lines never saturate.
    """
    height = len(pixels)
    cover, before = np.zeros(height), np.zeros(len(means))
    for column in range(len(at)):
        left = np.int64(at[column])
        right, share = min(left + 1, means.shape[1] - 1), at[column] - left
        for i in range(len(means)):
            y = (top - means[i, left] - share * (means[i, right] - means[i, left])) * scale
            low, high = max(min(y, before[i]) - _PEN, 0.0), min(max(y, before[i]) + _PEN, height - 1e-9)
            before[i] = y
            if column and low < high:
                for row in range(np.int64(low), np.int64(high) + 1):
                    cover[row] += ink * (min(high, row + 1) - max(low, row))
        for row in range(height):
            if cover[row]:
                pixels[row, column - 1] = 255 * cover[row] / (1 + cover[row])
                cover[row] = 0


@lru_cache(maxsize=2)
def _threads(study: ErrorSnapshot, x: Axis, ends: tuple[float, float], low: float, high: float) -> list[Mark]:
    """As a picture: so many curves would take far longer than a frame to draw."""
    lengths = study.lengths
    left, right = max(ends[0], 1), min(ends[1], lengths[-1])
    if right <= left:
        return []
    share = np.diff(scaled([left, right], x))[0] / np.diff(scaled([max(ends[0], x.low or 0), ends[1]], x))[0]
    width = max(1, round(_PIXELS[1] * share))
    at = np.interp((np.geomspace if x.log else np.linspace)(left, right, width + 1), lengths, np.arange(len(lengths)))
    pixels = np.zeros((_PIXELS[0], width), np.uint8)
    # Only the columns in use are copied, which also keeps the kernel to one array layout.
    used = np.unique(np.r_[np.floor(at), np.ceil(at)]).astype(np.intp)
    means = np.ascontiguousarray(study.means[:_MOST_DRAWN].take(used, axis=1))
    ink = min(1.5, 5 / np.sqrt(len(means)))
    _draw(means, np.interp(at, used, np.arange(len(used))), high, len(pixels) / (high - low), ink, pixels)
    return [Image(pixels, (left, right, low, high), smooth=True, label=f"{len(means):,} replicates", scales=False)]


def _range(study: ErrorSnapshot, x: Axis) -> tuple[float, float]:
    """Set by means that are already in the past, so that it holds still until the step axis grows."""
    early, middle = np.minimum(MARKS.searchsorted([2 if x.log else (x.high or 0) / 30, (x.high or 0) / 2]),
                               len(study.lengths) - 1)  # fmt: skip
    centre = study.exact.mean if study.exact else study.means[:, middle].mean()
    means = study.means[:, early]
    low, high = np.clip(means.mean() + np.array([-2.8, 2.8]) * means.std(), means.min(), means.max())
    low, high = min(low, centre), max(high, centre)
    margin = 0.05 * (high - low) or 0.1 * abs(centre) or 0.5
    return float(low - margin), float(high + margin)


def funnel(view: View[ErrorSnapshot]) -> Plot:
    study, title = view.snapshot, "Running means"
    averaged: Any = replace(view, snapshot=replace(study, step=study.step - view.params.burn_in))
    x = traces.step_axis(averaged, "steps averaged, n")
    label = f"mean of {study.quantity.label}"
    if not study.means.size:
        return Plot(title, (), x, Axis(label), message=waiting(study))
    low, high = _range(study, x)
    ends = view.zoom or (x.low or 0, x.high or 1)
    # Snapshots are equal when their parameters, seed and step are, so the picture is redrawn only for a new column.
    marks = [*_threads(replace(study, step=len(study.lengths)), x, ends, low, high)]
    if view.whole:
        marks = [Curve(study.lengths, means, name=f"replicate {i}") for i, means in enumerate(study.means, 1)]
    every = slice(None, None, 1 + len(study.lengths) // 600)
    marks.append(Curve(study.lengths[every], study.means[0, every], 1.5, colour="c1", label="one of them"))
    if study.exact and study.exact.sd and study.inflation is not None:
        at = np.unique(MARKS.searchsorted(np.geomspace(max(ends[0], 1), max(ends[1], 2), 80)).clip(0, len(MARKS) - 1))
        n, half = MARKS[at], Z95 * study.exact.sd * np.sqrt(study.inflation[at] / MARKS[at])
        edges = np.r_[study.exact.mean + half, np.nan, study.exact.mean - half]
        marks.append(Curve(np.r_[n, n[-1], n], edges, 1.5, colour="exact", label="predicted 95% limits"))
    marks.append(Rules("y", [study.truth or 0], label="exact" if study.exact else "mean of all"))
    return Plot(title, marks, x, Axis(label, low, high))


def waiting(study: ErrorSnapshot) -> str:
    """Why there is nothing to see."""
    burn_in = study.params.burn_in
    return f"Burning in: step {study.step:,} of {burn_in:,}." if study.step <= burn_in > 0 else "Too few steps yet."
