"""A lattice's random numbers: eight SFC64 streams that advance together as Lanes, and a ninth for single draws."""

import numpy as np

from mcviz.sim import sfc
from mcviz.sim.jit import inline
from mcviz.sim.lattice import simd
from mcviz.sim.lattice.simd import LANES, Lanes

Generator = tuple[Lanes, Lanes, Lanes, Lanes]
_ROW = LANES + 1


def new_streams(rng: np.random.Generator) -> np.ndarray:
    return sfc.seed_streams(rng, _ROW)


@inline
def resume(streams: np.ndarray) -> Generator:
    return simd.load(streams, 0), simd.load(streams, _ROW), simd.load(streams, 2 * _ROW), simd.load(streams, 3 * _ROW)


@inline
def suspend(streams: np.ndarray, generator: Generator) -> None:
    for part in range(4):
        simd.store(streams, part * _ROW, generator[part])


@inline
def next_lanes(generator: Generator) -> tuple[Lanes, Generator]:
    """512 random bits, and the generator after them."""
    word, a, b, c, counter = sfc.next_word(*generator)
    return word, (a, b, c, counter)


@inline
def uniform(streams: np.ndarray) -> float:
    """A number from [0, 1), drawn from the ninth stream."""
    word, a, b, c, counter = sfc.next_word(streams[0, LANES], streams[1, LANES], streams[2, LANES], streams[3, LANES])
    streams[0, LANES], streams[1, LANES], streams[2, LANES], streams[3, LANES] = a, b, c, counter
    return np.int64(word >> np.uint64(11)) * 2.0**-53
