"""All that a chain of the Gibbs tab carries, and how the samplers that tune themselves start and run on it."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from mcviz.compiler.native import Density
from mcviz.sim.gibbs.moves import KEPT, MOST_LEAPS
from mcviz.sim.gibbs.peaks import MOST_RUNGS, reference
from mcviz.sim.gibbs.settings import Params, sampled
from mcviz.sim.samplers import adaptive, chain, nuts, tempering
from mcviz.sim.sfc import seed_streams

REMEMBERED = 60  # Steps of the ladder's history.
_ACCEPTANCE, _REACH = 0.35, 1.7  # Best for a random walk on a normal in the plane: its rate, and its step in sds.


class State(NamedTuple):
    """The parts of a `chain.State`, a `Shape`, a `Tree` and a `Ladder`. Points are in the sampler's coordinates."""

    point: ndarray
    made: ndarray
    moves: ndarray
    trajectory: ndarray
    mean: ndarray
    covariance: ndarray
    root: ndarray
    size: ndarray  # Of adaptive Metropolis's step, in the sds that it has learnt.
    control: ndarray
    trail: ndarray
    points: ndarray
    rungs: ndarray
    routes: ndarray
    history: ndarray
    stream: ndarray

    @classmethod
    def blank(cls) -> "State":
        shape, tree = (2, (2, 2), (2, 2), 2), (nuts.ENTRIES, (2**nuts.DEEPEST, 3))
        ladder = ((MOST_RUNGS, *rest) for rest in ([2], [tempering.COLUMNS], [tempering.MOVES + 1, 2]))
        floats = [np.zeros(size) for size in (*shape, *tree, *ladder)]
        others = [np.zeros((MOST_RUNGS, REMEMBERED), np.uint8), np.zeros((4, 1), np.uint64)]
        return cls._make([*chain.new_state(2, KEPT, MOST_LEAPS + 1), *floats, *others])

    @property
    def walk(self) -> chain.State:
        return chain.State(self.point, self.made, self.moves, self.trajectory)

    @property
    def shape(self) -> adaptive.Shape:
        return adaptive.Shape(self.mean, self.covariance, self.root)

    def ladder(self, count: int) -> tempering.Ladder:
        parts = self.points[:count], self.rungs[:count], self.routes[:count], self.history[:count]
        return tempering.Ladder(*parts, self.stream)

    def could_be(self, p: Params) -> bool:
        """Whether what has been learnt is fit to go on from."""
        if p.sampler == "tempering":
            ladder = self.ladder(p.rungs)
            betas, sizes, replicas = ladder.rungs[:, [tempering.BETA, tempering.SIZE, tempering.REPLICA]].T
            ordered = betas[0] == 1 and betas[-1] == 0 and (np.diff(betas) <= 0).all() and betas[-2] > 0
            placed = all(sampled(p).allows(*point) for point in ladder.points) and (ladder.rungs[:, 2:5] >= 0).all()
            return bool(ordered and placed and (sizes > 0).all() and sorted(replicas) == list(range(p.rungs)))
        learnt = np.r_[self.covariance.flat, self.root.flat, self.size, self.control]
        return bool(np.isfinite(learnt).all() and abs(self.trail[0, 0]) < len(self.trail))


def _steps(p: Params) -> ndarray:
    return np.array([p.scale, p.scale * p.stretch])


def forget(state: State, p: Params, rng: np.random.Generator) -> None:
    """Go back to the steps that the parameters give, as a warm-up is about to begin."""
    state.stream[:] = seed_streams(rng, 1)
    if p.sampler == "tempering":
        return tempering.begin(state.ladder(p.rungs), state.point, _steps(p), reference(sampled(p), p.peaks))
    adaptive.guess(state.shape, state.point, _steps(p) / (_REACH if p.sampler == "adaptive" else 1))
    state.size[:], state.control[[nuts.STEP, nuts.TARGET]] = _REACH, (1, p.adapt_delta)
    nuts.restart(state.control)


def advance(density: Density, state: State, p: Params, rng: np.random.Generator, out: ndarray) -> None:
    """For the samplers that adapt."""
    if len(out) and not state.made[0]:
        forget(state, p, rng)
    scale = state.size if p.sampler == "adaptive" else _steps(p)
    tuning = chain.Tuning(scale, state.mean, warm_up=p.adapt, acceptance=_ACCEPTANCE, halving=p.halving)
    if p.sampler == "adaptive":
        adaptive.adaptive_metropolis(density, state.walk, tuning, state.shape, rng, out)
    elif p.sampler == "nuts":
        tree = adaptive.Tree(state.control, state.stream, state.trail)
        adaptive.no_u_turn(density, state.walk, tuning, state.shape, tree, out)
    else:
        tempering.tempering(density, state.walk, tuning, state.ladder(p.rungs), reference(sampled(p), p.peaks), out)
