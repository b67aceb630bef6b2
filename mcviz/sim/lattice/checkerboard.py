"""Checkerboard sweeps, 512 sites at a time.

Rows are laid end to end, with one or two empty places after each so that their stride is odd. Even places are
then one colour and odd places the other, and each colour is kept as a string of bits, in which every neighbour
lies at a fixed offset. This packs any size densely.

A site flips with the probability 0.d₁d₂d₃… in its table entry. It tosses its own coins until one comes up heads,
and if that is the k-th, it flips when dₖ is 1. So probabilities are exact and no two sites share a random bit.
"""

from functools import lru_cache

import numpy as np

from mcviz.core.jit import inline, kernel
from mcviz.sim.lattice import simd
from mcviz.sim.lattice.rules import UP, Batch, bond_count, record, record_staggered
from mcviz.sim.lattice.simd import BITS, LANES, Lanes, count, load_bits
from mcviz.sim.lattice.streams import next_lanes, resume, suspend

SURE_TOSSES = 11  # Fewer seldom settle 512 sites, so asking sooner only costs mispredicted branches.
_ENTRIES = 2 * UP  # In a table.


@inline
def _digit(ups: tuple[Lanes, ...], digits: np.ndarray, at: int) -> Lanes:
    """One digit of each site's probability, given which sites have 0, 1, … 4 neighbours up."""
    picked = ups[0] & digits[np.uint64(at)]
    for n in range(1, 5):
        picked |= ups[n] & digits[np.uint64(at + 2 * n)]
    return picked


