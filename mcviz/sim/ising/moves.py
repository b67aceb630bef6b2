"""The first chain's latest step, found again: one visit of a sweep, or a cluster move."""

import math
from typing import NamedTuple

import numpy as np

from mcviz.core.transition import Transition
from mcviz.sim import lattice
from mcviz.sim.ising import Params, applied_field
from mcviz.sim.lattice import clusters, visits
from mcviz.sim.lattice.streams import single_draws
from mcviz.sim.lattice.visits import Site, Visit


class ClusterMove(NamedTuple):
    bond: float  # The chance that two like neighbours are joined.
    field: float
    flipped: int  # How many spins changed.
    seed: Site | None = None  # The rest is for Wolff alone.
    spin: int = 0
    u: float = 0.0  # A cluster of n spins is accepted if u ≤ exp(−2hsn/T).


def latest_move(made: Transition[Params], site: Site | None = None) -> Visit | ClusterMove:
    p, before, after = made.params, made.before[0], made.after[0]
    field = float(applied_field(p, np.array(made.step))) if p.ramp else p.field
    if p.algorithm not in clusters.ALGORITHMS:
        method = lattice.Method(p.algorithm, p.boundary == "periodic", p.order, p.proposal_up)
        site = site or visits.telling_site(before.spins, made.step)
        return visits.visit(before.spins, after.spins, before.streams, method, p.temperature, field, site)
    move = ClusterMove(-math.expm1(-2 / p.temperature), field, int(np.count_nonzero(after.flipped)))
    if p.algorithm != "wolff":
        return move
    down, across, draw = single_draws(before.streams, 3)
    seed = int(down * p.size), int(across * p.size)
    return move._replace(seed=seed, spin=2 * int(before.spins[seed]) - 1, u=1 - draw)
