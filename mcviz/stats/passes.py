"""The two compiled passes over a long chain. Neither copies it, and neither holds the GIL."""

import math
from typing import Any, NamedTuple

import numpy as np

from mcviz.core.jit import inline, kernel, unordered

SIDE = 1 << 14  # Classes on each side of the centre.


class Grid(NamedTuple):
    """Classes whose width grows with their distance from `centre`, so heavy tails cost no resolution.

    The bits of a positive float rise with its logarithm: a class is a stretch of them, from `base` up.
    """

    centre: float
    base: int
    shift: int
    scale: float  # Brings distances near 1, so that their squares neither overflow nor vanish.

    @classmethod
    def around(cls, sample: np.ndarray) -> "Grid":
        """With room for draws 4 times nearer to the median than any in `sample`, and 16 times further."""
        centre = float(np.quantile(sample, 0.5, method="lower"))
        distances = abs(sample[sample != centre] - centre)
        if not distances.size:
            return cls(centre, 0, 49, 1.0)  # The 63 bits of any distance, less 49, number SIDE classes.
        base, top = (int(bits) for bits in np.array([distances.min() / 4, distances.max() * 16]).view(np.int64))
        return cls(centre, base, ((top - base) // SIDE).bit_length(), unit(distances.max()))


@kernel
def unit(size: float) -> float:
    """A power of two that brings `size` near 1. Multiplying by it loses no digits."""
    return math.ldexp(1.0, min(1000, -math.frexp(size)[1]))  # Capped short of overflow, at 2¹⁰²⁴.


@unordered
def sum_of(x: np.ndarray) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i]
    return total


@unordered
def dot(x: np.ndarray, y: np.ndarray) -> float:
    """Over the length of `y`."""
    total = 0.0
    for i in range(len(y)):
        total += x[i] * y[i]
    return total


@inline
def _class_of(offset: float, grid: Grid) -> np.uint64:
    """The class of a draw this far from the centre, from 0 to 2 × SIDE − 1 in rising order."""
    bits: Any = np.float64(abs(offset)).view(np.int64)
    rung = min(max(bits - grid.base, 0) >> grid.shift, SIDE - 1)
    return np.uint64(SIDE + (rung ^ -np.int64(offset < 0)))


@kernel
def count(chain: np.ndarray, grid: Grid, counts: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> tuple:
    """Add each draw x of `chain` (draws,) to its class. Returns Σz and Σz², where z = (x − centre) × scale.

    `counts`, `lows` and `highs` are (2 × SIDE,): how many draws each class has, and the least and greatest.
    """
    total = squares = 0.0
    for i in range(len(chain)):
        x = np.float64(chain[i])
        offset = x - grid.centre
        k = _class_of(offset, grid)
        counts[k] += 1
        if x < lows[k]:  # min and max are slower where draws repeat.
            lows[k] = x
        if x > highs[k]:
            highs[k] = x
        total += offset * grid.scale
        squares += (offset * grid.scale) ** 2
    return total, squares


@kernel
def block_sums(chain: np.ndarray, grid: Grid, table: np.ndarray, width: int, out: np.ndarray) -> None:
    """Over each block of `width` draws x, sum (x − centre) × scale and the six entries of each draw's class.

    `chain` is (draws,), `table` is (2 × SIDE, 6), and `out` is (7, blocks). Draws after the last block are ignored.
    """
    for block in range(out.shape[1]):
        part = chain[block * width : (block + 1) * width]
        total = a = b = c = d = e = f = 0.0
        for i in range(len(part)):
            offset = np.float64(part[i]) - grid.centre
            k = _class_of(offset, grid)
            total += offset
            a, b, c = a + table[k, 0], b + table[k, 1], c + table[k, 2]
            d, e, f = d + table[k, 3], e + table[k, 4], f + table[k, 5]
        for row, value in enumerate((total * grid.scale, a, b, c, d, e, f)):
            out[row, block] = value
