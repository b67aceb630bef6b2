"""When an estimate can be trusted, in plain words."""

import scipy

from mcviz.stats.mixing import Series

OK = "ok"
TOO_SHORT = "too short"
STUCK = "stuck"
TRAPPED = "trapped"
NOT_CONVERGED = "not converged"
DISAGREES = "disagrees with the exact value"
HEAVY_TAILS = "heavy tails"
NOT_FINITE = "not finite"

FEWEST_DRAWS = 20  # In each chain, for anything to be said about its error.
# Short of any of these, an error bar would mislead. An excursion is an independent draw off the commonest value.
ROUGH_ESS, ROUGH_EXCURSIONS, WILD_RHAT = 20, 5, 1.1
# Short of any of these, it is only a rough guide. The ESS is for each chain.
ENOUGH_ESS, ENOUGH_EXCURSIONS, CALM_RHAT = 50, 10, 1.05

_CHANCE = 1e-4  # Of calling a healthy run "not converged" at any one look.
_SIGMAS = 4.5  # A live run is looked at thousands of times, so 2 or 3 would often cry wolf.


def convergence(worst: Series, rhat: float, ess: float, excursions: float) -> str:
    """The verdict on mixing. `worst` is the series with the greater R̂."""
    pieces = len(worst.means)
    if rhat > 1.3 and worst.size >= 100 * pieces:  # Far beyond chance, with 100 draws in each half-chain.
        return NOT_CONVERGED
    if rhat > 1.01:  # Vehtari and others' threshold.
        # Short healthy chains also have R̂ above 1.01: (R̂² − 1) × a half-chain's ESS is then about F-distributed.
        within = worst.ess_within() if rhat < float("inf") else 1.0
        if (rhat**2 - 1) * within > scipy.special.fdtri(pieces - 1, max(1, pieces * within / 4), 1 - _CHANCE):
            return NOT_CONVERGED
    enough = ess >= ENOUGH_ESS * pieces / 2 and excursions >= ENOUGH_EXCURSIONS and rhat <= CALM_RHAT
    return OK if enough else TOO_SHORT


def disagrees(gap: float, ess: float) -> bool:
    """Whether a gap, in MCSEs, is beyond chance. The allowance grows when the MCSE itself is uncertain."""
    return abs(gap) > _SIGMAS * (1 + 25 / ess)
