"""The statistics of one quantity."""

from dataclasses import dataclass
from math import inf, isfinite, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mcviz.core.draws import Exact, Interval
from mcviz.stats import intervals, verdict
from mcviz.stats.mixing import TAILS, Series, halves, views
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
    lower: float | None = None  # The ends of the credible interval, and their errors.
    upper: float | None = None
    lower_mcse: float | None = None
    upper_mcse: float | None = None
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

    def but(self, **changes: Any) -> "Summary":
        """As `dataclasses.replace`, which would take a good part of the time for ten thousand quantities."""
        vars(other := object.__new__(Summary)).update(vars(self), **changes)
        return other


_BLANK = Summary()


class Setting(NamedTuple):
    """What a quantity is measured among."""

    peers: int = 1  # How many quantities are judged with it.
    interval: Interval | None = None
    walkers: int = 1


_ALONE = Setting()


class Measured(NamedTuple):
    """What a quantity's draws say, error included, and the first reason found not to believe that."""

    summary: Summary  # τ is in rows.
    rows: int  # In each chain.
    doubt: Doubt | None = None
    tally: Tally | None = None  # Only beside exact values, as it is large.

    def doubted(self, doubt: Doubt | None) -> "Measured":
        return self._replace(doubt=doubt) if doubt else self


def summarise(
    draws: ArrayLike, *, exact: Exact | float | None = None, thin: int = 1, seconds: float | None = None,
    monitor: bool = False, level: float = 0.95, highest: bool = False,
) -> Summary:  # fmt: skip
    """Summarise draws shaped (chains, n), or one chain's, which were recorded every `thin` steps in `seconds`.

    A `monitor`, such as an acceptance rate, may be constant without being stuck. The credible interval at `level`
    has equal tails, or the `highest` density.
    """
    found = measure(np.atleast_2d(draws), exact, monitor, Setting(interval=Interval(level, highest)))
    return shown(against_exact(found, exact), thin, seconds)


def too_early(rows: int, chains: int) -> Measured:
    doubt = Doubt(verdict.TOO_SHORT, "There are too few draws yet.", verdict.ENOUGH_ESS / max(rows, 1))
    return Measured(_BLANK.but(draws=rows * chains), rows, doubt)


def measure(
    chains: np.ndarray, exact: Exact | float | None = None, monitor: bool = False, setting: Setting = _ALONE,
    steady: float = STEADY,
) -> Measured:  # fmt: skip
    """From the draws (chains, n). An `exact` sd says more than the tail's shape could, so that then goes untested."""
    rows, interval = chains.shape[1], setting.interval
    if (found := tally(chains) if chains.size else None) is None:
        return too_early(rows, len(chains)).doubted(NOT_FINITE if chains.size else None)
    levels = intervals.levels_of(found, interval) if interval else TAILS
    q025, q50, q975, *cuts = found.quantiles((0.025, 0.5, 0.975, *TAILS, *levels)).tolist()
    ends = {"lower": cuts[2], "upper": cuts[3]} if interval else {}
    sd = found.sd if chains.size > 1 else None
    summary = _BLANK.but(mean=found.mean, sd=sd, q025=q025, q50=q50, q975=q975, draws=chains.size, **ends)
    if rows < verdict.FEWEST_DRAWS:
        return too_early(rows, len(chains))._replace(summary=summary)
    kept = found if exact is not None else None
    if len(found.lows) <= len(chains) and all(_is_flat(found, chain) for chain in chains):
        apart = Doubt(verdict.NOT_CONVERGED, "Each chain has a value of its own.") if found.sd else None
        return Measured(summary.but(mcse=0.0), rows, apart, kept) if monitor else Measured(summary, rows, STUCK, kept)
    series = views(chains, found, cuts)
    ess = series.plain.uncapped_ess()
    if doubt := _on_blips(chains, found, ess, monitor):
        return Measured(summary, rows, doubt, kept)
    path, path_ess = series.plain, ess
    if common := _common_path(chains, found, ess, setting.walkers):
        path, path_ess = common, common.ess()
        ess = path_ess / common.variance
    bulk, tail = series.ranked.ess(), min(series.lower.ess(), series.upper.ess())
    ranked, folded = series.ranked.rhat(), series.folded.rhat()
    rhat, worst = (ranked, series.ranked) if ranked >= folded else (folded, series.folded)
    doubt = verdict.on_mixing(worst, rhat, ess, bulk, tail, setting.peers)
    if not doubt:
        tails = None if isinstance(exact, Exact) and exact.sd else on_tails(found, ess, steady)
        doubt = tails or verdict.on_drift(path, path_ess, setting.peers)
    if interval and (not doubt or doubt.status == verdict.HEAVY_TAILS):
        errors = intervals.errors(chains, found, interval, levels, (series.start.ess(), series.end.ess()))
        ends = {"lower_mcse": errors[0], "upper_mcse": errors[1]}
    sizes = {"tau": series.plain.size / ess, "ess_bulk": bulk, "ess_tail": tail, "rhat": rhat if rhat < inf else None}
    return Measured(summary.but(mcse=found.sd / sqrt(ess), **sizes, **ends), rows, doubt, kept)


