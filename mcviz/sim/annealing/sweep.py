"""Single-site updates with couplings and fields that differ by site, vectorised over each checkerboard colour.

The lattice is padded with copies of its opposite edges to an odd width. Sites then alternate in colour along
the flattened array, and within one colour every site's neighbours lie at the same four offsets. A periodic
lattice with an odd side has no checkerboard: its last row or column, the seam, is updated site by site.

Energy changes are exact integers. Only the probability of a flip is rounded, to float32.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mcviz.core.jit import inline, kernel
from mcviz.sim.annealing.instance import Instance
from mcviz.sim.sfc import Word

F = np.float32
_GOLDEN = Word(0x9E3779B97F4A7C15)
_CHUNK = 1024  # Sites whose random numbers are drawn at once: they stay in the fastest cache.
# The polynomial that equals 2^x at the Chebyshev points of [−½, ½], from x⁰ up. Its error is 3×10⁻⁹.
_POWERS = tuple(map(F, (1.0, 0.69314721, 0.24022651, 5.5503272e-2, 9.6180567e-3, 1.3400428e-3, 1.5461445e-4)))
_ROUND = F(3 * 2**22)  # Adding it rounds to a whole number, which is left in the lowest bits.
_CERTAIN = F(40)  # Odds of 2⁴⁰ are beyond what 31 random bits can tell from certainty.


class Layout(NamedTuple):
    """An instance in the kernel's order: all the sites of one colour, then all those of the other."""

    width: int
    weights: np.ndarray  # Right, down and field.
    movable: np.ndarray  # Neither padding nor seam.
    copies: np.ndarray  # For each site of the padding, where it is and what it copies, sorted by the latter.
    seam: np.ndarray  # For each site of the seam, where it is and where its four neighbours are.


def _pack(array: np.ndarray) -> np.ndarray:
    rows, columns = array.shape
    padded = np.zeros((rows + 2 + rows % 2, columns + 2 | 1), array.dtype)
    padded[1 : rows + 1, 1 : columns + 1] = array
    padded[0], padded[rows + 1] = padded[rows], padded[1]
    padded[:, 0], padded[:, columns + 1] = padded[:, columns], padded[:, 1]
    return np.concatenate([padded.ravel()[::2], padded.ravel()[1::2]])


def _unpack(packed: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    flat = np.empty_like(packed)
    flat[::2], flat[1::2] = packed.reshape(2, -1)
    return flat.reshape(-1, shape[1] + 2 | 1)[1 : shape[0] + 1, 1 : shape[1] + 1]


@lru_cache(maxsize=2)
def _layout(instance: Instance) -> Layout:
    rows, columns = instance.shape
    weights = np.stack([_pack(array) for array in instance.weights])
    everywhere = np.arange(weights.shape[1], dtype=np.uint32)
    place = _unpack(everywhere, instance.shape)
    in_seam = np.zeros(instance.shape, bool)
    in_seam[-1] |= instance.wraps[0] and rows % 2 == 1
    in_seam[:, -1] |= instance.wraps[1] and columns % 2 == 1
    movable = np.zeros(len(everywhere), bool)
    movable[place] = ~in_seam
    i, j = np.nonzero(in_seam)
    seam = np.c_[place[i, j], place[i, j - 1], place[i, (j + 1) % columns], place[i - 1, j], place[(i + 1) % rows, j]]
    source = _pack(place)
    padding = np.flatnonzero((source != everywhere) & (source != 0) & any(instance.wraps))
    padding = padding[np.argsort(source[padding], kind="stable")]
    return Layout(columns + 2 | 1, weights, movable, np.c_[everywhere[padding], source[padding]], seam)


@inline
def _mix(counter: Word) -> Word:
    """The output of SplitMix64. Each word depends on its counter alone, so many are drawn side by side."""
    word = (counter ^ (counter >> Word(30))) * Word(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> Word(27))) * Word(0x94D049BB133111EB)
    return word ^ (word >> Word(31))


@inline
def odds(exponent: F, heat_bath: bool) -> F:
    """One over the probability of a flip, where e^(ΔH/T) = 2^`exponent`, for exponents within ±90."""
    shifted = exponent + _ROUND
    x = exponent - (shifted - _ROUND)
    c, square = _POWERS, x * x
    # Estrin's scheme: the length of the chain of operations, not their number, limits the speed.
    power = (c[0] + c[1] * x) + square * (c[2] + c[3] * x) + square * square * (c[4] + c[5] * x + c[6] * square)
    power = np.int32(F(power).view(np.int32) + (F(shifted).view(np.int32) << 23)).view(F)
    # The paper's rule proposes the opposite spin half of the time.
    return F(1) + power if heat_bath else F(2) * (power if power > F(1) else F(1))


@inline
def _flips(cost: int, cold: F, heat_bath: bool, bits: np.uint32) -> np.bool:
    exponent = max(min(F(cost) * cold, _CERTAIN), -_CERTAIN)
    return (F(np.int32(bits >> 1)) + F(0.5)) * odds(exponent, heat_bath) < F(2**31)