@inline
def _choose(mask: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    """The bits of `yes` where `mask` is set, and of `no` elsewhere."""
    return (mask & yes) | (~mask & no)


@kernel
def _transfer(spins: np.ndarray, planes: np.ndarray, margin: int, packing: bool | np.bool_) -> None:
    """Copy `spins` (rows, columns), one byte a site, into zeroed `planes` (2 colours, words), or back.

    Site (i, j) has place p = i × stride + j, and is bit p // 2 of plane p % 2, counted from word `margin`.
    """
    rows, columns = spins.shape
    stride = (columns + 1) | 1
    chunks = (columns + 127) // 128  # 128 places fill a word of each colour.
    line = np.zeros(128 * chunks, np.uint8)
    for row in range(rows):
        source = spins[row]
        if packing:
            for column in range(columns):
                line[column] = source[column]
        for chunk in range(chunks):
            even, odd = simd.pack_pairs(line, 128 * chunk)
            place = row * stride + 128 * chunk
            for parity in range(2):
                colour, bit = (place + parity) & 1, (place + parity) >> 1
                word, shift = margin + (bit >> 6), np.uint64(bit & 63)
                rest = np.uint64(63) - shift
                if packing:
                    planes[colour, word] |= even << shift
                    planes[colour, word + 1] |= even >> np.uint64(1) >> rest
                even, odd = odd, planes[colour, word] >> shift | planes[colour, word + 1] << np.uint64(1) << rest
            if not packing:
                simd.unpack_pairs(line, 128 * chunk, even, odd)
        if not packing:
            for column in range(columns):
                source[column] = line[column]


@kernel
def _sweeps(grid: np.ndarray, sites: np.ndarray, margin: int, periodic: bool, bonds: int, batch: Batch) -> None:
    """Sweep `grid` (rows, columns) by the single-site rule of §2 (Metropolis et al., 1953; Hastings, 1970).

    Sites of one colour are independent given the other colour, so they are all updated at once: a bitwise adder
    counts each one's neighbours up, which picks its probability of a flip. `sites` and `margin` are from `site_masks`.
    Packing happens in here, as each return to Python may have to wait for the window to finish painting.
    """
    streams, tables, fields, out = batch
    rows, columns = grid.shape
    spins = np.zeros(sites.shape, np.uint64)
    _transfer(grid, spins, margin, np.bool_(True))
    stride = (columns + 1) | 1
    last_row = (rows - 1) * stride
    length = sites.shape[1]
    digits = np.empty(64 * _ENTRIES, np.uint64)  # Each binary digit of each entry, repeated to fill a word.
    generator = resume(streams)
    nothing = simd.spread(0)
    for step in range(len(out)):
        if step < len(tables):
            for toss in range(64):
                for entry in range(_ENTRIES):
                    digits[toss * _ENTRIES + entry] = np.int64(tables[step, entry]) << toss >> 63
        up_count = even_count = flip_count = unlike_count = nothing
        for colour in range(2):
            even_count = up_count
            for word in range(0, length - 2 * margin, LANES):
                here, there = colour * length + margin + word, (1 - colour) * length + margin + word
                # The neighbour d places on is bit (d >> 1) + colour of the other colour's string.
                west, east, north, south = colour - 1, colour, (-stride >> 1) + colour, (stride >> 1) + colour
                left, right = load_bits(spins, there, west), load_bits(spins, there, east)
                above, below = load_bits(spins, there, north), load_bits(spins, there, south)
                has_left, has_right = load_bits(sites, there, west), load_bits(sites, there, east)
                real, spin = simd.load(sites, here), simd.load(spins, here)
                if periodic:
                    left |= ~has_left & load_bits(spins, there, ((columns - 1) >> 1) + colour)
                    right |= ~has_right & load_bits(spins, there, ((1 - columns) >> 1) + colour)
                    if 128 * word < stride:  # These words reach the first row: each spans 128 places.
                        above |= load_bits(spins, there, (last_row >> 1) + colour)
                    if 128 * word + 2 * BITS > last_row:
                        below |= load_bits(spins, there, (-last_row >> 1) + colour)
                    has_left = has_right = has_above = has_below = real
                else:
                    has_above, has_below = load_bits(sites, there, north), load_bits(sites, there, south)
                # A missing neighbour reads as down. At a corner one of the two is made up, so that they cancel;
                # a site on an edge reads the next entry of the table.
                edge = (has_left & has_right) ^ (has_above & has_below)
                corner = ~(has_left & has_right) & ~edge
                a, b = left | (corner & ~has_left), right | (corner & ~has_right)
                odd = a ^ b ^ above ^ below
                four = a & b & above & below
                two = ((a & b) ^ (above & below)) | ((a ^ b) & (above ^ below))
                ups = (~(odd | two | four), odd & ~two, two & ~odd, two & odd, four)

                flip, waiting = nothing, real
                for toss in range(64):
                    at = toss * _ENTRIES
                    digit = _choose(spin, _digit(ups, digits, at + UP), _digit(ups, digits, at))
                    if not periodic:
                        on_edge = _choose(spin, _digit(ups, digits, at + UP + 1), _digit(ups, digits, at + 1))
                        digit = _choose(edge, on_edge, digit)
                    heads, generator = next_lanes(generator)
                    flip |= waiting & heads & digit
                    waiting &= ~heads
                    if toss >= SURE_TOSSES - 1 and not simd.any_set(waiting):
                        break
                spin ^= flip
                simd.store(spins, here, spin)
                up_count += count(spin)
                flip_count += count(flip)
                if colour:  # Every bond has one end on this colour, and both ends are now final.
                    unlike_count += count((spin ^ left) & has_left & real) + count((spin ^ right) & has_right & real)
                    unlike_count += count((spin ^ above) & has_above & real) + count((spin ^ below) & has_below & real)
        coupling, field = bonds - 2 * simd.total(unlike_count), fields[min(step, len(fields) - 1)]
        record(out, step, rows * columns, coupling, simd.total(up_count), simd.total(flip_count), field)
        record_staggered(out, step, rows * columns, 2 * simd.total(even_count) - simd.total(up_count))
    suspend(streams, generator)
    _transfer(grid, spins, margin, np.bool_(False))


@lru_cache(maxsize=8)
def site_masks(rows: int, columns: int) -> tuple[np.ndarray, int]:
    """Which places hold a site, and how many empty words pad each end of a string for the furthest neighbour."""
    margin = LANES * (columns // (2 * BITS) + 3)  # A row, rounded up, and two vectors for loads that overhang.
    vectors = -(-rows * ((columns + 1) | 1) // (2 * BITS))
    sites = np.zeros((2, LANES * vectors + 2 * margin), np.uint64)
    _transfer(np.ones((rows, columns), np.uint8), sites, margin, True)
    return sites, margin


def sweep(spins: np.ndarray, periodic: bool, batch: Batch) -> None:
    """One sweep for each step. Periodic edges need even sides."""
    rows, columns = spins.shape
    _sweeps(spins, *site_masks(rows, columns), periodic, bond_count(rows, columns, periodic), batch)
