"""The statistics of one quantity."""

from dataclasses import dataclass, replace
from math import inf, isfinite, sqrt

import numpy as np
from numpy.typing import ArrayLike

from mcviz.core.draws import Exact
from mcviz.stats import verdict
from mcviz.stats.mixing import Series, views
from mcviz.stats.tails import STEADY, on_tails
from mcviz.stats.tally import Tally, tally
from mcviz.stats.verdict import OK, Doubt

STUCK = Doubt(verdict.STUCK, "It has hardly moved, so the run says nothing of its error.")
NOT_FINITE = Doubt(verdict.NOT_FINITE, "Some draws are missing, infinite or too large to square.")
NO_VARIANCE = Doubt(verdict.HEAVY_TAILS, "Its law has no variance, so the mean has no error: use the quantiles.")
_UNDERRATED = 1.4  # How many times the sd of the draws the exact one may be.


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A field is None where it is undefined or would mislead. There is an `mcse` only if `status` is "ok"."""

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
    reason: str = ""  # Why it is not "ok", in a sentence or two.
    source: str | None = None  # The quantity that is the cause, if it is another.
    more_steps: int | None = None  # About how many more should bring an error bar, where any would.
    draws: int = 0  # In all chains together.


@dataclass(frozen=True)
class Measured:
    """What a quantity's draws say, error included, and the first reason found not to believe that."""

    summary: Summary  # τ is in rows.
    rows: int  # In each chain.
    doubt: Doubt | None = None
    tally: Tally | None = None

    def doubted(self, doubt: Doubt | None) -> "Measured":
        return replace(self, doubt=doubt) if doubt else self


def summarise(
    draws: ArrayLike, *, exact: Exact | float | None = None, thin: int = 1, seconds: float | None = None,
    monitor: bool = False,
) -> Summary:  # fmt: skip
    """Summarise draws shaped (chains, n), or one chain's, which were recorded every `thin` steps in `seconds`.

    A `monitor`, such as an acceptance rate, may be constant without being stuck.
    """
    return shown(against_exact(measure(np.atleast_2d(draws), exact, monitor), exact), thin, seconds)


def too_early(rows: int, chains: int) -> Measured:
    doubt = Doubt(verdict.TOO_SHORT, "There are too few draws yet.", verdict.ENOUGH_ESS / max(rows, 1))
    return Measured(Summary(draws=rows * chains), rows, doubt)


def measure(
    chains: np.ndarray, exact: Exact | float | None = None, monitor: bool = False, peers: int = 1,
    steady: float = STEADY,
) -> Measured:  # fmt: skip
    """From the draws (chains, n). `peers` is how many quantities are being judged with this one.

    An `exact` sd says more than the tail's shape could, so that then goes untested.
    """
    result = too_early(chains.shape[1], len(chains))
    if (found := tally(chains) if chains.size else None) is None:
        return result.doubted(NOT_FINITE if chains.size else None)
    q025, q50, q975 = found.quantiles([0.025, 0.5, 0.975]).tolist()
    sd = found.sd if chains.size > 1 else None
    summary = Summary(mean=found.mean, sd=sd, q025=q025, q50=q50, q975=q975, draws=chains.size)
    if result.rows < verdict.FEWEST_DRAWS:
        return replace(result, summary=summary)
    summary, doubt, plain = _with_error(summary, chains, found, monitor, peers)
    if not doubt and plain and summary.tau:
        ess, has_sd = plain.size / summary.tau, isinstance(exact, Exact) and exact.sd
        doubt = None if has_sd else on_tails(found, ess, steady)
        doubt = doubt or verdict.on_drift(plain, ess, peers)
    return Measured(summary, result.rows, doubt, found)


