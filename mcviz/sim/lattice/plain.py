"""Sweeps that visit one site at a time: in reading order, at random, or by colour on a torus with an odd side.

The grid holds 0 for down and 2 for up, with a last row and column of 1s that stand in for the neighbours
beyond a free edge. Four neighbours then add up to the table's index. Indices are unsigned so that numba does not
test them for wrapping round.
"""

import numpy as np

from mcviz.sim.jit import inline, kernel
from mcviz.sim.lattice import simd
from mcviz.sim.lattice.rules import UP, record
from mcviz.sim.lattice.simd import LANES
from mcviz.sim.lattice.streams import next_lanes, resume, suspend

ORDERS = ("checkerboard", "sequential", "random")
_CHECKERBOARD, _SEQUENTIAL, _RANDOM = range(3)
_Index = np.uint64


@inline
def _visit(grid: np.ndarray, rows: np.ndarray, columns: np.ndarray, i: int, j: int, table: np.ndarray, u: int) -> int:
    """Give site (i, j) its chance to flip, and say whether it did."""
    row, column = rows[i, 1], _Index(j)
    spin = grid[row + column]
    around = (
        grid[rows[i, 0] + column] + grid[rows[i, 2] + column] + grid[row + columns[j, 0]] + grid[row + columns[j, 2]]
    )
    flip = u < table[_Index(UP // 2) * spin + around]
    grid[row + column] = spin ^ (2 * flip)
    return flip


@kernel
def _sweeps(
    grid: np.ndarray, rows: np.ndarray, columns: np.ndarray, order: int,
    streams: np.ndarray, tables: np.ndarray, fields: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    height, width = len(rows), len(columns)
    needed = (width + 1) // 2 if order == _CHECKERBOARD else width if order == _SEQUENTIAL else 2 * width
    random = np.empty(needed + LANES, np.uint64)
    generator = resume(streams)
    for step in range(len(out)):
        table = tables[min(step, len(tables) - 1)]
        flips = 0
        for line in range(2 * height if order == _CHECKERBOARD else height):
            for first in range(0, needed, LANES):
                words, generator = next_lanes(generator)
                simd.store(random, first, words)
            i = _Index(line - height if line >= height else line)
            if order == _RANDOM:
                for k in range(_Index(width)):
                    place = random[k + _Index(width)]
                    i = (place >> _Index(32)) * _Index(height) >> _Index(32)
                    j = (place & _Index(0xFFFFFFFF)) * _Index(width) >> _Index(32)
                    flips += _visit(grid, rows, columns, i, j, table, random[k])
            elif order == _CHECKERBOARD:
                first = (np.int64(i) + (line >= height)) & 1
                for k in range(_Index((width - first + 1) // 2)):
                    flips += _visit(grid, rows, columns, i, k + k + _Index(first), table, random[k])
            else:
                flips += _visit(grid, rows, columns, i, _Index(0), table, random[0])
                above, row, below = rows[i, 0], rows[i, 1], rows[i, 2]
                left = _Index(grid[row] >> 1)
                for k in range(_Index(1), _Index(width)):
                    # Both outcomes are worked out first, so that no load waits for the site on the left.
                    spin = grid[row + k]
                    entry = _Index(UP // 2) * spin + grid[above + k] + grid[below + k] + grid[row + columns[k, 2]]
                    if_down, if_up = _Index(random[k] < table[entry]), _Index(random[k] < table[entry + _Index(2)])
                    flip = if_down ^ (left & (if_down ^ if_up))
                    left = _Index(spin >> 1) ^ flip
                    grid[row + k] = left + left
                    flips += np.int64(flip)
        coupling = magnet = 0
        for line in range(height):
            row, below = rows[line, 1], rows[line, 2]
            last = row + _Index(width - 1)
            pairs = np.int32((grid[last] - 1) * (grid[row + columns[width - 1, 2]] - 1))
            ones = np.int32(0)
            for k in range(_Index(width)):  # The 1 that ends each row adds nothing.
                around = np.int8(grid[row + k + _Index(1)] + grid[below + k] - 2)
                pairs = np.int32(pairs + np.int8((grid[row + k] - 1) * around))
                ones = np.int32(ones + grid[row + k])
            coupling += pairs
            magnet += ones
        record(out, step, height * width, coupling, magnet // 2, flips, fields[min(step, len(fields) - 1)])
    suspend(streams, generator)


def _neighbours(length: int, periodic: bool, stride: int) -> np.ndarray:
    """For each row or column, where the one before, itself and the one after begin."""
    places = (np.arange(length)[:, None] + (-1, 0, 1)) % (length if periodic else length + 1)
    return (stride * places).astype(np.uint32)


def sweep(
    spins: np.ndarray, streams: np.ndarray, periodic: bool, order: str,
    tables: np.ndarray, fields: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """As many visits as there are sites, for each row of `out`."""
    height, width = spins.shape
    grid = np.ones((height + 1, width + 1), np.uint8)
    np.add(spins, spins, out=grid[:-1, :-1])
    rows, columns = _neighbours(height, periodic, width + 1), _neighbours(width, periodic, 1)
    _sweeps(grid.reshape(-1), rows, columns, ORDERS.index(order), streams, tables, fields, out)
    np.not_equal(grid[:-1, :-1], 0, out=spins.view(bool))
