"""Sums of autocorrelations, compiled: across chains for every ESS, and of one chain for studies that need thousands."""

import numpy as np
from numpy.typing import ArrayLike

from mcviz.core.jit import inline, kernel
from mcviz.stats.passes import dot, sum_of

_MOST_BLOCKS = 2048  # Longer chains are averaged in blocks, as the sum over lags can take quadratic time.
_MOST_LAGS = 200  # That are worth summing one by one.


@kernel
def variances(x: np.ndarray) -> tuple:
    """For `x` (chains, n): the variance of the chains' means, that about those, and `x` less those means."""
    (chains, n), within = x.shape, 0.0
    means, centred = np.empty(chains), np.empty(x.shape)
    for chain in range(chains):
        means[chain] = mean = sum_of(x[chain]) / n
        for i in range(n):
            centred[chain, i] = x[chain, i] - mean
        within += dot(centred[chain], centred[chain])
    return means.var(), within / x.size, centred


@inline
def _correlation(centred: np.ndarray, known: np.ndarray, lag: int, within: float, whole: float) -> float:
    """At one lag, from the `known` autocovariances or else from the draws."""
    covariance = known[lag] if len(known) else 0.0
    for chain in range(0 if len(known) else len(centred)):
        covariance += dot(centred[chain], centred[chain, lag:]) / centred.size
    return 1 - (within - covariance) / whole


@kernel
def pooled_time(x: np.ndarray, known: np.ndarray) -> tuple:
    """τ = 1 + 2Σρ for `x` (chains, n) as Stan and ArviZ find it, and the variance of `x`.

    Pairs of lags are summed while they are positive, each lowered to the least so far (Geyer 1992), and ρ allows for
    differences between chains (Vehtari et al. 2021). Without `known` autocovariances, τ is NaN if it needs many lags.
    """
    (chains, n), (between, own, centred) = x.shape, variances(x)
    within, whole = own * n / (n - 1), own + between * chains / max(chains - 1, 1)
    even, odd = 1.0, _correlation(centred, known, 1, within, whole) if n > 1 else 0.0
    total, least, lag = 0.0, np.inf, 2
    while lag < n - 2 and even + odd > 0:
        if lag > _MOST_LAGS and not len(known):
            return np.nan, own + between
        least = min(least, even + odd)
        even = _correlation(centred, known, lag, within, whole)
        odd = _correlation(centred, known, lag + 1, within, whole)
        total, lag = total + least, lag + 2
    return max(2 * total - 1 + (even if even > 0 or even + odd >= 0 else 0.0), 1 / np.log10(x.size)), own + between


@kernel
def long_run_variance(x: np.ndarray) -> float:
    """γ₀ + 2Σγᵢ for `x` (draws,): the limit of n × the variance of the mean, in equation (9).

    As in arviz, it is the initial monotone sequence estimator (Geyer, 1992): the pairs γ₂ₖ + γ₂ₖ₊₁ are summed while
    they are positive, each lowered to the least so far.
    """
    n = len(x)
    mean = variance = total = 0.0
    for i in range(n):
        mean += (x[i] - x[0]) / n
    centred = np.zeros(n + 1)
    for i in range(n):
        centred[i] = x[i] - x[0] - mean
        variance += centred[i] ** 2
    least = np.inf
    for lag in range(0, n - 1, 2):
        pair, near, far = 0.0, centred[lag:], centred[lag + 1 :]
        for i in range(n - lag):
            pair += centred[i] * (near[i] + far[i])
        if pair <= 0:
            break
        least = min(least, pair)
        total += least
    # The floor is arviz's: it keeps the estimate positive where successive values cancel.
    return max(2 * total - variance, variance / np.log10(max(n, 10))) / max(n - 1, 1)


def mean_error(draws: ArrayLike) -> tuple[float, float, float]:
    """The mean, MCSE and ESS of finite draws in equilibrium, with no check that they are. Flat draws have no ESS."""
    chains = np.atleast_2d(np.asarray(draws, float))
    width = -(-chains.shape[1] // _MOST_BLOCKS)
    blocks = chains[:, : chains.shape[1] // width * width].reshape(len(chains), -1, width).mean(axis=2)
    variance = width * float(np.mean([long_run_variance(np.ascontiguousarray(row)) for row in blocks])) / chains.size
    return float(chains.mean()), variance**0.5, float(chains.var()) / variance if variance else 0.0
