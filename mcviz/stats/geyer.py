"""The error of a mean and nothing else, compiled, for studies that need thousands of them."""

import numpy as np
from numpy.typing import ArrayLike

from mcviz.core.jit import kernel

_MOST_BLOCKS = 2048  # Longer chains are averaged in blocks, as the sum over lags can take quadratic time.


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
