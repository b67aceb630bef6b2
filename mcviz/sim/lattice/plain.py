"""Sweeps that visit one site at a time: in reading order, at random, or by colour on a torus with an odd side.

The grid holds 0 for down and 2 for up, inside a border that copies the opposite edge or, for free edges, holds 1.
Four neighbours then add up to the table's index. Indices are unsigned so that numba does not test them for
wrapping round.
"""

import numpy as np

from mcviz.core.jit import inline, kernel
from mcviz.sim.lattice import simd
from mcviz.sim.lattice.rules import UP, Batch, is_staggered, record, record_staggered
from mcviz.sim.lattice.simd import LANES
from mcviz.sim.lattice.streams import fill

_Index = np.uint64
_ONE, _TWO, _HALF = _Index(1), _Index(2), _Index(32)  # Plain ints would make sums signed. _HALF is half a word.
_SPIN = _Index(UP // 2)  # Times a site's 0 or 2, it gives the site's half of the table.
CHUNK = 512  # Random sites drawn at a time.
_AHEAD = _Index(24)  # How many visits early a site is fetched into the cache.


@inline
def _entry(grid: np.ndarray, site: _Index, stride: _Index) -> _Index:
    """The table's index, were the spin on the left down."""
    return _SPIN * grid[site] + grid[site + _ONE] + grid[site - stride] + grid[site + stride]


@inline
def _visit(grid: np.ndarray, site: _Index, stride: _Index, table: np.ndarray, word: _Index) -> _Index:
    """Give a site its chance to flip, and say whether it did."""
    flip = _Index(word < table[np.uint8(_entry(grid, site, stride) + grid[site - _ONE])])
    grid[site] ^= flip + flip
    return flip


@inline
def _measure(grid: np.ndarray, height: int, width: int) -> tuple[int, int]:
    """The sum of xₛxₜ over the bonds, and the number of spins up."""
    stride = _Index(width + 2)
    coupling = ups = 0
    for i in range(1, height + 1):
        row, pairs, twos = _Index(i) * stride + _ONE, np.int16(0), np.int16(0)
        for k in range(_Index(width)):
            spin = grid[row + k]
            pairs = np.int16(pairs + (spin - 1) * (grid[row + k + _ONE] + grid[row + k + stride] - 2))
            twos = np.int16(twos + spin)
        coupling += int(pairs)
        ups += int(twos) // 2
    return coupling, ups


@inline
def _record(
    grid: np.ndarray, height: int, width: int, flips: np.int64, field: float, out: np.ndarray, row: int
) -> None:
    """Measure the lattice, and fill a row."""
    coupling, ups = _measure(grid, height, width)
    record(out, row, height * width, coupling, ups, flips, field)
    if is_staggered(out):
        twos = np.int64(0)
        for i in range(height):
            first = _Index((i + 1) * (width + 2) + 1)
            for k in range(_Index(width)):
                twos += np.int64(grid[first + k]) * ((np.int64(k) + i + 1) & 1)
        record_staggered(out, row, height * width, int(twos) - ups)


@kernel
def _in_order(grid: np.ndarray, height: int, width: int, periodic: bool, colours: int, batch: Batch) -> None:
    """Sweep row by row, once for each of 1 or 2 colours. With one colour, that is the reading order of §2.

    `grid` is (height + 2, width + 2), flattened. A visit flips the spin if a random word is below the site's entry
    in the table: for the paper's rule, with the probability of equation (4) (Hastings, 1970).
    """
    streams, tables, fields, out = batch
    stride, across = _Index(width + 2), _Index(width)
    random, entries = np.empty(width + LANES, np.uint64), np.empty(width, np.uint8)
    for step in range(len(out)):
        table = tables[min(step, len(tables) - 1)]
        flips = _Index(0)
        for line in range(colours * height):
            i, colour = (line, 0) if line < height else (line - height, 1)
            row, skip = _Index(i + 1) * stride + _ONE, _Index((i + colour) & (colours - 1))
            visits = (across + _ONE - skip) >> _ONE if colours == 2 else across
            fill(streams, random, np.int64(visits))
            flips += _visit(grid, row + skip, stride, table, random[0])
            if periodic:
                grid[row + across] = grid[row]
            if colours == 2:
                for k in range(_ONE, visits):
                    flips += _visit(grid, row + skip + k + k, stride, table, random[k])
            else:
                for k in range(_ONE, across):
                    entries[k] = _entry(grid, row + k, stride)
                left = grid[row] >> _ONE
                for k in range(_ONE, across):
                    # Both outcomes are worked out first, so that no load waits for the site on the left.
                    if_down, if_up = _Index(random[k] < table[entries[k]]), _Index(random[k] < table[entries[k] + _TWO])
                    flip = if_down ^ (left & (if_down ^ if_up))
                    left = grid[row + k] >> _ONE ^ flip
                    grid[row + k] = left + left
                    flips += flip
            if periodic:
                grid[row - _ONE] = grid[row + across - _ONE]
                if i == 0 or i == height - 1:
                    border = _Index(0 if i else height + 1) * stride + _ONE
                    for k in range(across):
                        grid[border + k] = grid[row + k]
        _record(grid, height, width, np.int64(flips), fields[min(step, len(fields) - 1)], out, step)


@kernel
def _visit_sites(
    grid: np.ndarray, stride: _Index, table: np.ndarray, sites: np.ndarray, on_edge: np.ndarray, random: np.ndarray,
    first: _Index,
) -> tuple[_Index, _Index]:  # fmt: skip
    """Make visits from `first` on, as in §2: the k-th flips its site if random[k] is below the site's entry.

    `sites` holds the place above each site, and is at least _AHEAD longer than `random`. It stops early at a flip
    `on_edge`, which the border must copy, and returns where it stopped and the flips. It is a kernel of its own so
    that its loop keeps everything in registers.
    """
    here, below = grid[stride:], grid[stride + stride :]
    flips, last = _Index(0), _Index(len(random))
    for k in range(first, last):
        site, coming = sites[k], sites[k + _AHEAD]
        simd.prefetch(grid, coming)
        simd.prefetch(here, coming)
        simd.prefetch(below, coming)
        entry = np.uint8(_SPIN * here[site] + here[site + _ONE] + here[site - _ONE] + grid[site] + below[site])
        flip = _Index(random[k] < table[entry])
        here[site] ^= flip + flip
        flips += flip
        if flip & on_edge[k]:
            return _Index(k), flips
    return last, flips


@kernel
def _at_random(grid: np.ndarray, height: int, width: int, periodic: bool, batch: Batch) -> None:
    """Each step visits height × width sites, drawn with replacement, by the single-site rule of §2.

    `grid` is (height + 2, width + 2), flattened. Each half u of a random word picks a row or a column, as
    ⌊u × side / 2³²⌋. Every visit is reversible, so this order also suits the rule that always proposes a flip.
    """
    streams, tables, fields, out = batch
    rows, columns, stride = _Index(np.uint32(height)), _Index(np.uint32(width)), _Index(np.uint32(width + 2))
    random = np.empty(CHUNK, np.uint64)
    sites, on_edge = np.zeros(CHUNK + np.int64(_AHEAD), np.uint32), np.empty(CHUNK, np.uint8)
    for step in range(len(out)):
        table = tables[min(step, len(tables) - 1)]
        flips = likeliest = _Index(0)
        for entry in range(len(table)):
            likeliest = max(likeliest, table[entry])
        for done in range(0, height * width, CHUNK):
            visits = min(CHUNK, height * width - done)
            fill(streams, random, visits)
            for k in range(_Index(visits)):
                i, j = (random[k] >> _HALF) * rows >> _HALF, _Index(np.uint32(random[k])) * columns >> _HALF
                sites[k] = i * stride + j + _ONE
                on_edge[k] = periodic & ((i - _ONE >= rows - _TWO) | (j - _ONE >= columns - _TWO))
            fill(streams, random, visits)
            count = _Index(visits)
            if likeliest < _Index(3 << 62):  # Below ¾, over a quarter of the visits fail without a look at the lattice.
                count = _Index(0)
                for k in range(_Index(visits)):
                    word = random[k]
                    sites[count], on_edge[count], random[count] = sites[k], on_edge[k], word
                    count += _Index(word < likeliest)
            for k in range(_AHEAD):
                for line in range(3):  # The rows above, of and below the site.
                    simd.prefetch(grid, sites[k] + line * np.int64(stride))
            start, words = _Index(0), random[:count]
            while start < count:
                stop, more = _visit_sites(grid, stride, table, sites, on_edge, words, start)
                start, flips = stop + _ONE, flips + more
                if stop < count:
                    site = sites[stop] + stride
                    i, j = divmod(site, stride)
                    if i == 1 or i == rows:
                        grid[site + rows * stride if i == 1 else j] = grid[site]
                    if j == 1 or j == columns:
                        grid[site + columns if j == 1 else site - columns] = grid[site]
        _record(grid, height, width, np.int64(flips), fields[min(step, len(fields) - 1)], out, step)


def sweep(spins: np.ndarray, periodic: bool, order: str, batch: Batch) -> None:
    """As many visits as there are sites, for each step."""
    height, width = spins.shape
    grid = np.ones((height + 2, width + 2), np.uint8)
    np.add(spins, spins, out=grid[1:-1, 1:-1])
    if periodic:
        grid[0], grid[-1], grid[:, 0], grid[:, -1] = grid[-2], grid[1], grid[:, -2], grid[:, 1]
    if order == "random":
        _at_random(grid.ravel(), height, width, periodic, batch)
    else:
        _in_order(grid.ravel(), height, width, periodic, 2 if order == "checkerboard" else 1, batch)
    np.not_equal(grid[1:-1, 1:-1], 0, out=spins.view(bool))
