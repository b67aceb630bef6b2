"""The Ising model of §2: P(x) ∝ exp(−H/T) on an L×L lattice, with H = −Σxₛxₜ − hΣxₛ over adjacent pairs."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mcviz.core.draws import Draws, Exact
from mcviz.core.errors import InputError
from mcviz.core.model import Model
from mcviz.core.params import MOST_STEPS
from mcviz.core.spec import Finding
from mcviz.sim import lattice
from mcviz.sim.ising import checks, correlation
from mcviz.sim.ising import quantities as measured
from mcviz.sim.ising.exact import CRITICAL, infinite_correlation_length
from mcviz.sim.ising.settings import PRESETS, Params, Stroke
from mcviz.sim.lattice import clusters
from mcviz.stats import summarise_draws

STAGES = (1, 10, 50, 100)  # The steps that Figure 2 shows.
_LENGTH = "Correlation length ξ"
_STARTS = ("down", "up", "random")


class State(NamedTuple):
    spins: np.ndarray  # 1 is up and 0 is down.
    flipped: np.ndarray  # The sites that the latest step changed, if it was a cluster step.
    streams: np.ndarray
    stages: np.ndarray  # The spins at each of STAGES, eight to a byte along each row.
    origin: np.ndarray  # The step at which the segment began.
    correlations: np.ndarray  # The segment's measurements.


class Picture(NamedTuple):
    sites: np.ndarray  # The spin, plus 2 where the latest step flipped a cluster.
    stages: np.ndarray  # Only those that have been reached may be read.
    correlations: np.ndarray


def applied_field(p: Params, steps: np.ndarray) -> np.ndarray:
    """The field during these steps. A ramp is a triangular wave that starts by rising from h."""
    return p.field + p.ramp * (1 - abs(4 * ((steps % p.ramp_period / p.ramp_period + 0.25) % 1) - 2))


def _paint(spins: np.ndarray, stroke: Stroke) -> None:
    """Set every site within the radius of a line segment."""
    spans = []
    for start, travel in ((stroke.row, stroke.down), (stroke.column, stroke.across)):
        low, high = min(start, start + travel) - stroke.radius, max(start, start + travel) + stroke.radius
        spans.append(np.arange(max(0, math.ceil(low)), min(len(spins), math.floor(high) + 1)))
    rows, columns = spans
    if not len(columns):
        return
    x, length = columns - stroke.column, max(stroke.down**2 + stroke.across**2, 1e-12)  # A dot has no length.
    for first in range(0, len(rows), 64):  # In strips, so that a wide brush needs little memory.
        strip = rows[first : first + 64]
        y = strip[:, None] - stroke.row
        along = np.clip((y * stroke.down + x * stroke.across) / length, 0, 1)
        near = (y - along * stroke.down) ** 2 + (x - along * stroke.across) ** 2 <= stroke.radius**2
        spins[strip[0] : strip[-1] + 1, columns[0] : columns[-1] + 1][near] = stroke.spin == "up"


def _begin_segment(state: State, step: int) -> None:
    state.origin[0] = step
    state.correlations[...] = 0
    if state.flipped.any():  # Writing would claim the memory of pages that are still untouched.
        state.flipped[...] = 0


def _move(state: State, p: Params, step: int, out: np.ndarray) -> None:
    field = applied_field(p, step + 1 + np.arange(len(out))) if p.ramp else p.field
    periodic = p.boundary == "periodic"
    if p.algorithm in clusters.ALGORITHMS:
        clusters.advance(state.spins, state.flipped, state.streams, p.algorithm, periodic, p.temperature, field, out)
    else:
        method = lattice.Method(p.algorithm, periodic, p.order, p.proposal_up)
        lattice.advance(state.spins, state.streams, method, p.temperature, field, out)


class Ising(Model[Params, State]):
    name = "ising"
    title = "Ising lattice"
    params = Params
    presets = PRESETS
    actions = {"paint": Stroke}
    quantities, derived = staticmethod(measured.columns), staticmethod(measured.derived)
    witnesses, remedies = staticmethod(checks.witnesses), staticmethod(checks.remedies)

    def exact(self, p: Params) -> Mapping[str, Exact]:
        return {} if p.ramp else measured.known(p)

    def stationary(self, p: Params) -> bool:
        return not p.ramp

    def init(self, p: Params, rng: np.random.Generator, chain: int) -> State:
        shape = (p.size, p.size)
        start = _STARTS[(_STARTS.index(p.start) + chain) % len(_STARTS)]
        spins = rng.integers(0, 2, shape, np.uint8) if start == "random" else np.full(shape, start == "up", np.uint8)
        stages = np.zeros((len(STAGES), p.size, -(-p.size // 8)), np.uint8)
        streams, blocks = lattice.new_streams(rng), correlation.new_blocks(p.size)
        return State(spins, np.zeros(shape, np.uint8), streams, stages, np.zeros(1, np.int64), blocks)

    def advance(self, state: State, p: Params, rng: np.random.Generator, step: int, out: np.ndarray) -> None:
        periodic, origin, end = p.boundary == "periodic", int(state.origin[0]), step + len(out)
        if step == end:  # The smallest lattice that uses the same kernels compiles them.
            small = Params({**p, "size": 2 + p.size % 2})
            spare = self.init(small, np.random.default_rng(0), 0)
            _move(spare, small, 0, out)
            correlation.measure(spare.correlations, spare.spins, periodic, 0, 0)
        while step < end:
            taken, age = correlation.next_age(p, max(0, step - origin))
            stop = min(end, origin + age, *(stage for stage in STAGES if stage > step))
            _move(state, p, step, out[: stop - step])
            out, step = out[stop - step :], stop
            if step == origin + age:
                correlation.measure(state.correlations, state.spins, periodic, taken, age)
            if step in STAGES:
                state.stages[STAGES.index(step)] = np.packbits(state.spins, axis=1)

    def snapshot(self, states: Sequence[State], p: Params) -> Picture:
        state = states[0]
        if p.algorithm in clusters.ALGORITHMS:
            sites = state.flipped + state.flipped
            sites += state.spins
        else:
            sites = state.spins.copy()
        # A stage never changes once it is reached, so it needs no copy.
        return Picture(sites, state.stages, state.correlations.copy())

    def retune(self, state: State, old: Params, new: Params, step: int, chain: int) -> None:
        _begin_segment(state, step)

    def act(self, state: State, p: Params, step: int, action: str, arguments: Stroke) -> None:
        _paint(state.spins, arguments)
        _begin_segment(state, step)

    def check_state(self, state: State, p: Params) -> None:
        lattice.check(state.spins)
        lattice.check(state.flipped)
        if not (0 <= state.origin[0] <= MOST_STEPS and correlation.plausible(state.correlations)):
            raise InputError("the saved lattice is damaged: its correlation measurements are impossible")

    def result(self, p: Params, draws: Draws, picture: Picture, burn_in: int | None) -> Mapping[str, Finding]:
        if p.ramp:
            return {}
        found = correlation.estimate(picture.correlations, p, draws.burn_in(burn_in))
        if not found or not found.length:
            return {"correlation_length": Finding(_LENGTH, None, note=found.doubt if found else "run too short")}
        # The measurements are too sparse to show a slow drift, but the trace does.
        energy = summarise_draws(draws, burn_in)["energy"]
        notes = [] if energy.status == "ok" else [energy.status]
        if not p.field and p.temperature > CRITICAL:
            notes.append(f"infinite lattice: {infinite_correlation_length(p.temperature):.4g}")
        length, error = (found.length, found.length_error) if energy.mcse else (None, None)
        return {"correlation_length": Finding(_LENGTH, length, error, note="; ".join(notes))}


SPEC = Ising()
