"""A crude search for starts that fit the data, where those near the middle of the priors are absurd.

From such a start, a growth curve settles on the plateau where noise explains everything, and a trajectory overflows.
"""

import numpy as np

from mcviz.compiler.bugs.nodes import Nodes
from mcviz.compiler.expression import ZERO, load
from mcviz.compiler.graph import Graph
from mcviz.compiler.loops import Loop, Plan, Write, assign
from mcviz.compiler.machine import Machine, run
from mcviz.core.jit import kernel
from mcviz.sim.bugs.posterior import Posterior, fused
from mcviz.sim.bugs.variates import VARIATES

_CLIMBS, _TRIES_EACH = 16, 150  # At most, and the tries for each node in one.
_COST = 2e7  # Of them all, in nanoseconds by count.
_GAIN = 0.01  # The data must gain this much, so that no node follows its prior alone, as a precision would to zero.


@kernel
def _climb(memory: np.ndarray, plan: int, scores: np.ndarray, places: np.ndarray, steps: np.ndarray) -> float:
    """Change each place in turn by a relative step, and keep what helps. `scores` are the data's and the priors'."""
    run(memory.ctypes.data, plan)
    fit, prior = memory[scores[0]], memory[scores[1]]
    for i in range(len(steps)):
        before = memory[places[i]]
        memory[places[i]] += (1 + abs(before)) * steps[i]
        run(memory.ctypes.data, plan)
        if memory[scores[0]] > fit + _GAIN and np.inf > memory[scores[0]] + memory[scores[1]] > fit + prior:
            fit, prior = memory[scores[0]], memory[scores[1]]
        else:
            memory[places[i]] = before
    return fit + prior


def roots_of(posterior: Posterior) -> list[Nodes]:
    """The unknowns that have no unknown parent."""
    return [n for n in posterior.unknowns if all(map(posterior.graph.is_known, (*n.values, n.lower, n.upper)))]


class Climb:
    """`placing` works out every node of the `graph` from the numbers at `kept`. The others follow the roots."""

    def __init__(self, posterior: Posterior, graph: Graph, placing: Plan, kept: np.ndarray) -> None:
        roots, scores = roots_of(posterior), graph.allocate(2, 0.0)
        loops = [
            Loop(len(term.slots), [Write(load(scores[int(term.nodes in roots)]), term.density + term.wall, "+")])
            for term in posterior.terms
            if term.nodes.observed or term.nodes in roots
        ]
        plans = {"score": placing + assign(scores, ZERO) + fused(loops)}
        self._machine = Machine(plans, graph.image[: graph.size], kept, VARIATES, brief=True)
        self._scores, self._kept = self._machine.index(scores), kept

    def best(self, image: np.ndarray, addresses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Values for these addresses, from the highest of several climbs. The image has all the others."""
        machine, memory = self._machine, self._machine.image.copy()
        memory[machine.index(self._kept)], places = image[self._kept], machine.index(addresses)
        affordable = int(_COST / machine.costs["score"]) + 1
        tries, best = min(affordable, _TRIES_EACH * len(places)), (-np.inf, memory[places])
        for _ in range(min(_CLIMBS, affordable // tries)):
            memory[places] = rng.uniform(-2, 2, len(places))
            steps = 10 ** rng.uniform(-2, 0.2, tries) * rng.choice([-1, 1], tries)
            if (
                height := _climb(memory, machine.plans["score"], self._scores, rng.choice(places, tries), steps)
            ) > best[0]:
                best = height, memory[places]
        return best[1]
