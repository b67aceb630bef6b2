"""Wolff and Swendsen-Wang where a cluster is not one of like spins ±1: the Potts model, and the antiferromagnet.

A colour is kept as its binary digits, each in a plane of tiles, so changing a cluster is an exclusive or.
"""

import math
from typing import NamedTuple

import numpy as np

from mcviz.core.jit import inline, kernel
from mcviz.sim.lattice import growth, tiles
from mcviz.sim.lattice.growth import DOWN, JOINED, NONE, NORTH, ONE, REAL, RIGHT, WEST, Tile, Tiling
from mcviz.sim.lattice.rules import Batch, thresholds
from mcviz.sim.lattice.simd import LANES, count
from mcviz.sim.lattice.streams import uniform
from mcviz.sim.sfc import Word

_ODD = Word(0x55AA55AA55AA55AA)  # The sites of a tile whose row and column add up to an odd number.
_TALLIES = 5


class Rule(NamedTuple):
    colours: int
    contrary: bool  # Whether unlike neighbours are the ones that are joined. There are then two colours.
    sweeping: bool  # Whether a step takes every cluster, as Swendsen and Wang's does, or one.


class Tallies(NamedTuple):
    """Counts after each step. The last two are kept only under a `contrary` rule."""

    satisfied: np.ndarray  # Bonds that could join a cluster.
    changed: np.ndarray
    commonest: np.ndarray  # Sites of the commonest colour.
    ups: np.ndarray
    in_pattern: np.ndarray  # Sites that are up where row + column is even, or down where it is odd.


@inline
def _satisfied(planes: np.ndarray, where: np.ndarray, masks: np.ndarray, t: Tile, contrary: bool) -> tuple[Word, Word]:
    """A tile's bonds, to the right and downwards, that could join a cluster."""
    right = down = ~NONE
    for digit in range(len(planes)):
        across, below = growth.like_bonds(planes[digit], where, masks, t)
        right, down = right & across, down & below
    return (right ^ masks[t, RIGHT], down ^ masks[t, DOWN]) if contrary else (right, down)


@inline
def _next_colour(streams: np.ndarray, rule: Rule, old: int, cost: float) -> int:
    """For a cluster whose first site has the colour `old`, and whose flip would add `cost` × T to the energy."""
    u = uniform(streams)
    if rule.contrary:
        odds = math.exp(min(cost, 700.0)) if cost else 1.0
        return old ^ int(u * (odds + rule.sweeping) < 1)
    if rule.sweeping:
        return int(u * rule.colours)
    other = int(u * (rule.colours - 1))
    return other + (other >= old)


