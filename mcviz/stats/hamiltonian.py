"""Stan's checks of a Hamiltonian sampler, from its flags: the energy and the depth of its trees."""

import numpy as np

from mcviz.core.draws import ENERGY, TREE_DEPTH, Draws
from mcviz.core.spec import Finding
from mcviz.core.trace import DRAWABLE
from mcviz.stats.tally import sample_rows

MAX_DEPTH = "max_treedepth__"
LOW_BFMI = 0.3  # As in CmdStan and ArviZ.
_USUAL_DEPTH = 10
_FEWEST, _LATEST = 100, 1 << 17  # Rows of a chain from which E-BFMI is worked out.
_GLANCE = 256  # Rows.


def varies(draws: Draws, flag: str) -> bool:
    """Whether the sampler reports this flag, from a look at the first rows and at a few of the rest."""
    if flag not in draws.trace:
        return False
    column = draws.trace[flag]
    seen = np.c_[column[:, :_GLANCE], column[:, sample_rows(draws.trace.rows, _GLANCE)]]
    return bool(seen.size and np.fmin.reduce(seen, axis=None) < np.fmax.reduce(seen, axis=None))


def energies(draws: Draws, burn_in: int | None) -> np.ndarray:
    """The latest ones of the chains that have any, shaped (chains, rows)."""
    kept = draws.kept(ENERGY, burn_in)[:, -_LATEST:] if ENERGY in draws.trace else np.empty((0, 0))
    return kept[(abs(kept) < DRAWABLE).all(axis=1) & (kept != kept[:, :1]).any(axis=1)]


@np.errstate(all="ignore")
def bfmi(energy: np.ndarray) -> np.ndarray:
    """Each chain's mean squared change of energy, over the energy's variance (Betancourt 2016)."""
    return np.square(np.diff(energy)).mean(axis=1) / energy.var(axis=1, ddof=1)


def depth_limits(draws: Draws) -> np.ndarray:
    """One for each chain."""
    trace = draws.trace
    stated = trace[MAX_DEPTH][:, -1] if MAX_DEPTH in trace and trace.rows else np.full(trace.chains, np.nan)
    return np.where(stated > 0, stated, _USUAL_DEPTH)


def saturated(draws: Draws, burn_in: int | None) -> int:
    """How many trajectories were cut short by the limit."""
    if TREE_DEPTH not in draws.trace:
        return 0
    return int((draws.trace[TREE_DEPTH][:, draws.first_row(burn_in) :] >= depth_limits(draws)[:, None]).sum())


def warnings(draws: Draws, burn_in: int | None) -> dict[str, Finding]:
    found, energy = {}, energies(draws, burn_in)
    if energy.shape[1] >= _FEWEST and (low := (own := bfmi(energy))[own < LOW_BFMI]).size:
        where = f" in {low.size} of {len(own)} chains" * (len(own) > 1)
        note = f"under {LOW_BFMI}{where}: the tails are explored slowly"
        found["e_bfmi"] = Finding("Lowest E-BFMI", float(low.min()), note=note, figures=2)
    if count := saturated(draws, burn_in):
        total = (draws.trace.rows - draws.first_row(burn_in)) * draws.trace.chains
        note = f"of {total:,}: slow, but not wrong"
        found["at_max_treedepth"] = Finding("Trees at the greatest depth", count, note=note, figures=12)
    return found