def _is_flat(found: Tally, chain: np.ndarray) -> bool:
    return bool((found.counts(chain)[found.lows == found.highs] == len(chain)).any())


def _on_blips(chains: np.ndarray, found: Tally, ess: float, monitor: bool) -> Doubt | None:
    """A few blips on a flat line look like perfect mixing to every diagnostic."""
    commonest = found.pooled.argmax()
    away = 1 - int(found.pooled[commonest]) / chains.size
    excursions = away * min(ess, chains.size)
    if away >= 0.05 or excursions >= verdict.ENOUGH_EXCURSIONS or found.lows[commonest] != found.highs[commonest]:
        return None
    home = (chains[:, [0, -1]] == found.lows[commonest]).all(axis=1)
    returns = any(found.counts(chains[i])[commonest] < chains.shape[1] for i in np.flatnonzero(home))
    rare = verdict.too_few(excursions, verdict.ENOUGH_EXCURSIONS, "excursions", verdict.TOO_RARE)
    return rare if returns or monitor or away >= 0.01 else STUCK


def _common_path(chains: np.ndarray, found: Tally, ess: float, walkers: int) -> Series | None:
    """The mean standard score of each ensemble's walkers, if that shows beyond chance that they move together."""
    if walkers < 2 or len(chains) % walkers:
        return None
    means = (chains.reshape(-1, walkers, chains.shape[1]).mean(axis=1) - found.mean) / found.sd
    pieces = np.array(halves(means))
    path = Series(pieces, 1, float(pieces.var()))
    # An MCSE is itself uncertain by about 1.7/√ESS of its value.
    return path if sqrt(ess * path.variance / (own := path.ess())) > 1 + 2.5 * 1.7 / sqrt(own) else None


def against_exact(found: Measured, exact: Exact | float | None) -> Measured:
    """Add the exact mean and the gap. An error bar that the exact mean or sd belies is not shown."""
    if exact is None:
        return found
    exact = exact if isinstance(exact, Exact) else Exact(exact)
    summary = found.summary.but(exact=float(exact.mean) if isfinite(exact.mean) else None)
    found = found._replace(summary=summary)
    if exact.sd == inf and (not found.doubt or found.doubt.status in (verdict.TOO_SHORT, verdict.HEAVY_TAILS)):
        return found.doubted(NO_VARIANCE)
    if found.doubt or summary.exact is None or summary.mean is None or not (summary.mcse and summary.tau):
        return found
    gap = (summary.mean - summary.exact) / summary.mcse
    found = found._replace(summary=summary.but(gap=gap))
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
        return summary.but(status=OK, tau=summary.tau and summary.tau * thin, ess_per_second=speed)
    status, reason, longer, source = found.doubt
    # A fifth of the further steps may go to the burn-in.
    more = verdict.round_up(1.25 * (longer - 1) * max(found.rows, 1) * thin) if longer else None
    gap = summary.gap if status == verdict.DISAGREES else None
    summary = summary.but(status=status, reason=reason, source=source, more_steps=more)
    # Quantiles are as good under heavy tails as under any.
    ends = {} if status == verdict.HEAVY_TAILS and not source else {"lower_mcse": None, "upper_mcse": None}
    return summary.but(mcse=None, tau=None, gap=gap, **ends)
