"""The random variates that a model's machine code calls, with the stream that lies in its memory."""

from mcviz.compiler.loops import STREAM
from mcviz.compiler.machine import bits
from mcviz.core.jit import c_function, inline
from mcviz.sim import variates
from mcviz.sim.sfc import Stream


@inline
def stream_of(memory: int) -> Stream:
    """Take it out, to be given back by `keep`."""
    words = bits(memory)
    return words[STREAM], words[STREAM + 1], words[STREAM + 2], words[STREAM + 3]


@inline
def keep(memory: int, drawn: tuple[float, Stream]) -> float:
    """Put the stream back, and give the variate."""
    words = bits(memory)
    words[STREAM], words[STREAM + 1], words[STREAM + 2], words[STREAM + 3] = drawn[1]
    return drawn[0]


@c_function
def runif(memory: int) -> float:
    return keep(memory, variates.uniform(stream_of(memory)))


@c_function
def rnorm(memory: int) -> float:
    return keep(memory, variates.normal(stream_of(memory)))


@c_function
def rgamma(memory: int, shape: float) -> float:
    return keep(memory, variates.gamma_of(shape, stream_of(memory)))


@c_function
def rpois(memory: int, mean: float) -> float:
    return keep(memory, variates.poisson(mean, stream_of(memory)))


@c_function
def rbinom(memory: int, size: float, chance: float) -> float:
    return keep(memory, variates.binomial(size, chance, stream_of(memory)))


VARIATES = {"runif": runif, "rnorm": rnorm, "rgamma": rgamma, "rpois": rpois, "rbinom": rbinom}
