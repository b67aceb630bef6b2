"""Wolff and Swendsen-Wang, growing clusters through 8×8 tiles a word at a time.

Both join like neighbours with probability 1 − exp(−2/T). In a field h, flipping a cluster of n spins s changes
the energy by 2hsn, so Wolff accepts its one cluster with the Metropolis probability, and Swendsen-Wang gives each
cluster its spin by the heat bath. A tile's bonds are drawn when a cluster first comes near it.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mcviz.core.jit import inline, kernel
from mcviz.sim.lattice import simd, tiles
from mcviz.sim.lattice.rules import Batch, bond_count, record, thresholds
from mcviz.sim.lattice.simd import LANES, count
from mcviz.sim.lattice.streams import next_lanes, resume, suspend, uniform
from mcviz.sim.sfc import Word

Tile = int | Word  # A tile's number.
_NONE, _ONE, _EIGHT = Word(0), Word(1), Word(8)  # Shifting a tile by one moves it a column, and by eight a row.
_FIRST_COLUMN, _FIRST_ROW = Word(0x0101010101010101), Word(0xFF)  # Those sites of a tile.

# The map has a row for each tile: its neighbours, and how far its last column and last row are from its first.
_EAST, _SOUTH, _WEST, _NORTH, _LAST_COLUMN, _LAST_ROW = range(6)
# So has the work: open bonds to the right and downwards, sites offered to the cluster, and those in it.
_RIGHT, _DOWN, _OFFERED, _JOINED = range(4)
_REAL = 2  # Masks hold the bonds that exist, as _RIGHT and _DOWN, and then the sites.


class Tiling(NamedTuple):
    """A lattice's shape, as its tiles see it. Tiles always wrap round; free edges only lack the bonds."""

    where: np.ndarray  # The map: (tiles, 6).
    masks: np.ndarray  # (tiles, 3)
    rows: int
    columns: int
    bonds: int


