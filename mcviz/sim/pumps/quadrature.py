"""The pumps' posterior moments, by one quadrature over s = log β.

With aᵢ = yᵢ + α and A = γ + kα, the log density of s is f(s) = As − δβ − Σaᵢ log(tᵢ + β). It is concave and
analytic, so the trapezoid rule, with nodes closer than its narrowest feature, is exact to rounding.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

DEPTH = 40.0  # The nodes reach out until the integrands have fallen by this many powers of e.
_CELLS = 1 << 18  # Nodes × units worked on at a time.


@dataclass(frozen=True, eq=False)
class Conditionals:
    """θᵢ | β ~ Gamma(shapes[i], time[i] + β), and β | θ ~ Gamma(beta_shape, delta + Σθ)."""

    shapes: np.ndarray
    time: np.ndarray
    beta_shape: float
    delta: float

    @cached_property
    def peak(self) -> float:
        """The β at which f is greatest: the root of A = δβ + Σaᵢβ/(tᵢ + β), by bisection."""
        high = self.beta_shape / self.delta
        low = self.beta_shape / (self.delta + (self.shapes / self.time).sum())
        while high > low * (1 + 1e-9):  # It only centres the nodes, so nine digits are plenty.
            beta = math.sqrt(low * high)
            rising = beta * (self.delta + (self.shapes / (self.time + beta)).sum()) < self.beta_shape
            low, high = (beta, high) if rising else (low, beta)
        return float(low)

    def rates(self, beta: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """tᵢ + β, shaped (nodes, units), a few nodes at a time."""
        count = max(1, _CELLS // len(self.time))
        for first in range(0, len(beta), count):
            part = slice(first, first + count)
            yield part, self.time + beta[part, None]

    def log_density(self, offsets: np.ndarray) -> np.ndarray:
        """f at these distances from its peak, less its value there. Huge counts cost this form no digits."""
        change, base = self.peak * np.expm1(offsets), self.time + self.peak
        f = self.beta_shape * offsets - self.delta * change
        for part, rates in self.rates(self.peak * np.exp(offsets)):
            logs = np.log(rates / base)
            np.log1p(change[part, None] / base, out=logs, where=logs > -0.5)  # Further down, 1 + x would cancel.
            f[part] -= (logs * self.shapes).sum(axis=1)
        return f


class Nodes(NamedTuple):
    offsets: np.ndarray  # log(β / peak), evenly spaced.
    log_density: np.ndarray
    beta: np.ndarray
    weights: np.ndarray  # The first includes all smaller β.


def _reach(given: Conditionals, direction: int, floor: float) -> float:
    """How far from the peak the integrands of all second moments are negligible, or β itself is."""
    shortest, distance = given.time.min(), 1 / math.sqrt(given.beta_shape + 1)
    while direction > 0 or distance < -floor:
        offset = direction * distance
        tilt = max(offset, math.log((shortest + given.peak) / (shortest + given.peak * math.exp(offset))))
        if given.log_density(np.array([offset]))[0] + 2 * tilt < -DEPTH:
            return offset
        distance *= 1.3  # So it overshoots by at most 30%.
    return floor


def nodes(given: Conditionals) -> Nodes:
    # Below the floor f is the line As, and β is zero to rounding. For a small A, much of the mass lies there.
    floor = min(0.0, math.log(min(given.time.min(), 1 / given.delta) / given.peak / (1 + given.shapes.sum()))) - DEPTH
    low, high = _reach(given, -1, floor), _reach(given, 1, floor)
    share = given.peak / (given.time + given.peak)
    curvature = given.delta * given.peak + (given.shapes * share * (1 - share)).sum()
    # |f‴| ≤ |f″|, so f″ grows by no more than about DEPTH before the density has vanished.
    step = 0.7 / math.sqrt(curvature + DEPTH)  # On a normal curve, 0.7 sd errs by exp(−2π²/0.7²), about e⁻⁴⁰.
    offsets = step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)
    f = given.log_density(offsets)
    weights = np.exp(f)
    if low == floor:
        weights[0] /= -math.expm1(-given.beta_shape * step)  # The nodes further down are a geometric series.
    return Nodes(offsets, f, given.peak * np.exp(offsets), weights / weights.sum())


class Moments(NamedTuple):
    """Means and sds of the total, β, θ₁, θ₂, …"""

    means: np.ndarray
    sds: np.ndarray


def moments(given: Conditionals, grid: Nodes) -> Moments:
    """Each variance is the mean of the variance given β plus the variance of the mean given β."""

    def conditional() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for part, rates in given.rates(grid.beta):
            means = given.shapes / rates
            variances, beta = means / rates, grid.beta[part]
            every_mean = np.column_stack([means.sum(axis=1), beta, means])
            yield grid.weights[part, None], every_mean, np.column_stack([variances.sum(axis=1), 0 * beta, variances])

    mean = np.sum([(weights * means).sum(axis=0) for weights, means, _ in conditional()], axis=0)
    parts = [(weights * (v + (means - mean) ** 2)).sum(axis=0) for weights, means, v in conditional()]
    return Moments(mean, np.sqrt(np.sum(parts, axis=0)))
