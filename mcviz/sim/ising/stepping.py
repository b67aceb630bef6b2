"""Which kernel takes the steps, for each algorithm and sign of the coupling."""

import numpy as np

from mcviz.core.jit import kernel
from mcviz.sim import lattice
from mcviz.sim.ising.settings import Params
from mcviz.sim.lattice import clusters, exchange, recolouring
from mcviz.sim.lattice.rules import bond_count, record, record_staggered

Field = float | np.ndarray


def method(p: Params) -> lattice.Method:
    return lattice.Method(p.algorithm, p.boundary == "periodic", p.order, p.proposal_up, p.coupling)


def swap(spins: np.ndarray, streams: np.ndarray, p: Params, field: Field, out: np.ndarray) -> exchange.Exchange | None:
    return exchange.advance(
        spins, streams, p.boundary == "periodic", p.partner == "any", p.coupling, p.temperature, field, out
    )


@kernel
def _record(tallies: np.ndarray, sites: int, bonds: int, fields: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` from the antiferromagnet's `tallies` (5, steps), in the order of `recolouring.Tallies`."""
    for step in range(len(out)):
        unlike, changed, _, ups, in_pattern = tallies[:, step]
        record(out, step, sites, bonds - 2 * unlike, ups, changed, fields[step])
        record_staggered(out, step, sites, in_pattern - sites // 2)


def contrary_clusters(spins: np.ndarray, streams: np.ndarray, p: Params, fields: np.ndarray, out: np.ndarray) -> None:
    periodic, rule = p.boundary == "periodic", recolouring.Rule(2, True, p.algorithm == "swendsen-wang")
    tallies = recolouring.advance(spins, streams, rule, periodic, 2 / p.temperature, len(out), fields / p.temperature)
    _record(np.array(tallies), spins.size, bond_count(p.size, p.size, periodic), fields, out)


def move(spins: np.ndarray, flipped: np.ndarray, streams: np.ndarray, p: Params, field: Field, out: np.ndarray) -> None:
    """One step for each row of `out`. After a cluster step, `flipped` has the sites that the last one changed."""
    if p.algorithm == "kawasaki":
        swap(spins, streams, p, field, out)
    elif p.algorithm not in clusters.ALGORITHMS:
        lattice.advance(spins, streams, method(p), p.temperature, field, out)
    elif p.coupling > 0:
        clusters.advance(spins, flipped, streams, p.algorithm, p.boundary == "periodic", p.temperature, field, out)
    else:
        fields = np.full(len(out), field, float)
        if len(out) > 1:
            contrary_clusters(spins, streams, p, fields[:-1], out[:-1])
        flipped[...] = spins
        contrary_clusters(spins, streams, p, fields[-1:], out[-1:])
        flipped ^= spins
