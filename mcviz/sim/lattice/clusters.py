"""Wolff and Swendsen-Wang, growing clusters through 8×8 tiles a word at a time.

Both join like neighbours with probability 1 − exp(−2/T). In a field h, flipping a cluster of n spins s changes
the energy by 2hsn, so Wolff accepts its one cluster with the Metropolis probability, and Swendsen-Wang gives each
cluster its spin by the heat bath. A tile's bonds are drawn when a cluster first comes near it.
"""

import math

import numpy as np

from mcviz.core.jit import kernel
from mcviz.sim.lattice import growth, tiles
from mcviz.sim.lattice.growth import JOINED, NONE, ONE, Tiling, draw_bonds, extend, like_bonds, offer
from mcviz.sim.lattice.rules import Batch, record, thresholds
from mcviz.sim.lattice.simd import LANES, count
from mcviz.sim.lattice.streams import uniform
from mcviz.sim.sfc import Word


@kernel
def _wolff(
    spins: np.ndarray, flipped: np.ndarray, tiling: Tiling, work: np.ndarray, queue: np.ndarray, temperature: float,
    batch: Batch,
) -> None:  # fmt: skip
    """Each step grows one cluster from a random site, and flips it (Wolff, 1989).

    A cluster of n spins s is accepted with probability min(1, exp(−2hsn/T)). `spins` and `flipped` are (tiles,),
    and `flipped` gets the last step's cluster. `work` and `queue` are from `growth.workspace`.
    """
    where, masks, rows, columns, bonds = tiling
    streams, tables, fields, out = batch
    alike = ups = 0
    for t in range(Word(len(spins))):
        right, down = like_bonds(spins, where, masks, t)
        alike += count(right) + count(down)
        ups += count(spins[t])
    drawn = np.zeros(len(spins), np.bool_)
    near = np.empty(len(spins), np.uint32)  # The tiles whose bonds are drawn, which include all that can change.
    pool = np.empty(8 * LANES, np.uint64)  # Bonds drawn ahead: two words a tile, so enough for 32 tiles.
    for step in range(len(out)):
        field = fields[min(step, len(fields) - 1)]
        row, column = int(uniform(streams) * rows), int(uniform(streams) * columns)
        home, seed = Word((row >> 3) * ((columns + 7) >> 3) + (column >> 3)), ONE << Word(8 * (row & 7) + (column & 7))
        spin = 1 if spins[home] & seed else -1
        # Deciding first how large a cluster may be accepted saves growing one that will not be.
        most = -math.log(1 - uniform(streams)) * temperature / (2 * field * spin) if field * spin > 0 else math.inf
        head, tail = NONE, offer(work, queue, NONE, home, seed)
        size = reached = spare = 0
        while head != tail and size <= most:
            t = queue[head & Word(len(queue) - 1)]
            head += ONE
            if not drawn[t] & drawn[where[t, growth.WEST]] & drawn[where[t, growth.NORTH]]:
                for other in (t, where[t, growth.WEST], where[t, growth.NORTH]):
                    if not drawn[other]:
                        if not spare:
                            spare = LANES if reached < 16 else len(pool)  # A small cluster would waste a full pool.
                            draw_bonds(streams, tables[0, 0], pool, spare)
                        spare -= 2
                        right, down = like_bonds(spins, where, masks, other)
                        alike -= count(right) + count(down)  # They are counted again after the flip.
                        work[other, growth.RIGHT] = right & pool[Word(spare)]
                        work[other, growth.DOWN] = down & pool[Word(spare + 1)]
                        drawn[other], near[Word(reached)] = True, other
                        reached += 1
            new, tail = extend(where, work, queue, tail, t)
            size += count(new)
        if size > most:
            size = 0
            for k in range(head, tail):
                work[queue[k & Word(len(queue) - 1)], growth.OFFERED] = 0
        for k in range(Word(reached)):
            t = near[k]
            cluster = work[t, JOINED] if size else NONE
            spins[t] ^= cluster
            drawn[t], work[t, JOINED] = False, 0
            if step == len(out) - 1:
                flipped[t] = cluster
        for k in range(Word(reached)):
            right, down = like_bonds(spins, where, masks, near[k])
            alike += count(right) + count(down)
        ups -= spin * size
        record(out, step, rows * columns, 2 * alike - bonds, ups, size, field)