@lru_cache(maxsize=4)
def _tiling(rows: int, columns: int, periodic: bool) -> Tiling:
    index = np.arange(-(-rows // 8) * -(-columns // 8), dtype=np.uint32).reshape(-(-rows // 8), -1)
    last_column, last_row = np.full_like(index, 7), np.full_like(index, 7 * 8)
    last_column[:, -1], last_row[-1] = (columns - 1) % 8, (rows - 1) % 8 * 8
    neighbours = [np.roll(index, shift, axis) for shift in (-1, 1) for axis in (1, 0)]
    masks = []
    for edge in (np.s_[:, -1], np.s_[-1], np.s_[:0]):
        present = np.ones((rows, columns), np.uint8)
        present[edge] = periodic
        masks.append(tiles.pack(present))
    where = np.stack([*neighbours, last_column, last_row], axis=2).reshape(index.size, -1)
    return Tiling(where, np.stack(masks, axis=1), rows, columns, bond_count(rows, columns, periodic))


@inline
def _alike(spins: np.ndarray, where: np.ndarray, masks: np.ndarray, t: Tile) -> tuple[Word, Word]:
    """A tile's bonds, to the right and downwards, whose two spins agree."""
    own, east, south = spins[t], spins[where[t, _EAST]], spins[where[t, _SOUTH]]
    right = (own & ~_FIRST_COLUMN) >> _ONE | (east & _FIRST_COLUMN) << where[t, _LAST_COLUMN]
    below = own >> _EIGHT | (south & _FIRST_ROW) << where[t, _LAST_ROW]
    return ~(own ^ right) & masks[t, _RIGHT], ~(own ^ below) & masks[t, _DOWN]


@inline
def _draw_bonds(streams: np.ndarray, chance: Word, pool: np.ndarray, words: int) -> None:
    """Words whose bits are each 1 with probability `chance`, by the checkerboard's coin tossing."""
    generator = resume(streams)
    for first in range(0, words, LANES):
        bonds, waiting = simd.spread(0), simd.spread(~_NONE)
        for toss in range(64):  # One for each binary digit of `chance`.
            heads, generator = next_lanes(generator)
            bonds |= waiting & heads & (np.int64(chance) << toss >> 63)
            waiting &= ~heads
            if toss >= 11 and not simd.any_set(waiting):  # Fewer tosses seldom settle all 512 bits.
                break
        simd.store(pool, first, bonds)
    suspend(streams, generator)


@inline
def _fill(sites: Word, right: Tile, down: Word) -> Word:
    """All that `sites` reach through a tile's own bonds."""
    while True:
        for _ in range(3):  # Several rounds to each test, for fewer branches.
            before = sites
            # The carry of an addition runs along a whole chain of bonds at once.
            across = (((sites & right) + right) ^ right) | (sites >> _ONE & right)
            sites |= across | (sites & down) << _EIGHT | (sites >> _EIGHT & down)
        if sites == before:
            return sites


@inline
def _offer(work: np.ndarray, queue: np.ndarray, tail: Word, t: Tile, sites: Word) -> Word:
    """Queue a tile unless it gains nothing or is waiting already, without a branch. Returns the queue's new tail."""
    waiting, fresh = work[t, _OFFERED], sites & ~work[t, _JOINED]
    work[t, _OFFERED] = waiting | fresh
    queue[tail & Word(len(queue) - 1)] = t
    return tail + Word((waiting == 0) & (fresh != 0))


@inline
def _extend(where: np.ndarray, work: np.ndarray, queue: np.ndarray, tail: Word, t: Tile) -> tuple[Word, Word]:
    """Take up a tile's offers and pass them on. Returns the sites that joined, and the queue's new tail."""
    right, down = work[t, _RIGHT], work[t, _DOWN]
    column, row = where[t, _LAST_COLUMN], where[t, _LAST_ROW]
    new = _fill(work[t, _OFFERED], right & ~(_FIRST_COLUMN << column), down & ~(_FIRST_ROW << row))
    work[t, _OFFERED] = 0
    work[t, _JOINED] |= new
    west, north = where[t, _WEST], where[t, _NORTH]
    tail = _offer(work, queue, tail, where[t, _EAST], (new & right) >> column & _FIRST_COLUMN)
    tail = _offer(work, queue, tail, where[t, _SOUTH], (new & down) >> row & _FIRST_ROW)
    tail = _offer(work, queue, tail, west, (new & _FIRST_COLUMN) << where[west, _LAST_COLUMN] & work[west, _RIGHT])
    tail = _offer(work, queue, tail, north, (new & _FIRST_ROW) << where[north, _LAST_ROW] & work[north, _DOWN])
    return new, tail


@kernel
def _wolff(
    spins: np.ndarray, flipped: np.ndarray, tiling: Tiling, work: np.ndarray, queue: np.ndarray, temperature: float,
    batch: Batch,
) -> None:  # fmt: skip
    """Each step grows one cluster from a random site, and flips it (Wolff, 1989).

    A cluster of n spins s is accepted with probability min(1, exp(−2hsn/T)). `spins` and `flipped` are (tiles,),
    and `flipped` gets the last step's cluster. `work` is (tiles, 4) and starts as zeros. `queue` is a ring, whose
    length is a power of two above the number of tiles.
    """
    where, masks, rows, columns, bonds = tiling
    streams, tables, fields, out = batch
    alike = ups = 0
    for t in range(Word(len(spins))):
        right, down = _alike(spins, where, masks, t)
        alike += count(right) + count(down)
        ups += count(spins[t])
    drawn = np.zeros(len(spins), np.bool_)
    near = np.empty(len(spins), np.uint32)  # The tiles whose bonds are drawn, which include all that can change.
    pool = np.empty(8 * LANES, np.uint64)  # Bonds drawn ahead: two words a tile, so enough for 32 tiles.
    for step in range(len(out)):
        field = fields[min(step, len(fields) - 1)]
        row, column = int(uniform(streams) * rows), int(uniform(streams) * columns)
        home, seed = Word((row >> 3) * ((columns + 7) >> 3) + (column >> 3)), _ONE << Word(8 * (row & 7) + (column & 7))
        spin = 1 if spins[home] & seed else -1
        # Deciding first how large a cluster may be accepted saves growing one that will not be.
        most = -math.log(1 - uniform(streams)) * temperature / (2 * field * spin) if field * spin > 0 else math.inf
        head, tail = _NONE, _offer(work, queue, _NONE, home, seed)
        size = reached = spare = 0
        while head != tail and size <= most:
            t = queue[head & Word(len(queue) - 1)]
            head += _ONE
            if not drawn[t] & drawn[where[t, _WEST]] & drawn[where[t, _NORTH]]:
                for other in (t, where[t, _WEST], where[t, _NORTH]):
                    if not drawn[other]:
                        if not spare:
                            spare = LANES if reached < 16 else len(pool)  # A small cluster would waste a full pool.
                            _draw_bonds(streams, tables[0, 0], pool, spare)
                        spare -= 2
                        right, down = _alike(spins, where, masks, other)
                        alike -= count(right) + count(down)  # They are counted again after the flip.
                        work[other, _RIGHT] = right & pool[Word(spare)]
                        work[other, _DOWN] = down & pool[Word(spare + 1)]
                        drawn[other], near[Word(reached)] = True, other
                        reached += 1
            new, tail = _extend(where, work, queue, tail, t)
            size += count(new)
        if size > most:
            size = 0
            for k in range(head, tail):
                work[queue[k & Word(len(queue) - 1)], _OFFERED] = 0
        for k in range(Word(reached)):
            t = near[k]
            cluster = work[t, _JOINED] if size else _NONE
            spins[t] ^= cluster
            drawn[t], work[t, _JOINED] = False, 0
            if step == len(out) - 1:
                flipped[t] = cluster
        for k in range(Word(reached)):
            right, down = _alike(spins, where, masks, near[k])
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
        _draw_bonds(streams, tables[0, 0], pool, 2 * len(spins))
        for t in range(number):
            right, down = _alike(spins, where, masks, t)
            work[t, _RIGHT], work[t, _DOWN], work[t, _JOINED] = right & pool[t], down & pool[t + number], 0
            flipped[t] = spins[t]
        # Most clusters are lone sites, and those all get their spins at once. The chance is capped to fit a word.
        _draw_bonds(streams, Word(min(1 / (1 + math.exp(pull)), 1 - 2.0**-53) * 2.0**64), pool, len(spins))
        for t in range(number):
            right, down, west, north = work[t, _RIGHT], work[t, _DOWN], where[t, _WEST], where[t, _NORTH]
            bonded = right | down | (right << _ONE & ~_FIRST_COLUMN) | down << _EIGHT
            bonded |= work[west, _RIGHT] >> where[west, _LAST_COLUMN] & _FIRST_COLUMN
            bonded |= work[north, _DOWN] >> where[north, _LAST_ROW] & _FIRST_ROW
            work[t, _JOINED] = ~(bonded & masks[t, _REAL])
            spins[t] = pool[t] & ~bonded & masks[t, _REAL]
        for first in range(number):
            while work[first, _JOINED] != ~_NONE:
                lowest_left = ~work[first, _JOINED] & (work[first, _JOINED] + _ONE)
                head, tail = _NONE, _offer(work, queue, _NONE, first, lowest_left)
                size, reached = 0, _NONE
                while head != tail:
                    t = queue[head & Word(len(queue) - 1)]
                    head += _ONE
                    new, tail = _extend(where, work, queue, tail, t)
                    size += count(new)
                    held[reached] = t
                    reached += Word(cluster[t] == 0)
                    cluster[t] |= new
                up = _NONE - Word(uniform(streams) < (1 / (1 + math.exp(pull * size)) if field else 0.5))
                for k in range(reached):
                    spins[held[k]] |= cluster[held[k]] & up
                    cluster[held[k]] = 0
        alike = ups = flips = 0
        for t in range(number):
            right, down = _alike(spins, where, masks, t)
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
    work, queue = np.zeros((len(words), _JOINED + 1), np.uint64), np.empty(1 << len(words).bit_length(), np.uint32)
    batch = streams, thresholds(-np.expm1([[-2 / temperature]])), np.array(field, float, ndmin=1), out
    ALGORITHMS[algorithm](words, last, _tiling(*spins.shape, periodic), work, queue, temperature, batch)
    if len(out):
        flipped[...] = 0
        tiles.toggle(last, flipped)
        tiles.toggle(words ^ before, spins)
