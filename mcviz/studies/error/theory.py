"""Equation (9): var h̄ₙ = (γ₀/n) [1 + 2 Σᵢ (1 − i/n) ρᵢ], summed over i from 1 to n − 1."""

from collections.abc import Callable

import numpy as np

_DENSE, _NODES = 1 << 13, 4000  # Lags that are summed one by one. Beyond, the sums become integrals on these nodes.
_MOST_DRAWS = 1 << 18  # Bounds the work of the Fourier transforms.


def inflation(autocorrelation: Callable[[np.ndarray], np.ndarray], n: np.ndarray) -> np.ndarray:
    """The bracket of equation (9) at each n: it starts at 1 and tends to τ."""
    # D(n) = n × the bracket grows by T(n) = 1 + 2(ρ₁ + … + ρₙ) from n to n + 1.
    lags = np.arange(1, _DENSE + 1)
    t = np.r_[1, 1 + 2 * np.cumsum(autocorrelation(np.r_[lags, _DENSE + 1]))]
    d = np.cumsum(t[:_DENSE])
    far = np.unique(np.r_[_DENSE, np.geomspace(_DENSE, max(n.max(), _DENSE), _NODES).round(), n[n > _DENSE]])
    far = far.astype(np.int64)
    # Lags are taken two at a time, always in the same phase, so that an alternating sign cancels.
    even = far & ~1
    rho = (autocorrelation(even - 1) + 2 * autocorrelation(even) + autocorrelation(even + 1)) / 4
    far_t = (t[-1] + t[-2]) / 2 + np.r_[0, np.cumsum(np.diff(far) * (rho[1:] + rho[:-1]))]
    far_d = d[-1] + np.r_[0, np.cumsum(np.diff(far) * (far_t[1:] + far_t[:-1]) / 2)]
    return np.maximum(np.interp(n, np.r_[lags, far[1:]], np.r_[d, far_d[1:]]), 0) / n


def estimated_inflation(chains: np.ndarray, n: np.ndarray) -> np.ndarray:
    """The same from the chains' own autocorrelation. NaN beyond the lags that they can tell about."""
    length = chains.shape[1]
    chains = chains[: _MOST_DRAWS // length]
    centred = chains - chains.mean()
    power = (abs(np.fft.rfft(centred, 2 * length)) ** 2).sum(axis=0)
    reach = length // 4 * 2  # Half the length, in whole pairs of lags.
    covariance = np.fft.irfft(power)[:reach] / (length - np.arange(reach))
    if not reach or not np.ptp(chains):
        return np.full(len(n), np.nan)
    # Once a pair of neighbouring lags sums to less than zero, the rest is noise (Geyer, 1992).
    noise = np.flatnonzero(covariance[::2] + covariance[1::2] <= 0)
    rho = np.append(covariance[: 2 * max(1, noise[0]) if noise.size else reach] / covariance[0], 0)
    found = inflation(lambda lags: rho.take(lags, mode="clip"), n)
    return found if noise.size else np.where(n <= reach, found, np.nan)