@kernel
def _swendsen_wang(
    spins: np.ndarray, flipped: np.ndarray, tiling: Tiling, work: np.ndarray, queue: np.ndarray, temperature: float,
    batch: Batch,
) -> None:  # fmt: skip
    """Each step draws every bond, and gives every cluster a new spin (Swendsen and Wang, 1987).

    A cluster of n sites points up with probability 1 / (1 + exp(−2hn/T)). The arrays are those of `_wolff`, and
    `flipped` gets the sites that the last step changed.
    """
    where, masks, rows, columns, bonds = tiling
    streams, tables, fields, out = batch
    number = Word(len(spins))
    pool = np.empty(2 * len(spins) + LANES, np.uint64)  # Two words of bonds a tile, drawn in whole Lanes.
    cluster = np.zeros(len(spins), np.uint64)
    held = np.empty(len(spins) + 1, np.uint32)  # The tiles that the cluster lies in.
    for step in range(len(out)):
        field = fields[min(step, len(fields) - 1)]
        pull = -2 * field / temperature
        draw_bonds(streams, tables[0, 0], pool, 2 * len(spins))
        for t in range(number):
            right, down = like_bonds(spins, where, masks, t)
            work[t, growth.RIGHT], work[t, growth.DOWN], work[t, JOINED] = right & pool[t], down & pool[t + number], 0
            flipped[t] = spins[t]
        # Most clusters are lone sites, and those all get their spins at once. The chance is capped to fit a word.
        draw_bonds(streams, Word(min(1 / (1 + math.exp(pull)), 1 - 2.0**-53) * 2.0**64), pool, len(spins))
        for t in range(number):
            right, down, west, north = (
                work[t, growth.RIGHT],
                work[t, growth.DOWN],
                where[t, growth.WEST],
                where[t, growth.NORTH],
            )
            bonded = right | down | (right << ONE & ~growth.FIRST_COLUMN) | down << growth.EIGHT
            bonded |= work[west, growth.RIGHT] >> where[west, growth.LAST_COLUMN] & growth.FIRST_COLUMN
            bonded |= work[north, growth.DOWN] >> where[north, growth.LAST_ROW] & growth.FIRST_ROW
            work[t, JOINED] = ~(bonded & masks[t, growth.REAL])
            spins[t] = pool[t] & ~bonded & masks[t, growth.REAL]
        for first in range(number):
            while work[first, JOINED] != ~NONE:
                lowest_left = ~work[first, JOINED] & (work[first, JOINED] + ONE)
                head, tail = NONE, offer(work, queue, NONE, first, lowest_left)
                size, reached = 0, NONE
                while head != tail:
                    t = queue[head & Word(len(queue) - 1)]
                    head += ONE
                    new, tail = extend(where, work, queue, tail, t)
                    size += count(new)
                    held[reached] = t
                    reached += Word(cluster[t] == 0)
                    cluster[t] |= new
                up = NONE - Word(uniform(streams) < (1 / (1 + math.exp(pull * size)) if field else 0.5))
                for k in range(reached):
                    spins[held[k]] |= cluster[held[k]] & up
                    cluster[held[k]] = 0
        alike = ups = flips = 0
        for t in range(number):
            right, down = like_bonds(spins, where, masks, t)
            flipped[t] ^= spins[t]
            alike += count(right) + count(down)
            ups += count(spins[t])
            flips += count(flipped[t])
        record(out, step, rows * columns, 2 * alike - bonds, ups, flips, field)


ALGORITHMS = {"wolff": _wolff, "swendsen-wang": _swendsen_wang}


def advance(
    spins: np.ndarray, flipped: np.ndarray, streams: np.ndarray, algorithm: str, periodic: bool,
    temperature: float, field: float | np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """One Wolff cluster or Swendsen-Wang sweep for each row of `out`. `flipped` gets the sites the last changed."""
    words = tiles.pack(spins)
    before, last = words.copy(), np.zeros(len(words), np.uint64)
    work, queue = growth.workspace(len(words))
    batch = streams, thresholds(-np.expm1([[-2 / temperature]])), np.array(field, float, ndmin=1), out
    ALGORITHMS[algorithm](words, last, growth.tiling_of(*spins.shape, periodic), work, queue, temperature, batch)
    if len(out):
        flipped[...] = 0
        tiles.toggle(last, flipped)
        tiles.toggle(words ^ before, spins)
