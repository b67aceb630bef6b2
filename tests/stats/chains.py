"""Series whose autocorrelation is known."""

import numpy as np
from scipy.signal import lfilter


def ar1(phi, n, chains=1, seed=0):
    """Stationary, with mean 0, sd 1 and τ = (1 + φ) / (1 − φ)."""
    noise = np.random.default_rng(seed).normal(size=(chains, n))
    noise[:, 1:] *= np.sqrt(1 - phi**2)
    return lfilter([1], [1, -phi], noise, axis=1)