@kernel
def _stretch(
    layout: Layout,
    spins: np.ndarray,
    first: int,
    east: int,
    bits: np.ndarray,
    costs: np.ndarray,
    cold: F,
    heat_bath: bool,
) -> tuple[int, int]:
    """Update a site for each of `bits`, from `first` on. Returns half the change in energy, and the flips.

    `east` is the first site's neighbour on the right. `bits` and `costs` are overwritten.
    """
    reach = layout.width // 2
    west, south, north = east - 1, east + reach, east - reach - 1
    right, down, field = layout.weights[0], layout.weights[1], layout.weights[2]
    here, movable, h = spins[first:], layout.movable[first:], field[first:]
    x_east, x_west, x_south, x_north = spins[east:], spins[west:], spins[south:], spins[north:]
    j_east, j_west, j_south, j_north = right[first:], right[west:], down[first:], down[north:]
    # Three short loops run faster than one long one, whose operations wait on each other.
    for k in range(len(bits)):
        pull = j_east[k] * x_east[k] + j_west[k] * x_west[k] + j_south[k] * x_south[k] + j_north[k] * x_north[k]
        costs[k] = (pull + h[k]) * here[k]
    flips = np.int32(0)
    for k in range(len(bits)):
        flip = _flips(costs[k], cold, heat_bath, bits[k]) & movable[k]
        here[k] ^= -2 * flip
        bits[k] = flip
        flips = np.int32(flips + flip)
    change = 0
    for k in range(len(bits)):
        change += costs[k] & -np.int64(bits[k])
    return change, int(flips)


@kernel
def _sweeps(
    layout: Layout,
    spins: np.ndarray,
    best: np.ndarray,
    stream: np.ndarray,
    colds: np.ndarray,
    heat_bath: bool,
    energy: int,
    lowest: int,
    out: np.ndarray,
) -> None:
    weights, copies, seam = layout.weights, layout.copies, layout.seam
    split = 0
    while split < len(copies) and copies[split, 1] < len(spins) // 2:
        split += 1
    words, counter = np.empty(_CHUNK // 2, Word), stream[0]
    bits, costs = words.view(np.uint32), np.empty(_CHUNK, weights.dtype)
    half, reach = len(spins) // 2, layout.width // 2
    for step in range(len(out)):
        cold, flips = colds[step], 0
        for colour in range(2):
            first, east = colour * half + reach + 1 - colour, (1 - colour) * half + reach + 1
            for done in range(0, half - layout.width, _CHUNK):
                count = min(_CHUNK, half - layout.width - done)
                for i in range((count + 1) // 2):
                    counter += _GOLDEN
                    words[i] = _mix(counter)
                change, flipped = _stretch(
                    layout, spins, first + done, east + done, bits[:count], costs, cold, heat_bath
                )
                energy += 2 * change
                flips += flipped
            for i in range(split * colour, len(copies) if colour else split):
                spins[copies[i, 0]] = spins[copies[i, 1]]
        for i in range(len(seam)):
            site, west, east, north, south = seam[i, 0], seam[i, 1], seam[i, 2], seam[i, 3], seam[i, 4]
            pull = weights[0, site] * spins[east] + weights[0, west] * spins[west] + weights[2, site]
            cost = (pull + weights[1, site] * spins[south] + weights[1, north] * spins[north]) * spins[site]
            counter += _GOLDEN
            flip = _flips(cost, cold, heat_bath, np.uint32(_mix(counter)))
            spins[site] ^= -2 * flip
            energy += 2 * cost * flip
            flips += 1 if flip else 0
        for i in range(len(copies) if len(seam) else 0):
            spins[copies[i, 0]] = spins[copies[i, 1]]
        if energy < lowest:
            lowest = energy
            for i in range(len(spins)):
                best[i] = spins[i]
        out[step, 0], out[step, 1], out[step, 2] = energy, lowest, flips
    stream[0] = counter


def sweep(
    instance: Instance,
    spins: np.ndarray,
    best: np.ndarray,
    stream: np.ndarray,
    temperatures: np.ndarray,
    heat_bath: bool,
) -> np.ndarray:
    """Visit every site once at each temperature, updating `spins`, the `best` seen after a step, and `stream`.

    Returns a row for each step: the energy and the lowest so far, in the instance's units, and the flips.
    """
    # At T = 0 a finite stand-in for 1/T keeps the chance of a flip that costs nothing at a half.
    colds = (2 / np.log(2) / np.maximum(temperatures * instance.scale, 1e-6)).astype(F)
    packed, lowest = _pack(spins), instance.energy(best)
    better, out = np.empty_like(packed), np.empty((len(colds), 3), np.int64)
    _sweeps(_layout(instance), packed, better, stream, colds, heat_bath, instance.energy(spins), lowest, out)
    spins[...] = _unpack(packed, instance.shape)
    if len(out) and out[-1, 1] < lowest:
        best[...] = _unpack(better, instance.shape)
    return out
