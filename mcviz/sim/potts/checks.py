"""What a Potts run is checked against, and what is offered when it mixes too slowly.

A metastable phase looks like equilibrium from within, and can outlast any witness. But the exact T_c and latent heat
say how much of its time the lattice owes to each phase, so a run that has missed one is known to be trapped.
"""

import math

import scipy

from mcviz.core.draws import Phases, Remedy
from mcviz.core.model import Witnesses
from mcviz.sim.ising import checks
from mcviz.sim.potts.exact import MOST_CONTINUOUS, Coexistence, coexistence, critical
from mcviz.sim.potts.settings import Params

_FAR, _NEAR = 10, 1.5  # Of |T/T_c − 1| L: beyond the first a lattice has no slow excursions; within the second, many.
_DISTINCT = 1.4  # Correlation lengths across, from which a lattice has two phases with a barrier between them.
_MOST_SWEEPS = 1 << 18


def _distance(p: Params) -> float:
    return (p.temperature / critical(p.q) - 1) * p.size


def _two_phases(p: Params) -> Coexistence | None:
    phases = coexistence(p.q)
    return phases if phases and p.size > _DISTINCT * phases.length else None


def energy_phases(p: Params) -> Phases | None:
    """The q ordered phases together have the odds q exp(L² × latent heat × (1/T − 1/T_c)) (Borgs and Kotecký, 1990)."""
    if not (phases := _two_phases(p)):
        return None
    jump = phases.latent_heat
    ordered = float(scipy.special.expit(math.log(p.q) + p.size**2 * jump * (1 / p.temperature - 1 / critical(p.q))))
    # A variance feels the other phase more than a mean does, by the distance to it in standard deviations.
    return Phases(phases.ordered + jump / 8, phases.disordered - jump / 8, ordered, jump * p.size / 3)


def witnesses(p: Params, steps: int) -> Witnesses | None:
    """They start in the stable phase, and near T_c also in the other, unless `energy_phases` speaks for that."""
    distance, start = _distance(p), "ordered" if _distance(p) < 0 else "random"
    if abs(distance) > _FAR:
        quick = Params({**p, "start": start, "algorithm": "heat-bath"})
        frozen = distance < 0 and p.algorithm == "heat-bath"  # It may be, into grains.
        return Witnesses(quick, 1, checks.short_check(steps)) if frozen else None
    if p.q > MOST_CONTINUOUS:  # Clusters cross a barrier no sooner than the heat bath, which costs a quarter as much.
        sweeps = min(4 * checks.cluster_sweeps(p.size, steps // 4, False), _MOST_SWEEPS)
        cheap = Params({**p, "start": start, "algorithm": "heat-bath"})
        if _two_phases(p) or abs(distance) > _NEAR:
            return Witnesses(cheap, 1, sweeps)
        # They alone must find the rare excursions. Even from the run's own start they are not cut short.
        return Witnesses(cheap, 2, 2 * sweeps, 2 * sweeps)
    sweeps = checks.cluster_sweeps(p.size, steps, p.algorithm != "heat-bath")
    algorithm = "wolff" if distance < _NEAR / 2 else "swendsen-wang"  # One cluster may span much of the lattice.
    return Witnesses(Params({**p, "start": start, "algorithm": algorithm}), 1, sweeps) if sweeps else None


def remedies(p: Params) -> list[Remedy]:
    distance, offered = _distance(p), []
    if _two_phases(p) and abs(distance) < _NEAR and p.size > 24:
        offered.append(Remedy("Use a lattice small enough to change phase", {"size": 16}))
    if p.algorithm != "heat-bath" and (_two_phases(p) or (p.algorithm == "wolff" and distance > _NEAR)):
        offered.append(Remedy("Use the heat bath", {"algorithm": "heat-bath"}))
    if p.algorithm == "heat-bath" and distance < _FAR and (distance < -_NEAR or not _two_phases(p)):
        offered.append(Remedy("Use a cluster algorithm", {"algorithm": "swendsen-wang"}))
    return offered
