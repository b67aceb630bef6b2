"""A trace of any length in a few hundred points, at a cost that does not grow with it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mcviz.core.trace import Trace
from mcviz.plots.page import View

_COMPARED = 120  # Points for each of several runs.
_SPIKES = 3  # On each side.
_SHARES = 100  # Points for a quantity with two values, which would fill the plot if drawn step by step.


class Outline(NamedTuple):
    """A stretch of each chain in a few hundred points: real draws, with the extremes of those between them."""

    x: np.ndarray
    y: np.ndarray  # (chains, points)
    spread: np.ndarray | None = None  # (2, chains, points)
    averaged: int = 0  # Of how many steps each y is the mean instead.

    @property
    def reach(self) -> np.ndarray:
        return np.array([self.y] * 2) if self.spread is None else self.spread


def _peak(trace: Trace, name: str, first: int, last: int, side: int) -> int:
    """The row at which any chain is lowest (side 0) or highest, found by narrowing down."""
    while last - first > 1:
        starts, *extremes = trace.envelope(name, first, last, width=(width := _width(int(last - first), 256)))
        at = starts[np.argmax(extremes[1].max(axis=0)) if side else np.argmin(extremes[0].min(axis=0))]
        first, last = max(at, first), min(at + width, last)
    return first


def _stretches(trace: Trace, name: str, first: int, last: int, width: int) -> Outline:
    """Rows `first` to `last` in stretches `width` long, a power of two."""
    if width == 1 or last <= first:
        return Outline(trace.steps(np.arange(first, last)), trace.rows_of(name, slice(first, last)))
    starts, *spread = trace.envelope(name, first, last, width=width)
    if starts[0] < first:  # Stretches are aligned, but the first must not reach back into another segment.
        starts[0] = first
        for own, extreme in zip(spread, trace.extremes(name, first, int(np.r_[starts, last][1])), strict=True):
            own[:, 0] = extreme
    # A row from anywhere in each, as a fixed stride would turn an alternating chain into a flat line.
    rows = starts + ((starts // width * 0.618034) % 1 * np.diff(starts, append=last)).astype(np.int64)
    ends = np.r_[starts, last]
    lows, highs = spread[0].min(axis=0).astype(float), spread[1].max(axis=0).astype(float)
    usual = np.sort(highs - lows)[len(starts) // 2]
    for side, heights in enumerate((-lows, highs)):  # The line itself goes through the worst spikes.
        order = np.argsort(heights)
        for i in order[-_SPIKES:][heights[order[-_SPIKES:]] > heights[order[len(order) // 2]] + usual]:
            rows[i] = _peak(trace, name, ends[i], ends[i + 1], side)
    rows[-1] = last - 1
    return Outline(trace.steps(rows), trace.rows_of(name, rows), np.array(spread))


def _shares(trace: Trace, name: str, first: int, last: int, width: int) -> Outline:
    ends = np.unique(np.r_[first, np.arange(first + -first % width + width, last - width // 2, width), last])
    means = np.diff(trace.sums(name, ends)) / np.diff(ends)
    return Outline(trace.steps((ends[1:] + ends[:-1]) // 2), means, averaged=width * trace.thin)


def _width(rows: int, points: int) -> int:
    return 1 << max(0, (rows - 1) // points).bit_length()


def outline(view: View, trace: Trace, name: str, rows: tuple[int, int], visible: tuple[int, int]) -> Outline:
    """Some `rows`, as finely as suits their share of those that are `visible`."""
    (first, last), (low, high) = rows, visible
    if view.whole or last <= first:
        return _stretches(trace, name, first, last, 1)
    cuts = [low, *(4**k for k in range(3, 25) if view.log_steps and low < 4**k < high), high]
    points = max(100, 500 // max(len(cuts) - 1, (trace.chains + 1) // 2))
    pieces = [(max(a, first), min(b, last), b - a) for a, b in pairwise(cuts) if a < last and b > first]
    if view.compared:  # Sparse lines can be followed through each other.
        points = _COMPARED * min((high - low) // (last - first), 4)
    parts = [_stretches(trace, name, a, b, _width(span, points)) for a, b, span in pieces]
    spread = np.concatenate([part.reach for part in parts], axis=-1)
    x, y = (np.concatenate([part[i] for part in parts], axis=-1) for i in (0, 1))
    least, most = spread.min(), spread.max()
    if high - low > _SHARES and least < most and all(((each == least) | (each == most)).all() for each in (y, spread)):
        parts = [_shares(trace, name, a, b, _width(span, _SHARES // (len(cuts) - 1))) for a, b, span in pieces]
        x, y = (np.concatenate([part[i] for part in parts], axis=-1) for i in (0, 1))
        return Outline(x, y, averaged=parts[-1].averaged)
    return Outline(x, y, spread if len(x) < last - first else None)
