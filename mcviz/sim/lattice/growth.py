"""Growing a cluster through 8×8 tiles, a word at a time: what every cluster algorithm shares."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mcviz.core.jit import inline
from mcviz.sim.lattice import simd, tiles
from mcviz.sim.lattice.rules import bond_count
from mcviz.sim.lattice.simd import LANES
from mcviz.sim.lattice.streams import next_lanes, resume, suspend
from mcviz.sim.sfc import Word

Tile = int | Word  # A tile's number.
NONE, ONE, EIGHT = Word(0), Word(1), Word(8)  # Shifting a tile by one moves it a column, and by eight a row.
FIRST_COLUMN, FIRST_ROW = Word(0x0101010101010101), Word(0xFF)  # Those sites of a tile.

# The map has a row for each tile: its neighbours, and how far its last column and last row are from its first.
EAST, SOUTH, WEST, NORTH, LAST_COLUMN, LAST_ROW = range(6)
# So has the work: open bonds to the right and downwards, sites offered to the cluster, and those in it.
RIGHT, DOWN, OFFERED, JOINED = range(4)
REAL = 2  # Masks hold the bonds that exist, as RIGHT and DOWN, and then the sites.


class Tiling(NamedTuple):
    """A lattice's shape, as its tiles see it. Tiles always wrap round; free edges only lack the bonds."""

    where: np.ndarray  # The map: (tiles, 6).
    masks: np.ndarray  # (tiles, 3)
    rows: int
    columns: int
    bonds: int


@lru_cache(maxsize=4)
def tiling_of(rows: int, columns: int, periodic: bool) -> Tiling:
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


def workspace(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The work for so many tiles, and their queue: a ring whose length is a power of two above their number."""
    return np.zeros((count, JOINED + 1), np.uint64), np.empty(1 << count.bit_length(), np.uint32)


@inline
def like_bonds(spins: np.ndarray, where: np.ndarray, masks: np.ndarray, t: Tile) -> tuple[Word, Word]:
    """A tile's bonds, to the right and downwards, whose two spins agree."""
    own, east, south = spins[t], spins[where[t, EAST]], spins[where[t, SOUTH]]
    right = (own & ~FIRST_COLUMN) >> ONE | (east & FIRST_COLUMN) << where[t, LAST_COLUMN]
    below = own >> EIGHT | (south & FIRST_ROW) << where[t, LAST_ROW]
    return ~(own ^ right) & masks[t, RIGHT], ~(own ^ below) & masks[t, DOWN]


@inline
def draw_bonds(streams: np.ndarray, chance: Word, pool: np.ndarray, words: int) -> None:
    """Words whose bits are each 1 with probability `chance`, by the checkerboard's coin tossing."""
    generator = resume(streams)
    for first in range(0, words, LANES):
        bonds, waiting = simd.spread(0), simd.spread(~NONE)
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
            across = (((sites & right) + right) ^ right) | (sites >> ONE & right)
            sites |= across | (sites & down) << EIGHT | (sites >> EIGHT & down)
        if sites == before:
            return sites


@inline
def offer(work: np.ndarray, queue: np.ndarray, tail: Word, t: Tile, sites: Word) -> Word:
    """Queue a tile unless it gains nothing or is waiting already, without a branch. Returns the queue's new tail."""
    waiting, fresh = work[t, OFFERED], sites & ~work[t, JOINED]
    work[t, OFFERED] = waiting | fresh
    queue[tail & Word(len(queue) - 1)] = t
    return tail + Word((waiting == 0) & (fresh != 0))


@inline
def extend(where: np.ndarray, work: np.ndarray, queue: np.ndarray, tail: Word, t: Tile) -> tuple[Word, Word]:
    """Take up a tile's offers and pass them on. Returns the sites that joined, and the queue's new tail."""
    right, down = work[t, RIGHT], work[t, DOWN]
    column, row = where[t, LAST_COLUMN], where[t, LAST_ROW]
    new = _fill(work[t, OFFERED], right & ~(FIRST_COLUMN << column), down & ~(FIRST_ROW << row))
    work[t, OFFERED] = 0
    work[t, JOINED] |= new
    west, north = where[t, WEST], where[t, NORTH]
    tail = offer(work, queue, tail, where[t, EAST], (new & right) >> column & FIRST_COLUMN)
    tail = offer(work, queue, tail, where[t, SOUTH], (new & down) >> row & FIRST_ROW)
    tail = offer(work, queue, tail, west, (new & FIRST_COLUMN) << where[west, LAST_COLUMN] & work[west, RIGHT])
    tail = offer(work, queue, tail, north, (new & FIRST_ROW) << where[north, LAST_ROW] & work[north, DOWN])
    return new, tail
