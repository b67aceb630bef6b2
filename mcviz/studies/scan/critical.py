"""The critical temperature, from where the Binder cumulants of different sizes cross.

At T_c every size has nearly the same cumulant: for the Ising model, U_L = U* + a L^(−7/4) + b L^(−3). Because of
a and b, the crossings of small lattices drift. They enter the fit as unknowns of a natural size, so the error includes
whatever drift the data cannot measure. The known T_c is not used, and U* is fitted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial

from mcviz.studies.batch import Result
from mcviz.studies.scan.fitting import Corrections, covariance_of, least_squares
from mcviz.studies.scan.lattices import lattice_of
from mcviz.studies.scan.point import CRITICAL_BINDER
from mcviz.studies.scan.settings import Params

_DEGREE = 5  # Of the polynomial through one run's reweighted cumulants.
_ROUNDS = 8  # Times that the fit is linearised. It counts only if its last move is within its error.
_DISORDERED = 0.4  # A cumulant below this is too far from the crossing for a straight line to reach it.
_CLEAR = 3.0  # Errors by which two cumulants must differ to be told apart.
_APART = 1.2  # Sizes that are closer than this ratio have slopes that differ by little more than their noise.
_MIDDLE = sum(CRITICAL_BINDER) / 2  # The search for the crossing starts where a cumulant is nearest to this.

Points = Mapping[int, Mapping[float, Result]]  # By size, then by rising temperature.


@dataclass(frozen=True)
class Critical:
    """`mean` and `mcse` are None if there is no estimate. `note` says how it was found, or why it was not."""

    mean: float | None
    mcse: float | None
    note: str


class Cumulant:
    """One size's Binder cumulant at any temperature that its runs can be reweighted to."""

    def __init__(self, results: Sequence[Result]) -> None:
        curves = [[r["nearby"], r["nearby_binder"], r["nearby_binder_mcse"]] for r in results]
        arrays = [np.array(curve, float) for curve in curves if len(curve[0]) == len(curve[1]) == len(curve[2])]
        self._curves = [  # Without those that cannot be fitted or weighted, or are far from any true cumulant.
            (t, Polynomial.fit(t, u, _DEGREE), error)
            for t, u, error in arrays
            if len(t) > _DEGREE and (np.diff(t) > 1e-9).all() and (error > 1e-12).all() and (abs(u) < 10).all()
        ]

    def at(self, temperatures: np.ndarray) -> np.ndarray:
        """Its value, slope and variance, with each run weighted by its precision. NaN where no run reaches."""
        sums = np.zeros((3, len(temperatures)))
        for t, curve, error in self._curves:
            if (inside := (t[0] <= temperatures) & (temperatures <= t[-1])).any():
                x = temperatures[inside]
                sums[:, inside] += np.array([curve(x), curve.deriv()(x), np.ones(len(x))]) / np.interp(x, t, error) ** 2
        weight = np.where(sums[2] > 0, sums[2], np.nan)
        return np.array([sums[0], sums[1], np.ones(len(weight))]) / weight

    def middle(self) -> float | None:
        """Roughly where it passes through the critical range."""
        grid = np.concatenate([[], *(t for t, _, _ in self._curves)])
        distance = abs(self.at(grid)[0] - _MIDDLE)
        return float(grid[distance.argmin()]) if distance.min(initial=1) < CRITICAL_BINDER[1] - _MIDDLE else None


def _fit(
    cumulants: Mapping[int, Cumulant], temperature: float, drift: Corrections
) -> tuple[float, float, list[int]] | None:
    """U* and T_c, linearised afresh at each new estimate."""
    for _ in range(_ROUNDS):
        found = {size: cumulant.at(np.array([temperature]))[:, 0] for size, cumulant in cumulants.items()}
        sizes = [size for size, (value, slope, _) in found.items() if value > _DISORDERED and slope < 0]
        if len(sizes) < 2:
            return None
        values, slopes, variances = np.transpose([found[size] for size in sizes])
        design, covariance = np.array([np.ones(len(sizes)), -slopes]), np.diag(variances) + covariance_of(drift, sizes)
        (common, move), error = least_squares(design, values, covariance)
        temperature += move
    distinct = max(sizes) >= _APART * min(sizes)
    settled = abs(move) < error and CRITICAL_BINDER[0] < common < CRITICAL_BINDER[1]
    return (float(temperature), error, sizes) if settled and distinct else None


def _sides(points: Points) -> tuple[list[float], list[float]]:
    """The temperatures that are clearly below the crossing, and those clearly above it."""
    below, above = [], []
    for temperature, large in points[max(points)].items():
        small = points[min(points)].get(temperature)
        gap = 0.0
        if small and small["binder_mcse"] and large["binder_mcse"]:
            gap = (large["binder"] - small["binder"]) / np.hypot(large["binder_mcse"], small["binder_mcse"])
        if large["binder"] > CRITICAL_BINDER[1] or (gap > _CLEAR and large["binder"] > CRITICAL_BINDER[0]):
            below.append(temperature)
        elif large["binder"] < CRITICAL_BINDER[0]:
            above.append(temperature)
    return below, above


def estimate(points: Points, mixed: Points, p: Params) -> Critical:
    """From the converged `points` of a scan. To bracket T_c takes no error bar, so any that have `mixed` will do."""
    sizes, temperatures = p.sizes, p.temperatures
    if len(sizes) < 2:
        return Critical(None, None, "it takes two sizes or more for curves to cross")
    if len(mixed) < 2:
        return Critical(None, None, "too few points have converged: raise the steps")
    cumulants = {size: Cumulant(list(points[size].values())) for size in sorted(points)}
    starts = [start for cumulant in reversed(cumulants.values()) if (start := cumulant.middle())]
    found = next(filter(None, (_fit(cumulants, start, lattice_of(p).drift) for start in starts)), None)
    below, above = _sides(mixed)
    low, high = max(below, default=-np.inf), min(above, default=np.inf)
    if found:  # It stands if within two errors of the scan, unless the bracket is the narrower.
        mean, error, used = found
        if temperatures[0] - 2 * error <= mean <= temperatures[-1] + 2 * error and not 0 < high - low < 2 * error:
            listed = ", ".join(map(str, used))
            return Critical(mean, error, f"Binder crossing of sizes {listed}; the error includes finite-size drift")
    if 0 < high - low < np.inf:
        alike = found or max(sizes) < _APART * min(sizes)
        cure = "add a larger size" if alike else f"scan {low:g}:{high:g}:13 to narrow it"
        if any(low < t < high and t not in results for t in temperatures for results in points.values()):
            cure = "the points between have not converged, so raise the steps"
        return Critical((low + high) / 2, (high - low) / 2, f"only bracketed, between {low:g} and {high:g}: {cure}")
    if (found and found[0] > temperatures[-1]) or temperatures[-1] in below:
        return Critical(None, None, "the temperatures do not bracket it: add higher ones")
    if (found and found[0] < temperatures[0]) or temperatures[0] in above:
        return Critical(None, None, "the temperatures do not bracket it: add lower ones")
    return Critical(None, None, "the curves do not clearly cross: widen the temperatures or sizes, or raise the steps")