@kernel
def _clusters(
    planes: np.ndarray, counts: np.ndarray, tiling: Tiling, work: np.ndarray, queue: np.ndarray, rule: Rule,
    batch: Batch,
) -> None:  # fmt: skip
    """Open each satisfied bond with the table's probability, and recolour clusters (Edwards and Sokal, 1988).

    Wolff's one cluster takes another colour, and each of Swendsen and Wang's takes any. The antiferromagnet's flips,
    by the Metropolis or the heat-bath probability for its net spin in the field. `planes` is (digits, tiles), `counts`
    has the sites of each colour, the batch's fields are h/T, and its rows are Tallies.
    """
    where, masks, rows, columns, _ = tiling
    streams, tables, fields, out = batch
    number, contrary = Word(planes.shape[1]), rule.contrary
    satisfied = in_pattern = 0
    for t in range(number):
        right, down = _satisfied(planes, where, masks, t, contrary)
        satisfied += count(right) + count(down)
        in_pattern += count((planes[0, t] ^ _ODD) & masks[t, REAL])
    drawn, cluster = np.zeros(number, np.bool_), np.zeros(number, np.uint64)
    near = np.empty(number, np.uint32)  # The tiles whose bonds are drawn, which include all that can change.
    held = np.empty(number + ONE, np.uint32)  # Those that the cluster lies in.
    pool = np.empty(2 * LANES, np.uint64)  # Bonds drawn ahead, two words to a tile.
    for step in range(len(out)):
        pull = 2 * fields[min(step, len(fields) - 1)]
        first, last, seeds = NONE, number, ~NONE
        if not rule.sweeping:
            row, column = int(uniform(streams) * rows), int(uniform(streams) * columns)
            first = Word((row >> 3) * ((columns + 7) >> 3) + (column >> 3))
            last, seeds = first + ONE, ONE << Word(8 * (row & 7) + (column & 7))
        reached = spare = changed = 0
        for home in range(first, last):
            taken = ~(seeds & masks[home, REAL])
            while taken | work[home, JOINED] != ~NONE:
                taken |= work[home, JOINED]
                seed = ~taken & (taken + ONE)
                head, tail = NONE, growth.offer(work, queue, NONE, home, seed)
                size = ups = 0
                spread = NONE
                while head != tail:
                    t = queue[head & Word(len(queue) - 1)]
                    head += ONE
                    if not drawn[t] & drawn[where[t, WEST]] & drawn[where[t, NORTH]]:
                        for other in (t, where[t, WEST], where[t, NORTH]):
                            if not drawn[other]:
                                if not spare:
                                    spare = len(pool)
                                    growth.draw_bonds(streams, tables[0, 0], pool, spare)
                                spare -= 2
                                right, down = _satisfied(planes, where, masks, other, contrary)
                                satisfied -= count(right) + count(down)  # They are counted again afterwards.
                                work[other, RIGHT] = right & pool[Word(spare)]
                                work[other, DOWN] = down & pool[Word(spare + 1)]
                                drawn[other], near[Word(reached)] = True, other
                                reached += 1
                    new, tail = growth.extend(where, work, queue, tail, t)
                    size, ups = size + count(new), ups + count(new & planes[0, t])
                    held[spread] = t
                    spread += Word(cluster[t] == 0)
                    cluster[t] |= new
                old = 0
                for digit in range(len(planes)):
                    old |= int(planes[digit, home] & seed != 0) << digit
                colour = _next_colour(streams, rule, old, pull * (2 * ups - size))
                moved = 2 * ups - size if contrary else size
                counts[1 if contrary else old] -= moved * (colour != old)
                counts[0 if contrary else colour] += moved * (colour != old)
                changed += size * (colour != old)
                for k in range(spread):
                    t = held[k]
                    if contrary:
                        in_pattern += (count(cluster[t]) - 2 * count(cluster[t] & (planes[0, t] ^ _ODD))) * (
                            colour ^ old
                        )
                    for digit in range(len(planes)):
                        planes[digit, t] ^= cluster[t] & Word(-((colour ^ old) >> digit & 1))
                    cluster[t] = 0
        for k in range(Word(reached)):
            t = near[k]
            right, down = _satisfied(planes, where, masks, t, contrary)
            satisfied += count(right) + count(down)
            drawn[t], work[t, JOINED] = False, 0
        commonest = 0
        for colour in range(rule.colours):
            commonest = max(commonest, counts[colour])
        out[step, 0], out[step, 1], out[step, 2] = satisfied, changed, commonest
        out[step, 3], out[step, 4] = counts[1], in_pattern


def advance(
    colours: np.ndarray, streams: np.ndarray, rule: Rule, periodic: bool, gap: float, steps: int,
    pull: float | np.ndarray = 0.0,
) -> Tallies:  # fmt: skip
    """Take `steps` steps. `gap` is the energy of a broken bond over T, and `pull` is h/T."""
    digits = range((rule.colours - 1).bit_length())
    planes = np.array([tiles.pack(colours & (1 << digit)) for digit in digits])
    counts = np.array([np.count_nonzero(colours == colour) for colour in range(rule.colours)], np.int64)
    before, out = planes.copy(), np.empty((steps, _TALLIES), np.int64)
    batch = streams, thresholds(-np.expm1([[-gap]])), np.array(pull, float, ndmin=1), out
    _clusters(
        planes, counts, growth.tiling_of(*colours.shape, periodic), *growth.workspace(len(planes[0])), rule, batch
    )
    for digit in digits:
        tiles.toggle(planes[digit] ^ before[digit], colours, digit)
    return Tallies(*out.T)
