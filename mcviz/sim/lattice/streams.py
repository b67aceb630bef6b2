"""A lattice's random numbers: eight SFC64 streams that advance together as Lanes, and a ninth for single draws.

The state is 29 words: a, b and c of the eight, the counter that they share, and the ninth's a, b, c and counter.
"""

import numpy as np

from mcviz.core.jit import inline
from mcviz.sim import sfc, variates
from mcviz.sim.lattice import simd
from mcviz.sim.lattice.simd import LANES, Lanes

Generator = tuple[Lanes, Lanes, Lanes, np.uint64]
_COUNTER = 3 * LANES  # Where the state holds the shared counter.
_A, _B, _C, _D = range(_COUNTER + 1, _COUNTER + 5)  # Where it holds the ninth stream.


def new_streams(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(0, 2**64, _D + 1, np.uint64)


@inline
def resume(streams: np.ndarray) -> Generator:
    """The eight streams as a tuple, which stays in registers."""
    return simd.load(streams, 0), simd.load(streams, LANES), simd.load(streams, 2 * LANES), streams[_COUNTER]


@inline
def suspend(streams: np.ndarray, generator: Generator) -> None:
    """Write back what `resume` took out."""
    a, b, c, streams[_COUNTER] = generator
    simd.store(streams, 0, a)
    simd.store(streams, LANES, b)
    simd.store(streams, 2 * LANES, c)


@inline
def next_lanes(generator: Generator) -> tuple[Lanes, Generator]:
    """512 random bits, and the generator after them."""
    word, a, b, c, counter = sfc.next_word(*generator)
    return word, (a, b, c, counter)


@inline
def fill(streams: np.ndarray, random: np.ndarray, words: int | np.int64) -> None:
    """Fill `random` with this many words, rounded up to whole Lanes."""
    generator = resume(streams)
    for first in range(0, words, LANES):
        lanes, generator = next_lanes(generator)
        simd.store(random, first, lanes)
    suspend(streams, generator)


@inline
def uniform(streams: np.ndarray) -> float:
    """A number between 0 and 1, drawn from the ninth stream."""
    u, stream = variates.uniform((streams[_A], streams[_B], streams[_C], streams[_D]))
    streams[_A], streams[_B], streams[_C], streams[_D] = stream
    return u


def single_draws(streams: np.ndarray, count: int) -> list[float]:
    """What the next calls of `uniform` will return. The streams are left as they are."""
    return variates.coming_uniforms(streams[_A:], count)


def single_stream(streams: np.ndarray) -> np.ndarray:
    """The ninth, as a view for `sfc.load`."""
    return streams[_A:].reshape(4, 1)
