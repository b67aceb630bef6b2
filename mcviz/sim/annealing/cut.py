"""The exact minimum by a minimum cut, for any fields and couplings that can all be satisfied at once.

With no negative coupling, a site with h > 0 is a source of h, one with h < 0 is a sink, and each bond carries
up to J either way. Once no more can flow, the sites that can still reach a sink are those that point down
(Greig, Porteous and Seheult, 1989). The flow is found by push-relabel in 64-bit integers, so nothing is rounded.
"""

import numpy as np

from mcviz.core.jit import kernel
from mcviz.sim.annealing.instance import Instance


def _around(east: np.ndarray, west: np.ndarray, south: np.ndarray, north: np.ndarray) -> np.ndarray:
    """A row for each site. The direction opposite to d is d ^ 1."""
    return np.stack([east, west, south, north], axis=-1).reshape(-1, 4)


@kernel
def _satisfy(neighbours: np.ndarray, couplings: np.ndarray, spins: np.ndarray, stack: np.ndarray) -> bool:
    """Replace the zeros in `spins` by signs with Jₛₜxₛxₜ ≥ 0 on every bond, by depth-first search. False if none exist.

    They exist when no cycle has an odd number of negative couplings (Harary, 1953). `neighbours` and `couplings` are
    (sites, 4), and `spins` and `stack` are (sites,).
    """
    for root in range(len(spins)):
        top = 0
        if spins[root] == 0:
            spins[root], stack[0], top = 1, root, 1
        while top:
            top -= 1
            site = stack[top]
            for d in range(4):
                other, wanted = neighbours[site, d], np.sign(couplings[site, d]) * spins[site]
                if wanted * spins[other] < 0:
                    return False
                if wanted and not spins[other]:
                    spins[other], stack[top] = wanted, other
                    top += 1
    return True


@kernel
def _push(neighbours: np.ndarray, room: np.ndarray, excess: np.ndarray, height: np.ndarray, queue: np.ndarray) -> bool:
    """One round of first-in, first-out push-relabel (Goldberg and Tarjan, 1988). Returns whether anything could flow.

    Each height is set to the distance from a sink, or to the number of sites if there is no way. Then sites push
    their excess downhill, and rise when they cannot. `neighbours` and `room`, what each bond can still carry, are
    (sites, 4). `excess`, which is negative at a sink, `height` and the ring `queue` are (sites,).
    """
    sites, tail = len(excess), 0
    for site in range(sites):
        height[site] = sites
        if excess[site] < 0:
            height[site], queue[tail] = 0, site
            tail += 1
    head = 0
    while head < tail:
        site = queue[head]
        head += 1
        for d in range(4):
            other = neighbours[site, d]
            if height[other] == sites and room[other, d ^ 1] > 0:
                height[other], queue[tail] = height[site] + 1, other
                tail += 1
    head = tail = 0
    for site in range(sites):
        if excess[site] > 0 and height[site] < sites:
            queue[tail] = site
            tail += 1
    while head < min(tail, 2 * sites):  # Heights drift from the true distances, so a round is kept short.
        site = queue[head % sites]
        head += 1
        lowest = sites
        for d in range(4):
            other = neighbours[site, d]
            if room[site, d] > 0 and excess[site] > 0 and height[other] < height[site]:
                flow = min(room[site, d], excess[site])
                room[site, d] -= flow
                room[other, d ^ 1] += flow
                excess[site] -= flow
                if excess[other] <= 0 < excess[other] + flow:
                    queue[tail % sites] = other
                    tail += 1
                excess[other] += flow
            if room[site, d] > 0:
                lowest = min(lowest, height[other])
        if excess[site] > 0:
            height[site] = min(lowest + 1, sites)
            if height[site] < sites:
                queue[tail % sites] = site
                tail += 1
    return tail > 0


def minimum_cut(instance: Instance) -> np.ndarray | None:
    """A configuration of least energy, or None if the couplings are frustrated."""
    right, down, field = instance.weights.astype(np.int64)
    site = np.arange(instance.sites, dtype=np.int32).reshape(instance.shape)
    neighbours = _around(np.roll(site, -1, 1), np.roll(site, 1, 1), np.roll(site, -1, 0), np.roll(site, 1, 0))
    couplings = _around(right, np.roll(right, 1, 1), down, np.roll(down, 1, 0))
    height, queue = np.empty((2, instance.sites), np.int32)
    # Counting each spin relative to `signs` makes every coupling positive.
    signs = np.full(instance.sites, couplings.min() >= 0, np.int8)
    if not signs[0] and not _satisfy(neighbours, couplings, signs, queue):
        return None
    excess, room = field.ravel() * signs, np.abs(couplings, out=couplings)
    while _push(neighbours, room, excess, height, queue):
        pass
    return np.where(height < instance.sites, -signs, signs).reshape(instance.shape)
