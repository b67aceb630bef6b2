"""The built-in targets from first principles: maps to and from a pair of independent uniform numbers."""

import numpy as np
from scipy.special import ndtr, ndtri

RHO = 0.7
_SD = np.sqrt(1 - RHO**2)
_GRID = np.linspace(-7, 7, 56_001)
_RADII = _GRID[_GRID >= 0]
_RING = np.cumsum(_RADII * np.exp(-8 * (_RADII - 2) ** 2))
_RING /= _RING[-1]
_MODES = (ndtr(2 * (_GRID + 3)) + ndtr(2 * (_GRID - 3))) / 2


def _on_ring(u, v):
    z = np.interp(u, _RING, _RADII) * np.exp(2j * np.pi * v)
    return z.real, z.imag


FROM_UNIFORM = {
    "normal": lambda u, v: (ndtri(u), RHO * ndtri(u) + _SD * ndtri(v)),
    "banana": lambda u, v: (ndtri(u), ndtri(u) ** 2 - 1 + ndtri(v) / 2),
    "ring": _on_ring,
    "two-modes": lambda u, v: (np.interp(u, _MODES, _GRID), ndtri(v)),
    "funnel": lambda u, v: (np.exp(1.5 * ndtri(v)) * ndtri(u), 3 * ndtri(v)),
}
TO_UNIFORM = {
    "normal": lambda x, y: (ndtr(x), ndtr((y - RHO * x) / _SD)),
    "banana": lambda x, y: (ndtr(x), ndtr(2 * (y - x**2 + 1))),
    "ring": lambda x, y: (np.interp(np.hypot(x, y), _RADII, _RING), np.arctan2(y, x) / (2 * np.pi) % 1),
    "two-modes": lambda x, y: (np.interp(x, _GRID, _MODES), ndtr(y)),
    "funnel": lambda x, y: (ndtr(x * np.exp(-y / 2)), ndtr(y / 3)),
}


def exact_draws(target, count):
    return np.transpose(FROM_UNIFORM[target](*np.random.default_rng(1).random((2, count))))
