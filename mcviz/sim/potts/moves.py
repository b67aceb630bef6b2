"""The first chain's latest step, found again: one visit of the heat bath, or a cluster move."""

from typing import NamedTuple

import numpy as np

from mcviz.core.transition import Transition
from mcviz.sim.lattice import visits
from mcviz.sim.lattice.simd import LANES
from mcviz.sim.lattice.streams import single_draws
from mcviz.sim.lattice.visits import Site
from mcviz.sim.potts import heat_bath
from mcviz.sim.potts.settings import Params


class Visit(NamedTuple):
    site: Site
    neighbours: list[int]  # Their colours as the visit found them, on each of `visits.SIDES`.
    chances: np.ndarray  # Of each colour.
    u: float  # The colours share the numbers from 0 to 1 in their order, but with the site's old colour last.


def wolff_seed(made: Transition[Params]) -> Site:
    down, across = single_draws(made.before[0].streams, 2)
    return int(down * made.params.size), int(across * made.params.size)


def latest_visit(made: Transition[Params], site: Site | None = None) -> Visit:
    p, (before, streams), after = made.params, made.before[0], made.after[0].colours
    site = site or visits.telling_site(before, made.step)
    turn = heat_bath.turn(p.size, site)
    beside = filter(None, visits.around(site, before.shape))
    north, east, south, west = seen = [int((after if heat_bath.turn(p.size, n) < turn else before)[n]) for n in beside]
    visits.coming_words(streams.copy(), turn // (2 * LANES), words := np.empty((1, LANES), np.uint64))
    # The kernel's pieces, one for each colour and then for each neighbour, are sorted by colour. So u stays uniform.
    order, w = [west, east, north, south], np.exp(1 / p.temperature)
    owners = np.r_[: p.q, order]
    pieces = np.r_[np.ones(p.q), [w ** order[:k].count(colour) * (w - 1) for k, colour in enumerate(order)]]
    pieces /= pieces.sum()
    drawn = int(words.view(np.uint32)[0, turn % (2 * LANES)]) / 2**32
    hit = min(int(np.searchsorted(pieces.cumsum(), drawn, "right")), len(pieces) - 1)
    ranks = np.where(owners == before[site], p.q, owners) * len(owners) + np.arange(len(owners))
    u = pieces[ranks < ranks[hit]].sum() + drawn - pieces[:hit].sum()
    return Visit(site, seen, np.bincount(owners, pieces), float(u))
