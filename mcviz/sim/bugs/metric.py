"""The linear map q = Du + Lᵀu′ from the sampler's coordinates u, of which u′ are the leading few, and its estimation.

The leading coordinates are a model's global parameters. They have a full covariance, and every other coordinate has
its own scale and a regression on them. That fits a hierarchy at a small part of the cost of a full matrix. Gradients
are used with the draws, which for a normal target makes the estimate exact.
"""

from typing import NamedTuple

import numpy as np

from mcviz.sim.bugs.trajectories import GRADIENTS, GRADIENTS_2, POSITIONS, POSITIONS_2, PRODUCTS

_WIDEST_CHANGE = 1e4  # Of a scale, in one window.
_ENOUGH = 25  # Draws from which to learn the directions that they span, however many others there are.


class Metric(NamedTuple):
    scales: np.ndarray  # (d,) D, which is zero for the leading coordinates.
    loadings: np.ndarray  # (leading, d) L


def _power(matrix: np.ndarray, exponent: float) -> np.ndarray:
    """Of a symmetric matrix. After an overflow it is NaN, and the metric is then left as it was."""
    if not np.isfinite(matrix).all():
        return np.full_like(matrix, np.nan)
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.maximum(values, 1e-14 * values.max()) ** exponent @ vectors.T


def _scale(positions: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """From two variances, which for a normal coordinate are σ² and 1/σ²."""
    found = (positions / gradients) ** 0.25
    return np.where(found > 0, found, 1.0).clip(1 / _WIDEST_CHANGE, _WIDEST_CHANGE)


def _composed(old: Metric, scales: np.ndarray, root: np.ndarray, slopes: np.ndarray) -> Metric:
    """After u′ ← root u′, and u ← scales u + slopesᵀu′ for the others."""
    return Metric(old.scales * scales, root.T @ (old.loadings + slopes * old.scales))


def by_draws(old: Metric, moments: np.ndarray, draws: float) -> Metric:
    """For a sampler that has no gradients. A coordinate that did not move is left as it is."""
    variances = moments[POSITIONS_2] / draws - (moments[POSITIONS] / draws) ** 2
    relative = np.sqrt(variances / np.mean(variances))
    return Metric(old.scales * np.where(relative > 0, relative, 1.0).clip(0.1, 10), old.loadings)


def by_gradients(old: Metric, moments: np.ndarray, draws: float) -> Metric:
    leading, means = len(old.loadings), moments / draws
    u, h = means[POSITIONS], means[GRADIENTS]
    u_variance, h_variance = means[POSITIONS_2] - u**2, means[GRADIENTS_2] - h**2
    scales = _scale(u_variance, h_variance)
    if not leading or draws < min(leading + 10, _ENOUGH):
        return _composed(old, scales, np.diag(scales[:leading]), np.zeros_like(old.loadings))
    products = means[PRODUCTS:].reshape(3, leading, -1)
    uu, uh, hh = (
        each - np.outer(a[:leading], b) for each, (a, b) in zip(products, ((u, u), (u, h), (h, h)), strict=True)
    )
    if not (np.isfinite(products).all() and u_variance[:leading].all() and h_variance[:leading].all()):
        return old
    # On a common scale, so that a little of the identity can stand for what the draws have not seen.
    unit = scales[:leading, None]
    spread, stiffness = uu[:, :leading] / unit / unit.T, hh[:, :leading] * unit * unit.T
    few = draws < leading + 10
    spread, stiffness = (each + np.diag(np.diag(each)) * (1e-5 if few else 1e-9) for each in (spread, stiffness))
    half, inverse_half = _power(stiffness, 0.5), _power(stiffness, -0.5)
    root = unit * _power(inverse_half @ _power(half @ spread @ half, 0.5) @ inverse_half, 0.5)
    if few:
        return _composed(old, scales, root, np.zeros_like(old.loadings))
    regress = _power(spread, -1) / unit / unit.T
    by_u, by_h = regress @ uu, regress @ uh
    scales = _scale(u_variance - (by_u * uu).sum(axis=0), h_variance - (by_h * uh).sum(axis=0))
    trust = draws / (draws + 2 * leading)
    return _composed(old, scales, root, trust * (by_u + by_h * scales**2))
