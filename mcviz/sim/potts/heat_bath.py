"""The Potts heat bath, a colour of the checkerboard at a time, in loops that LLVM vectorises.

The lattice has a border that copies the opposite edge, and its rows are laid end to end with an odd stride. Even and
odd places are kept apart, so each neighbour lies at a fixed offset in the other half. A torus with an odd side is no
checkerboard: its last row and column, the seam, are visited one by one afterwards.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mcviz.core.jit import inline, kernel
from mcviz.sim.lattice import simd
from mcviz.sim.lattice.simd import count, load_bits
from mcviz.sim.lattice.streams import fill

_Real = np.float32
_Index = np.uint64
_CHUNK = 2048  # Sites whose random numbers are drawn at a time.
_BYTES = 64  # In Lanes.
_ONES = np.uint64(0x0101010101010101)
_CARRY = np.uint64(15) * _ONES  # Added to bytes under 16, it sets bit 4 of those that are not 0.
Weights = tuple[_Real, _Real, _Real]


class Layout(NamedTuple):
    """Indices are into both halves, end to end."""

    places: np.ndarray  # Of the sites: (L, L).
    real: np.ndarray  # 16 at each site, and 0 in the border.
    moving: np.ndarray  # 255 at each site that is not on the seam.
    copies: np.ndarray  # The border's places, each with the site that it copies: (4L, 2).
    seam: np.ndarray  # Each site of the seam, with its four neighbours.
    reach: int  # Half the stride, rounded down.
    margin: int  # Empty places at each end of a half.


@lru_cache(maxsize=4)
def _layout(size: int) -> Layout:
    stride = (size + 2) | 1
    margin = _BYTES * (stride // (2 * _BYTES) + 3)
    half = 2 * margin + _BYTES * -(-(size + 2) * stride // (2 * _BYTES))
    laid = np.arange((size + 2) * stride, dtype=np.uint32).reshape(-1, stride)[:, : size + 2]
    at = (laid & 1) * np.uint32(half) + np.uint32(margin) + (laid >> 1)
    places = at[1:-1, 1:-1].copy()
    border = np.concatenate([at[0, 1:-1], at[-1, 1:-1], at[1:-1, 0], at[1:-1, -1]])
    copies = np.stack([border, np.concatenate([places[-1], places[0], places[:, -1], places[:, 0]])], axis=1)
    on_seam = np.zeros((size, size), bool)
    on_seam[-1] = on_seam[:, -1] = size % 2
    around = [places, *(np.roll(places, shift, axis) for axis in (1, 0) for shift in (1, -1))]
    real, moving = np.zeros((2, 2 * half), np.uint8)
    real[places], moving[places[~on_seam]] = 16, 255
    return Layout(places, real, moving, copies, np.stack([a[on_seam] for a in around], axis=1), stride // 2, margin)


@inline
def _drawn(a: np.uint8, b: np.uint8, c: np.uint8, d: np.uint8, weights: Weights, word: np.uint32) -> np.uint8:
    """A colour with probability ∝ wⁿ, where n of the neighbours a, b, c and d have it, and w = exp(1/T).

    wⁿ is 1 plus a term wᵏ(w − 1) for the k-th of those neighbours, from k = 0. So the total falls into q pieces of 1,
    one for each colour, and a piece for each neighbour, whatever q is. `weights` holds q, w and w − 1.
    """
    q, w, first = weights
    of_b = first * w if b == a else first
    of_c = of_b * w if c == b else first * w if c == a else first
    of_d = of_c * w if d == c else of_b * w if d == b else first * w if d == a else first
    to_a = q + first
    to_b = to_a + of_b
    to_c = to_b + of_c
    total = to_c + of_d
    u = _Real(word) * _Real(2.0**-32) * total  # The rare outcomes come first, where a float has all 32 bits.
    copied = a if u < to_a else b if u < to_b else c if u < to_c else d
    return np.uint8(np.int32(u)) if u < q else copied


@inline
def _copy_border(grid: np.ndarray, copies: np.ndarray) -> None:
    """Give the border the colours of the opposite edges."""
    for k in range(len(copies)):
        grid[copies[k, 0]] = grid[copies[k, 1]]


@kernel
def _update(
    own: np.ndarray, moving: np.ndarray, beside: np.ndarray, above: np.ndarray, below: np.ndarray, weights: Weights,
    random: np.ndarray,
) -> int:  # fmt: skip
    """Draw the colours in `own` from their full conditionals (Geman and Geman, 1984), and count those that change.

    Site k's neighbours are beside[k], beside[k + 1], above[k] and below[k]. It is a kernel of its own so that its
    loop is vectorised.
    """
    changed = np.int32(0)
    for k in range(_Index(len(own))):
        colour = _drawn(beside[k], beside[k + _Index(1)], above[k], below[k], weights, random[k])
        difference = np.uint8((colour ^ own[k]) & moving[k])
        own[k] ^= difference
        changed = np.int32(changed + np.int32(difference != 0))
    return int(changed)


@kernel
def _sweeps(colours: np.ndarray, layout: Layout, streams: np.ndarray, weights: Weights, out: np.ndarray) -> None:
    """One sweep of `colours` (L, L) for each row of `out`: equal pairs, sites changed, and the commonest's sites."""
    places, real, moving, copies, seam, reach, margin = layout
    size, half = len(colours), len(real) // 2
    grid = np.zeros(2 * half, np.uint8)
    words, marks = grid.view(np.uint64), real.view(np.uint64)
    random = np.empty(_CHUNK // 2, np.uint64)
    halves = random.view(np.uint32)
    for i in range(size):
        for j in range(size):
            grid[places[i, j]] = colours[i, j]
    _copy_border(grid, copies)
    for step in range(len(out)):
        changed = 0
        for parity in range(2):
            for first in range(margin, half - margin, _CHUNK):
                number = min(_CHUNK, half - margin - first)
                fill(streams, random, number // 2)
                here, west = parity * half + first, (1 - parity) * half + first + parity - 1
                changed += _update(
                    grid[here : here + number], moving[here:], grid[west:], grid[west - reach :],
                    grid[west + reach + 1 :], weights, halves,
                )  # fmt: skip
            _copy_border(grid, copies)
        for k in range(len(seam)):
            if k % _CHUNK == 0:
                fill(streams, random, (min(_CHUNK, len(seam) - k) + 1) // 2)
            a, b, c, d = grid[seam[k, 1]], grid[seam[k, 2]], grid[seam[k, 3]], grid[seam[k, 4]]
            colour = _drawn(a, b, c, d, weights, halves[k % _CHUNK])
            changed += colour != grid[seam[k, 0]]
            grid[seam[k, 0]] = colour
        if len(seam):
            _copy_border(grid, copies)
        unlike = simd.spread(0)
        for parity in range(2):
            for word in range(margin // 8, (half - margin) // 8, simd.LANES):
                here, there = parity * half // 8 + word, (1 - parity) * half // 8 + word
                own, sites = simd.load(words, here), simd.load(marks, here)
                unlike += count(((own ^ load_bits(words, there, 8 * parity)) + _CARRY) & sites)
                unlike += count(((own ^ load_bits(words, there, 8 * (parity + reach))) + _CARRY) & sites)
        commonest, rest = 0, size * size
        for other in range(1, int(weights[0])):
            found = simd.spread(0)
            for word in range(margin // 8, (half - margin) // 8, simd.LANES):
                for here in (word, word + half // 8):
                    differs = (simd.load(words, here) ^ np.uint64(other) * _ONES) + _CARRY
                    found += count(~differs & simd.load(marks, here))
            commonest, rest = max(commonest, simd.total(found)), rest - simd.total(found)
        out[step, 0], out[step, 1], out[step, 2] = 2 * size * size - simd.total(unlike), changed, max(commonest, rest)
    for i in range(size):
        for j in range(size):
            colours[i, j] = grid[places[i, j]]


def advance(colours: np.ndarray, streams: np.ndarray, q: int, temperature: float, steps: int) -> np.ndarray:
    """Sweep `steps` times. Returns the equal pairs, the sites changed and the commonest colour's sites: (3, steps)."""
    weights = _Real(q), _Real(math.exp(1 / temperature)), _Real(math.expm1(1 / temperature))
    _sweeps(colours, _layout(len(colours)), streams, weights, out := np.empty((steps, 3), np.int64))
    return out.T


def turn(size: int, site: tuple[int, int]) -> int:
    """Which of a sweep's random 32-bit numbers the site takes. Of two neighbours, the lower goes first."""
    layout = _layout(size)
    place, half = int(layout.places[site]), len(layout.real) // 2
    if layout.moving[place]:
        return place - layout.margin * (3 if place >= half else 1)
    return 2 * (half - 2 * layout.margin) + int(np.flatnonzero(layout.seam[:, 0] == place)[0])
