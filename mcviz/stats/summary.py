"""The statistics of one quantity."""

from dataclasses import dataclass, replace
from math import inf, isfinite, sqrt

import numpy as np
from numpy.typing import ArrayLike

from mcviz.core.draws import Exact
from mcviz.stats import verdict
from mcviz.stats.mixing import views
from mcviz.stats.tally import Tally, tally


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A field is None where it is undefined or would mislead; `status` then says why."""

    mean: float | None = None
    sd: float | None = None
    mcse: float | None = None  # The Monte Carlo standard error of the mean.
    q025: float | None = None
    q50: float | None = None
    q975: float | None = None
    tau: float | None = None  # The integrated autocorrelation time, in steps.
    ess_bulk: float | None = None
    ess_tail: float | None = None
    ess_per_second: float | None = None
    rhat: float | None = None
    exact: float | None = None
    gap: float | None = None  # (mean − exact) / mcse
    status: str = verdict.TOO_SHORT
    draws: int = 0  # In all chains together.


def summarise(
    draws: ArrayLike, *, exact: Exact | float | None = None, thin: int = 1, seconds: float | None = None,
    monitor: bool = False,
) -> Summary:  # fmt: skip
    """Summarise draws shaped (chains, n), or one chain's, which were recorded every `thin` steps in `seconds`.

    A `monitor`, such as an acceptance rate, may be constant without being stuck.
    """
    chains = np.atleast_2d(draws)
    found = tally(chains) if chains.size else None
    if found is None:
        summary = Summary(status=verdict.NOT_FINITE if chains.size else verdict.TOO_SHORT, draws=chains.size)
    else:
        q025, q50, q975 = found.quantiles([0.025, 0.5, 0.975]).tolist()
        sd = found.sd if chains.size > 1 else None
        summary = Summary(mean=found.mean, sd=sd, q025=q025, q50=q50, q975=q975, draws=chains.size)
        if chains.shape[1] >= verdict.FEWEST_DRAWS:
            summary = _with_error(summary, chains, found, monitor)
    return completed(summary, exact, thin, seconds)


def _with_error(summary: Summary, chains: np.ndarray, found: Tally, monitor: bool) -> Summary:
    """Add the MCSE, the diagnostics and the verdict on mixing. τ is in rows."""
    single = found.lows == found.highs
    if (found.counts[:, single] == chains.shape[1]).sum() == len(chains):  # No chain has moved.
        if monitor and not found.sd:
            return replace(summary, mcse=0.0, status=verdict.OK)
        return replace(summary, status=verdict.NOT_CONVERGED if monitor else verdict.STUCK)
    series = views(chains, found)
    ess = series.plain.uncapped_ess()
    away = 1 - found.pooled[single].max(initial=0) / chains.size
    excursions = away * min(ess, chains.size)
    if away < 0.05 and excursions < verdict.ENOUGH_EXCURSIONS:  # Over 95% of the draws are one value.
        # A few blips on a flat line look like perfect mixing to every diagnostic.
        return replace(summary, status=verdict.STUCK if away < 0.01 and not monitor else verdict.TOO_SHORT)
    bulk, tail = series.ranked.ess(), min(series.lower.ess(), series.upper.ess())
    rhat, worst = max(((each.rhat(), each) for each in (series.ranked, series.folded)), key=lambda pair: pair[0])
    status = verdict.convergence(worst, rhat, min(ess, bulk), excursions)
    summary = replace(summary, ess_bulk=bulk, ess_tail=tail, rhat=rhat if rhat < inf else None, status=status)
    if min(ess, bulk) < verdict.ROUGH_ESS or excursions < verdict.ROUGH_EXCURSIONS or rhat > verdict.WILD_RHAT:
        return summary
    return replace(summary, mcse=found.sd / sqrt(ess), tau=series.plain.size / ess)


def limited(summary: Summary, basis: Summary) -> Summary:
    """Trust `summary` no further than `basis`: fast noise can hide a slow drift from every diagnostic."""
    if basis.status in (verdict.OK, verdict.DISAGREES, verdict.HEAVY_TAILS) or not summary.mcse:
        return summary
    if summary.status != verdict.NOT_CONVERGED:
        summary = replace(summary, status=basis.status)
    return summary if basis.mcse else _without_error(summary)


def confined(summary: Summary, low: float, high: float) -> Summary:
    """A chain whose mean is clearly outside the range that must hold the true one is in a metastable state."""
    if summary.mean is None or not summary.mcse or not summary.ess_bulk:
        return summary
    beyond = max(low - summary.mean, summary.mean - high, 0) / summary.mcse
    trapped = verdict.disagrees(beyond, summary.ess_bulk)
    return replace(_without_error(summary), status=verdict.TRAPPED) if trapped else summary


def _without_error(summary: Summary) -> Summary:
    return replace(summary, mcse=None, tau=None, gap=None, ess_per_second=None)


def completed(summary: Summary, exact: Exact | float | None, thin: int, seconds: float | None) -> Summary:
    """Turn τ into steps, and add the speed and the comparison with the exact value."""
    if exact is not None:
        exact = exact if isinstance(exact, Exact) else Exact(exact)
        summary = replace(summary, exact=float(exact.mean) if isfinite(exact.mean) else None)
        if exact.sd == inf:  # With no variance, the mean has no standard error however well the chain mixes.
            status = verdict.HEAVY_TAILS if summary.status in (verdict.OK, verdict.TOO_SHORT) else summary.status
            summary = replace(summary, mcse=None, tau=None, status=status)
    if summary.tau is None:
        return summary
    if summary.exact is not None and summary.mean is not None and summary.mcse:
        gap = (summary.mean - summary.exact) / summary.mcse
        # A run that has met too few of the rare values underrates its own error. The exact sd does not.
        underrated = max(1, exact.sd / summary.sd) if isinstance(exact, Exact) and exact.sd and summary.sd else 1
        wrong = summary.status == verdict.OK and verdict.disagrees(gap / underrated, summary.draws / summary.tau)
        summary = replace(summary, gap=gap, status=verdict.DISAGREES if wrong else summary.status)
    speed = summary.ess_bulk / seconds if summary.ess_bulk and seconds else None
    return replace(summary, tau=summary.tau and summary.tau * thin, ess_per_second=speed)
