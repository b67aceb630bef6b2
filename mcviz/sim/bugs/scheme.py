"""One way to sample a posterior: an update for every node, compiled into a step."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mcviz.compiler.bugs.nodes import Nodes
from mcviz.compiler.bugs.syntax import Statement
from mcviz.compiler.flow import forward
from mcviz.compiler.loops import AGE, DIVERGED, NOTHING, STREAM, WARM_UP, Plan
from mcviz.compiler.machine import Machine, run
from mcviz.core.draws import DIVERGENT, ENERGY, TREE_DEPTH
from mcviz.core.jit import kernel
from mcviz.sim.bugs.joint import Joint, leap_cost
from mcviz.sim.bugs.posterior import Posterior
from mcviz.sim.bugs.variates import VARIATES
from mcviz.sim.sfc import seed_streams

FLAGS = DIVERGENT, ENERGY, TREE_DEPTH


class Update(NamedTuple):
    """How the nodes of a statement are updated."""

    kind: str  # conjugate, block, exact, slice, nuts, random-walk or forward.
    family: str  # Of the full conditional, if conjugate.
    detail: str


class Move(NamedTuple):
    nodes: Sequence[Nodes]
    update: Update
    plan: Plan


class Way(NamedTuple):
    moves: Sequence[Move]  # Gibbs updates.
    together: Sequence[Nodes]  # Those that move as one point.


@kernel
def take_steps(memory: np.ndarray, plan: int, columns: np.ndarray, out: np.ndarray) -> None:
    """Run the plan once for each row of `out` (steps, columns), which gets the numbers at the first `columns`."""
    for row in range(len(out)):
        run(memory.ctypes.data, plan)
        memory[AGE] += 1
        for j in range(out.shape[1]):
            out[row, j] = memory[columns[j]]


class Scheme:
    """A step makes the `moves`, moves the `together` nodes and runs `record`. A row has `columns`, then `FLAGS`."""

    def __init__(
        self, posterior: Posterior, moves: Sequence[Move], together: Sequence[Nodes], walking: bool, record: Plan,
        columns: np.ndarray,
    ) -> None:  # fmt: skip
        self.moves, self.together, self._walking = moves, together, walking
        self.joint = joint = Joint(posterior, list(together), walking, not moves) if together else None
        graph, scalars = (joint or posterior).graph, list(posterior.network.scalars.values())
        update = [step for move in moves for step in move.plan] + (joint.plan if joint else [])
        begin = forward(posterior.flow.stages(posterior.needed)) + (joint.begin if joint else [])
        columns = np.r_[columns, DIVERGED, joint.reports if joint else graph.allocate(2, 0.0)]
        kept = np.concatenate([posterior.free, columns, scalars, joint.kept if joint else []]).astype(np.int64)
        plans = {"step": update + record, "begin": begin, "density": joint.density if joint else []}
        self.machine = Machine(plans, graph.image[: graph.size], kept, VARIATES)
        self._free, self._columns = self.machine.index(posterior.free), self.machine.index(columns)
        self.width = len(self._columns)

    @property
    def updates(self) -> dict[Statement, Update]:
        found = {}
        for nodes in self.together:
            if self._walking:
                update = Update("random-walk", "", "Moved with all continuous nodes by one random-walk proposal.")
            else:
                uncentred = ", non-centred as far as helps" * bool(self.joint and nodes in self.joint.uncentred)
                update = Update("nuts", "", f"Moved with the other continuous nodes by NUTS{uncentred}.")
            found[nodes.statement] = update
        return found | {nodes.statement: move.update for move in self.moves for nodes in move.nodes}

    def memory(self, rng: np.random.Generator) -> np.ndarray:
        """For a new chain."""
        memory = self.machine.image.copy()
        memory.view(np.uint64)[STREAM : STREAM + 4] = seed_streams(rng, 1)[:, 0]
        return memory

    def values(self, memory: np.ndarray) -> np.ndarray:
        return memory[self._free]

    def recorded(self, memory: np.ndarray) -> np.ndarray:
        """The row that the latest step gave."""
        return memory[self._columns]

    def begin(self, memory: np.ndarray, values: np.ndarray, constants: Mapping[int, float], warm_up: int) -> None:
        """Start a segment. What the samplers have learnt so far is where their adaptation starts."""
        memory[self._free], memory[AGE], memory[WARM_UP] = values, 0, warm_up
        memory[self.machine.index(list(constants))] = list(constants.values())
        self.machine.run("begin", memory)

    def work(self, memory: np.ndarray) -> float:
        """Rough nanoseconds that a new chain has taken so far. They are counted, and so are the same every time."""
        return self.cost(memory[AGE], self.joint.gradients(self.machine, memory) if self.joint else 0)

    def cost(self, steps: float, gradients: float) -> float:
        costs = self.machine.costs
        return steps * costs["step"] + (
            gradients * (costs["density"] + leap_cost(self.joint.size)) if self.joint else 0
        )

    def could_be(self, memory: np.ndarray, warm_up: int) -> bool:
        """No other number in memory can lead a plan astray: an index is checked where it is used."""
        return bool(
            memory[WARM_UP] == warm_up
            and 0 <= memory[AGE] < 2**53
            and memory[AGE] % 1 == 0
            and np.isnan(memory[NOTHING])
        )

    def advance(self, memory: np.ndarray, out: np.ndarray) -> None:
        while True:
            adapting = self.joint and len(out) and memory[AGE] < memory[WARM_UP]
            count = self.joint.adapt(self.machine, memory) if self.joint and adapting else len(out)
            take_steps(memory, self.machine.plans["step"], self._columns, out[:count])
            if not len(out := out[count:]):
                return