def _with_error(
    summary: Summary, chains: np.ndarray, found: Tally, monitor: bool, peers: int
) -> tuple[Summary, Doubt | None, Series | None]:
    single = found.lows == found.highs
    if (found.counts[:, single] == chains.shape[1]).sum() == len(chains):  # No chain has moved.
        if not monitor:
            return summary, STUCK, None
        apart = Doubt(verdict.NOT_CONVERGED, "Each chain has a value of its own.") if found.sd else None
        return replace(summary, mcse=0.0), apart, None
    series = views(chains, found)
    ess = series.plain.uncapped_ess()
    commonest = (found.pooled * single).argmax()
    away = 1 - single[commonest] * found.pooled[commonest] / chains.size
    excursions = away * min(ess, chains.size)
    if away < 0.05 and excursions < verdict.ENOUGH_EXCURSIONS:  # Over 95% of the draws are one value.
        # A few blips on a flat line look like perfect mixing to every diagnostic.
        moved = found.counts[:, commonest] < chains.shape[1]
        returns = (moved & (chains[:, [0, -1]] == found.lows[commonest]).all(axis=1)).any()
        rare = verdict.too_few(excursions, verdict.ENOUGH_EXCURSIONS, "excursions", verdict.TOO_RARE)
        return summary, rare if returns or monitor or away >= 0.01 else STUCK, None
    bulk, tail = series.ranked.ess(), min(series.lower.ess(), series.upper.ess())
    rhat, worst = max(((each.rhat(), each) for each in (series.ranked, series.folded)), key=lambda pair: pair[0])
    # The tails set the variance, but need not be known as well as the centre.
    doubt = verdict.on_mixing(worst, rhat, min(ess, bulk, 2 * tail), peers)
    summary = replace(summary, mcse=found.sd / sqrt(ess), tau=series.plain.size / ess, ess_bulk=bulk, ess_tail=tail)
    return replace(summary, rhat=rhat if rhat < inf else None), doubt, series.plain


def against_exact(found: Measured, exact: Exact | float | None) -> Measured:
    """Add the exact mean and the gap. An error bar that the exact mean or sd belies is not shown."""
    if exact is None:
        return found
    exact = exact if isinstance(exact, Exact) else Exact(exact)
    summary = replace(found.summary, exact=float(exact.mean) if isfinite(exact.mean) else None)
    found = replace(found, summary=summary)
    if exact.sd == inf and (not found.doubt or found.doubt.status in (verdict.TOO_SHORT, verdict.HEAVY_TAILS)):
        return found.doubted(NO_VARIANCE)
    if found.doubt or summary.exact is None or summary.mean is None or not (summary.mcse and summary.tau):
        return found
    gap = (summary.mean - summary.exact) / summary.mcse
    found = replace(found, summary=replace(summary, gap=gap))
    # A run that has met too few of the rare values underrates its own error. The exact sd does not.
    underrated = max(1, exact.sd / summary.sd) if exact.sd and summary.sd else 1
    if verdict.disagrees(gap / underrated, summary.draws / summary.tau):
        return found.doubted(Doubt(verdict.DISAGREES, "Its mean is off by far more than chance explains."))
    if abs(gap) > verdict.FAR:
        return found.doubted(Doubt(verdict.IN_DOUBT, "Its mean is further from the exact one than it should be.", 2))
    if underrated > _UNDERRATED:
        return found.doubted(Doubt(verdict.TOO_SHORT, "It has yet to meet the rare values that make up its sd.", 4))
    return found


def shown(found: Measured, thin: int = 1, seconds: float | None = None) -> Summary:
    """The one place where an error is let through or withheld. It turns rows into steps, and adds the speed."""
    summary = found.summary
    if not found.doubt:
        speed = summary.ess_bulk / seconds if summary.ess_bulk and seconds else None
        return replace(summary, status=OK, tau=summary.tau and summary.tau * thin, ess_per_second=speed)
    status, reason, longer, source = found.doubt
    # A fifth of the further steps may go to the burn-in.
    more = verdict.round_up(1.25 * (longer - 1) * max(found.rows, 1) * thin) if longer else None
    gap = summary.gap if status == verdict.DISAGREES else None
    summary = replace(summary, status=status, reason=reason, source=source, more_steps=more)
    return replace(summary, mcse=None, tau=None, gap=gap)
