"""When an error bar can be believed: the statuses, and the rules that need only a quantity's own draws."""

import math
from typing import NamedTuple

import scipy

from mcviz.stats.mixing import Series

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


def too_few(have: float, need: float, what: str, status: str = TOO_SHORT) -> Doubt:
    count = f"{float(f'{have:.2g}') if have < 0.9 * need else have // 1:,.0f}"
    reason = f"It has about {count} {what}, and an error bar needs {need:,.0f}."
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


def on_mixing(worst: Series, rhat: float, ess: float, peers: int) -> Doubt | None:
    """`worst` is the series with the greater R̂. Of many `peers`, some will look bad by chance."""
    chains = len(worst.means) // 2
    needed = max(ENOUGH_ESS, ENOUGH_EACH * chains)
    if _unconverged(worst, rhat, peers):
        who = "The two halves of the chain" if chains == 1 else "The chains, or their halves,"
        return Doubt(NOT_CONVERGED, f"{who} disagree.", max(4, _MARGIN * needed / ess))
    if ess < needed:
        return too_few(ess, needed, "effective draws")
    return Doubt(TOO_SHORT, f"R̂ is still above {CALM_RHAT}.", 2) if rhat > CALM_RHAT else None


def on_drift(plain: Series, ess: float, peers: int) -> Doubt | None:
    """Fast noise can hide a slow wander from R̂, but not from the means of long stretches.

    They are compared one by one, early against late, and chain against chain.
    """
    stretches = plain.stretches()
    means = stretches.means.mean(axis=1).reshape(2, len(plain.means) // 2, -1)
    # Chains that differ are the gravest sign, and with only a few of them the hardest to be sure of.
    groups = [(means, 1.0), (means.mean(axis=(1, 2)), 1.0), (means.mean(axis=(0, 2)), 0.01)]

    def chance(ess: float) -> float:
        excess = [(group.size - 1, group.var() * ess / plain.variance, weight) for group, weight in groups]
        return min(weight * scipy.special.chdtrc(freedom, chi2) for freedom, chi2, weight in excess if freedom)

    # A drift lowers the ESS, and so would excuse itself. That within the stretches is slower to find.
    if chance(ess) < 0.05 and chance(min(stretches.ess_within() * means.size, 8 * ess)) < _CHANCE / peers:
        return Doubt(TOO_SHORT, "It drifts by more than its error would explain.", 4)
    return None


def disagrees(gap: float, ess: float) -> bool:
    """Whether a gap, in MCSEs, is beyond chance. The allowance grows when the MCSE itself is uncertain."""
    return abs(gap) > _SIGMAS * (1 + 25 / ess)
