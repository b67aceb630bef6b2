"""Energies worked out the plain way, apart from mcviz's own arithmetic."""

import numpy as np


def energies(spins, right, down, field, periodic):
    """Of configurations shaped (..., rows, columns)."""
    right, down = np.array(right, float), np.array(down, float)
    if not periodic:
        right[:, -1] = down[-1] = 0
    pull = right * np.roll(spins, -1, -1) + down * np.roll(spins, -1, -2) + field
    return -(spins * pull).sum(axis=(-2, -1))


def every_state(shape):
    sites = np.prod(shape)
    return (2 * (np.arange(2**sites)[:, None] >> np.arange(sites) & 1) - 1).reshape(-1, *shape)
