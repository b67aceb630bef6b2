"""Credible intervals at any level, equal-tailed or of highest density, and the Monte Carlo errors of their ends."""

import math

import numpy as np
import scipy

from mcviz.core.draws import Interval
from mcviz.stats.tally import Tally, tally

_ONE_SD = np.array([0.1586553, 0.8413447])
_FEWEST, _FEWEST_BEYOND = 100, 5  # Effective draws behind an end's error, and of those beyond the end.
_STARTS = 1 << 17  # That are tried for the shortest interval.
_STRETCHES = 12


def levels_of(found: Tally, interval: Interval) -> tuple[float, float]:
    """The shares of the draws below its two ends. The shortest interval is chosen as ArviZ chooses it."""
    if not interval.highest or (size := int(found.ends[-1])) < 2:
        return (1 - interval.level) / 2, (1 + interval.level) / 2
    inside = min(math.floor(interval.level * size), size - 1)
    starts = np.arange(0, size - inside, 1 + (size - inside) // _STARTS)
    start = starts[(found.ranked(starts + inside) - found.ranked(starts)).argmin()]
    return start / (size - 1), (start + inside) / (size - 1)


def quantile_error(found: Tally, level: float, ess: float) -> float | None:
    """Half the span of the draws between which the true quantile lies 68% of the time (Vehtari et al. 2021, §4.4).

    `ess` is that of whether a draw is below the quantile.
    """
    if ess < _FEWEST or ess * min(level, 1 - level) < _FEWEST_BEYOND:
        return None
    low, high = (
        scipy.special.betaincinv(ess * level + 1, ess * (1 - level) + 1, _ONE_SD) * found.ends[-1] - 1
    ).tolist()
    first, last = found.ranked([math.floor(low), math.ceil(high)]).tolist()
    return (last - first) / 2


def wander(chains: np.ndarray, interval: Interval) -> list[float]:
    """The further error of the shortest interval's ends, as intervals beside it are nearly as short.

    It is measured between stretches of the chains, and falls only as the cube root of their length.
    """
    parts = (tally(part) for part in np.array_split(chains, _STRETCHES, axis=1))
    ends = [part.quantiles(levels_of(part, interval)) for part in parts if part]
    return (np.std(ends, axis=0, ddof=1) / _STRETCHES ** (1 / 3)).tolist()


def errors(
    chains: np.ndarray, found: Tally, interval: Interval, levels: tuple[float, float], sizes: tuple[float, float]
) -> list[float | None]:
    """Those of the two ends, whose `levels` have these effective `sizes`."""
    own = [quantile_error(found, level, ess) for level, ess in zip(levels, sizes, strict=True)]
    if not interval.highest:
        return own
    if own == [None, None]:  # One alone may lie at the edge of the support, where there is nothing beyond it.
        return own
    return [max(error or 0.0, more) for error, more in zip(own, wander(chains, interval), strict=True)]
