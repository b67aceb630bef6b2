"""When an estimate can be trusted, in plain words."""

from mcviz.stats.mixing import Series

OK = "ok"
TOO_SHORT = "too short"
STUCK = "stuck"
NOT_CONVERGED = "not converged"
DISAGREES = "disagrees with the exact value"
NOT_FINITE = "not finite"

FEWEST_DRAWS = 20  # In each chain, for anything to be said about its error.
FEWEST_EXCURSIONS = 10  # Independent departures from the commonest value.
ROUGH_ESS = 20  # Below this, or above WILD_RHAT, an error bar would mislead.
WILD_RHAT = 1.1
ENOUGH_ESS = 50  # For each chain.

_CHANCE = 1e-4  # Of calling a healthy run "not converged" at any one look.
_SIGMAS = 4.5  # A live run is looked at thousands of times, so 2 or 3 would often cry wolf.


def convergence(worst: Series, rhat: float, ess: float) -> str:
    """The verdict on mixing. `worst` is the series with the greater R̂."""
    from scipy.special import fdtri

    pieces = len(worst.means)
    if rhat > 1.3 and worst.size >= 100 * pieces:
        return NOT_CONVERGED
    if rhat > 1.01:
        # Short healthy chains also have R̂ above 1.01: (R̂² − 1) × a half-chain's ESS is then about F-distributed.
        within = worst.ess_within() if rhat < float("inf") else 1.0
        if (rhat**2 - 1) * within > fdtri(pieces - 1, max(1, pieces * within / 4), 1 - _CHANCE):
            return NOT_CONVERGED
    return TOO_SHORT if ess < ENOUGH_ESS * pieces / 2 or rhat > 1.05 else OK


def disagrees(gap: float, ess: float) -> bool:
    """Whether a gap, in MCSEs, is beyond chance. The allowance grows when the MCSE itself is uncertain."""
    return abs(gap) > _SIGMAS * (1 + 25 / ess)
