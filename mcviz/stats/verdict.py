"""When an error bar can be believed: the statuses, and the rules that need only a quantity's own draws."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from mcviz.core.jit import kernel
from mcviz.stats.mixing import Series
from mcviz.stats.passes import sum_of

OK = "ok"
TOO_SHORT = "too short"
TOO_RARE = "too rare"
HEAVY_TAILS = "heavy tails"
STUCK = "stuck"
NOT_FINITE = "not finite"
NOT_CONVERGED = "not converged"
TRAPPED = "trapped"
INCOMPLETE = "incomplete"
DIVERGED = "diverged"
DISAGREES = "disagrees with the exact value"
IN_DOUBT = "in doubt"
WRONG = (DIVERGED, TRAPPED, DISAGREES, INCOMPLETE, NOT_CONVERGED, IN_DOUBT)  # Of the draws as a whole; worst first.

FEWEST_DRAWS = 20  # In each chain, for anything to be said about its error.
ENOUGH_ESS, ENOUGH_EACH = 150, 50  # In all, and for each chain.
ENOUGH_EXCURSIONS = 10  # Independent draws off the commonest value.
CALM_RHAT = 1.05
FAR = 4.0  # Errors from a known value, beyond which an error bar is not shown.

_CHANCE = 1e-4  # Of finding a drift in a healthy run, or calling it "not converged", at any one look.
_SIGMAS = 4.5  # A live run is looked at thousands of times, so 2 or 3 would often cry wolf.
_MARGIN = 1.5  # An ESS is itself noisy, so the advice aims past the least that would do.


class Doubt(NamedTuple):
    """Why there is no error bar. `longer` is how many times as long a run should cure that, where one would."""

    status: str
    reason: str
    longer: float | None = None
    source: str | None = None  # The quantity that it comes from, if another.


def round_up(value: float) -> int:
    """To one significant figure."""
    decade = 10 ** math.floor(math.log10(max(value, 1)))
    return math.ceil(value / decade) * decade


def _about(have: float, need: float) -> str:
    return f"{float(f'{have:.2g}') if have < 0.9 * need else have // 1:,.0f}"


def too_few(have: float, need: float, what: str, status: str = TOO_SHORT) -> Doubt:
    reason = f"It has about {_about(have, need)} {what}, and an error bar needs {need:,.0f}."
    return Doubt(status, reason, _MARGIN * need / max(have, 1))


def _unconverged(worst: Series, rhat: float, peers: int) -> bool:
    pieces = len(worst.means)
    if rhat > 1.3 and worst.size >= 100 * pieces:  # Far beyond chance, with 100 draws in each half-chain.
        return True
    if rhat <= 1.01:  # Vehtari and others' threshold.
        return False
    # Short healthy chains also have R̂ above 1.01: (R̂² − 1) × a half-chain's ESS is then about F-distributed.
    within = min(worst.ess_within(), worst.coarser().ess_within()) if rhat < math.inf else 1.0
    chance = _CHANCE / max(1, peers / 10)
    return bool((rhat**2 - 1) * within > scipy.special.fdtri(pieces - 1, max(1, pieces * within / 4), 1 - chance))


def needed_ess(chains: int) -> int:
    return max(ENOUGH_ESS, ENOUGH_EACH * chains)


def on_mixing(worst: Series, rhat: float, mean: float, bulk: float, tail: float, peers: int) -> Doubt | None:
    """From three kinds of ESS. `worst` is the series with the greater R̂. Of many `peers`, some look bad by chance."""
    chains = len(worst.means) // 2
    ess = min(mean, bulk, 2 * tail)  # The tails set the variance, but need not be known as well as the centre.
    needed = needed_ess(chains)
    if _unconverged(worst, rhat, peers):
        who = "The two halves of the chain" if chains == 1 else "The chains, or their halves,"
        return Doubt(NOT_CONVERGED, f"{who} disagree.", max(4, _MARGIN * needed / ess))
    if ess < needed:
        if ess == bulk or _about(ess, needed) == _about(bulk, needed):
            return too_few(ess, needed, "effective draws")
        share, kind = (1, "mean") if ess == mean else (2, "tails")
        return too_few(ess / share, needed / share, f"effective draws for its {kind} (the table's are for its bulk)")
    return Doubt(TOO_SHORT, f"R̂ is still above {CALM_RHAT}.", 2) if rhat > CALM_RHAT else None


@kernel
def _contrasts(stretches: np.ndarray, chains: int) -> tuple:
    """Of the means of `stretches` (early and then late, by chain; draws): the variance of all, halves and chains."""
    means = np.array([sum_of(stretch) / len(stretch) for stretch in stretches])
    halves, own = np.zeros(2), np.zeros(chains)
    for i in range(len(means)):
        halves[2 * i // len(means)] += means[i] * 2 / len(means)
        own[2 * chains * i // len(means) % chains] += means[i] * chains / len(means)
    return means.var(), halves.var(), own.var()


def on_drift(plain: Series, ess: float, peers: int) -> Doubt | None:
    """Fast noise can hide a slow wander from R̂, but not from the means of long stretches.

    They are compared one by one, early against late, and chain against chain.
    """
    stretches = plain.stretches()
    count, chains = len(stretches.means), len(plain.means) // 2
    apart, early_late, by_chain = _contrasts(stretches.means, chains)
    # Chains that differ are the gravest sign, and with only a few of them the hardest to be sure of.
    groups = [(count - 1, apart, 1.0), (1, early_late, 1.0), (chains - 1, by_chain, 0.01)]

    def chance(ess: float) -> float:
        tail, scale = scipy.special.chdtrc, ess / plain.variance
        return min(weight * tail(freedom, variance * scale) for freedom, variance, weight in groups if freedom)

    # A drift lowers the ESS, and so would excuse itself. That within the stretches is slower to find.
    if chance(ess) < 0.05 and chance(min(stretches.ess_within() * count, 8 * ess)) < _CHANCE / peers:
        return Doubt(TOO_SHORT, "It drifts by more than its error would explain.", 4)
    return None


def disagrees(gap: float, ess: float) -> bool:
    """Whether a gap, in MCSEs, is beyond chance. The allowance grows when the MCSE itself is uncertain."""
    return abs(gap) > _SIGMAS * (1 + 25 / ess)
