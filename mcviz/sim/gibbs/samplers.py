"""The Gibbs tab's samplers: the general ones in two dimensions, and the exact draw that only the normal allows."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from mcviz.compiler.native import Density
from mcviz.core.jit import kernel
from mcviz.sim.gibbs.moves import Pair
from mcviz.sim.gibbs.targets import Target
from mcviz.sim.samplers.chain import State, Tuning, move_along
from mcviz.sim.samplers.kernels import componentwise, hmc, independence, mala, random_walk, slice_within_gibbs


@kernel
def exact_gibbs(rho: float, state: State, rng: Generator, out: np.ndarray) -> None:
    """θ₁ | θ₂ ~ N(ρθ₂, 1 − ρ²), then θ₂ | θ₁ likewise (Geman and Geman 1984). `out` is (steps, 3)."""
    now, sd = (state.point[0], state.point[1]), math.sqrt(1 - rho * rho)
    for i in range(len(out)):
        for axis in range(2):
            mean, z = rho * now[1 - axis], rng.standard_normal()
            new = mean + sd * z
            if len(out) - i <= len(state.moves):  # Keeping the state up at every step would cost a third more.
                state.point[1 - axis], gain = now[1 - axis], (((now[axis] - mean) / sd) ** 2 - z * z) / 2
                move_along(state, (0, 1), axis, (now[axis], new, mean, sd), (gain, -gain, 0.0, True), out, i)
            else:
                state.made[0] += 1
            now = (now[0], new) if axis else (new, now[1])
        out[i, 0], out[i, 1], out[i, 2] = now[0], now[1], 1.0


@kernel
def to_funnel(rows: np.ndarray) -> None:
    """θ₁ = z exp(θ₂/2), in place, for `rows` that begin with z and θ₂. NumPy might round by their number."""
    for i in range(len(rows)):
        rows[i, 0] *= math.exp(rows[i, 1] / 2)


class Sampler(NamedTuple):
    title: str
    run: Callable[[Density, State, Tuning, Generator, np.ndarray], None] | None  # None if it is called otherwise.
    reach: float  # A good scale, as a multiple of the target's size as `gauge` measures it.
    gauge: Callable[[Target], Pair]
    proposes: Literal["normal", "slice", "trajectory", "tree", "swaps"] = "normal"
    moves: int = 1  # In one step.
    certain: bool = False  # Its ratio is always 1.
    local: bool = True  # Its proposal follows the chain.
    asymmetric: bool = False  # Leaving out the Hastings correction would bias it.
    adapts: bool = False  # It tunes itself in a warm-up.
    flags: int = 0  # How many of the model's it reports.


GIBBS = Sampler("Gibbs", None, 3.0, Target.spreads, moves=2, certain=True)
SAMPLERS = {
    # A bracket that is too wide costs little, as it shrinks geometrically.
    "gibbs": Sampler("Slice within Gibbs", slice_within_gibbs, 3.0, Target.spreads, "slice", moves=2, certain=True),
    "componentwise": Sampler("Component-wise Metropolis", componentwise, 2.4, lambda aim: aim.strides(), moves=2),
    "random-walk": Sampler("Random-walk Metropolis", random_walk, 2.0, lambda aim: aim.strides()),
    "independence": Sampler("Independence sampler", independence, 1.5, Target.spreads, local=False, asymmetric=True),
    "mala": Sampler("MALA", mala, 1.2, lambda aim: aim.widths(), asymmetric=True),
    "hmc": Sampler("HMC", hmc, 0.4, lambda aim: aim.widths(), "trajectory", flags=1),
    "nuts": Sampler("NUTS", None, 0.8, lambda aim: aim.widths(), "tree", adapts=True, flags=3),
    "adaptive": Sampler("Adaptive Metropolis", None, 1.0, lambda aim: aim.widths(), adapts=True),
    "tempering": Sampler("Parallel tempering", None, 1.7, lambda aim: aim.widths(), "swaps", adapts=True),
}
_SHORT = "Gibbs", "Component-wise", "Random walk", "Independence", "MALA", "HMC", "NUTS", "Adaptive", "Tempering"
LABELS = dict(zip(SAMPLERS, _SHORT, strict=True))
