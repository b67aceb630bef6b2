"""Adaptive integration of exp(log f) along many lines at once, for densities of unknown place and scale."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_TOLERANCE = 1e-6  # For one cell's error bound, as a share of its line. Smooth integrands do 1000 times better.
_SPLITS = 300  # For one line.
_NEGLIGIBLE = 150.0  # So far below a line's peak, no cell is wide enough to matter, even to a variance.
_NO_MASS = -1e308  # A line's peak until it meets any: finite, so that −∞ less it is not NaN.
_QUARTERS = np.arange(4) / 4


class Cells(NamedTuple):
    """The stretches that lines were cut into. Areas and errors are shares of their line's integral."""

    log_total: np.ndarray  # By line; the rest are by cell.
    line: np.ndarray
    left: np.ndarray
    right: np.ndarray
    area: np.ndarray
    error: np.ndarray

    def by_line(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.line, values, len(self.log_total))

    @property
    def pinched(self) -> np.ndarray:
        """Whether each cell is about as narrow as cells can be."""
        return self.right - self.left < 100 * _finest(self.left)  # Within a few cuts of the finest.


def _finest(at: np.ndarray) -> np.ndarray:
    return 2e-15 * abs(at) + 1e-30  # About ten floating-point spacings, and a floor at zero.


def quartered(edges: np.ndarray) -> np.ndarray:
    """Three more points between each pair of neighbours along the last axis."""
    points = edges[..., :-1, None] + np.diff(edges)[..., None] * _QUARTERS
    return np.concatenate([points.reshape(*edges.shape[:-1], -1), edges[..., -1:]], axis=-1)


def _fives(strips: np.ndarray) -> np.ndarray:
    """Each cell's five points, shaped (5, strips, cells)."""
    return np.moveaxis(np.lib.stride_tricks.sliding_window_view(strips, 5, axis=1)[:, ::4], 2, 0)


def _hides_peak(logs: np.ndarray, floor: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Cells at a local maximum so sharp that the true one, between the points, could rise above `floor`."""
    rises = np.pad(np.diff(logs), ((0, 0), (1, 1)))
    summit = (rises[:, :-1] >= 0) & (rises[:, 1:] <= 0)
    steep = np.where(np.isfinite(rises), abs(rises), 0)
    drop = np.maximum(steep[:, :-1], steep[:, 1:])
    return _fives(summit & (drop > 2 + noise) & (logs + drop > floor)).max(axis=0)  # Sharp: a fall by e².


@np.errstate(all="ignore")
def integrate(
    log_f: Callable[[np.ndarray, np.ndarray], np.ndarray], lines: int, edges: np.ndarray,
    may_hold: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> Cells:  # fmt: skip
    """Boole's rule on cells that start from `edges` and are cut in four until their error is small.

    `log_f(line, points)` gets a column of line numbers and a row of points for each. It returns finite values or −∞.
    Until a line has met any mass, `may_hold(line, left, right)` says which of its cells to look into.
    """
    line = np.arange(lines)
    points = np.tile(quartered(edges), (lines, 1))
    logs = log_f(line[:, None], points)
    peak, certain, splits = np.full(lines, _NO_MASS), np.full(lines, -np.inf), np.zeros(lines)
    settled = []
    while True:
        np.maximum.at(peak, line, logs.max(axis=1))
        top = peak[line, None]
        at, f = _fives(points), _fives(np.exp(logs - top))
        width = at[4] - at[0]
        area = width * (7 * (f[0] + f[4]) + 32 * (f[1] + f[3]) + 12 * f[2]) / 90  # Boole's weights.
        error = width * abs(f[0] + f[4] - 4 * (f[1] + f[3]) + 6 * f[2]) / 12  # The gap between two Simpson's rules.
        # Errors are judged against a lower bound, since a coarse cell can overstate a narrow peak without limit.
        least = width * f.min(axis=0)
        total = np.exp(certain - peak) + np.bincount(line, least.sum(axis=1), lines)
        # Huge logarithms are good to about 14 digits. Lines far below the best are allowed 0.1% for each unit further.
        noise = np.maximum(1e-14 * abs(top), 1e-3 * (peak.max() - top - 2 * _NEGLIGIBLE))
        split = (error > _TOLERANCE * total[line, None] + noise * area) & (f.max(axis=0) > np.exp(-_NEGLIGIBLE))
        if may_hold and (empty := peak[line] == _NO_MASS).any():
            split[empty] = may_hold(line[empty, None], at[0][empty], at[4][empty])
        split = (split | _hides_peak(logs, top - _NEGLIGIBLE, noise)) & (width > _finest(at[0]))
        splits += np.bincount(line, split.sum(axis=1), lines)
        split &= splits[line, None] <= _SPLITS
        certain = np.logaddexp(certain, peak + np.log(np.bincount(line, least.sum(axis=1, where=~split), lines)))
        owner, kept = np.broadcast_to(line[:, None], split.shape), ~split & (area > 0)
        settled.append((owner[kept], at[0][kept], at[4][kept], area[kept], error[kept], peak[owner[kept]]))
        if not split.any():
            break
        line, points, known = owner[split], quartered(at[:, split].T), _fives(logs)[:, split].T
        fresh = np.arange(17) % 4 > 0  # Of the 17 points in four new cells, every fourth is known.
        logs = np.empty_like(points)
        logs[:, ~fresh], logs[:, fresh] = known, log_f(line[:, None], points[:, fresh])
    line, left, right, area, error, then = map(np.concatenate, zip(*settled, strict=True))
    scale = np.exp(then - peak[line])
    total = np.bincount(line, area * scale, lines)
    share = np.nan_to_num(scale / total[line], posinf=0)
    return Cells(peak + np.log(total), line, left, right, area * share, error * share)
