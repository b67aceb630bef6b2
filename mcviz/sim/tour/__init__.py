"""The travelling salesman, by annealing: step n makes moves that keep the law exp(−length/Tₙ) on tours."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mcviz.core.draws import Draws, Exact, Quantity
from mcviz.core.errors import InputError
from mcviz.core.model import Model
from mcviz.core.spec import Finding
from mcviz.sim import schedule
from mcviz.sim.schedule import Cooling, Reheat
from mcviz.sim.tour import problems
from mcviz.sim.tour.distances import length_of
from mcviz.sim.tour.moves import Move, Route
from mcviz.sim.tour.optimum import answer
from mcviz.sim.tour.settings import PRESETS, Params
from mcviz.sim.tour.step import take_step


class State(NamedTuple):
    order: np.ndarray
    best: np.ndarray  # The shortest tour at the start or after any step.
    stream: np.ndarray
    latest: np.ndarray
    clock: np.ndarray  # With `temperature`, its `Cooling`.
    temperature: np.ndarray


@dataclass(frozen=True, eq=False)
class Scene:
    """One chain at one moment. A tour is the cities' indices, from 0, in the order of their visits."""

    tour: np.ndarray
    best: np.ndarray
    length: float
    best_length: float
    move: Move
    cooling: Cooling
    problem: problems.Problem


class Tour(Model[Params, State]):
    name = "tour"
    summarised = False
    title = "Travelling salesman"
    steps = 4000
    params = Params
    presets = PRESETS
    actions = {"reheat": Reheat}

    def implied(self, changes: Mapping[str, Any], current: Params) -> Mapping[str, Any]:
        further, cities = problems.implied(changes, current), changes.get("cities")
        if current.moves == 1:
            further.pop("moves", None)
        if further and "cities" in changes and not (cities and "start" in cities.arrays):
            further["editing"] = cities is None  # A stray click should not change a user's own problem.
        return further

    def quantities(self, p: Params) -> Sequence[Quantity]:
        return (
            Quantity("temperature", "temperature T", "That of the step, in the unit of length.", monitor=True),
            Quantity("length", "length", "The length of the closed tour."),
            Quantity("best_length", "best so far", "The least length so far."),
            Quantity("acceptance", "share accepted", "That of the step's plain 2-opt moves.", monitor=True),
        )

    def stationary(self, p: Params) -> bool:
        return False

    def init(self, p: Params, rng: np.random.Generator, chain: int) -> State:
        found = problems.problem(p)
        start = None if chain else found.cities.arrays.get("start")
        order, _, stream, latest = Route.start(rng.permutation(found.size) if start is None else start, rng)
        return State(order, order.copy(), stream, latest, np.zeros(2, np.int64), np.array([p.t0]))

    def advance(self, state: State, p: Params, rng: np.random.Generator, step: int, out: np.ndarray) -> None:
        found, chained = problems.problem(p), p.algorithm == "chains"
        distances, route = found.distances, Route.of(state.order, state.stream, state.latest)
        temperatures = schedule.temperatures(p, Cooling.of(state), np.arange(step + 1, step + len(out) + 1))
        best, steady = (
            length_of(distances, state.best),
            p.schedule == "manual" or (p.schedule, p.rate) == ("geometric", 1),
        )
        for i, temperature in enumerate(temperatures.tolist()):
            share = take_step(distances, found.lists, route, rng, step + i, temperature, p.moves, steady, chained)
            if (length := length_of(distances, state.order)) < best:
                best, state.best[:] = length, state.order
            out[i] = temperature, length, best, share

    def retune(self, state: State, old: Params, new: Params, step: int, chain: int) -> None:
        schedule.retuned(Cooling.of(state), old, new, step).put(state)

    def act(self, state: State, p: Params, step: int, action: str, arguments: Reheat) -> None:
        Cooling(step, step, arguments.share * p.t0).put(state)

    def check_state(self, state: State, p: Params) -> None:
        cities = np.arange(len(state.order))
        if (np.sort([state.order, state.best]) != cities).any() or not np.isin(state.latest[:4], cities).all():
            raise InputError("a saved tour does not visit each city once")
        Cooling.of(state).check()

    def snapshot(self, states: Sequence[State], p: Params) -> Scene:
        """Of the chain that has found the shortest tour."""
        found = problems.problem(p)
        state = min(states, key=lambda state: length_of(found.distances, state.best))
        tours = state.order.astype(np.int64), state.best.astype(np.int64)
        length, best = (length_of(found.distances, tour) for tour in tours)
        return Scene(*tours, length, best, Move.of(state.latest), Cooling.of(state), found)

    def exact(self, p: Params) -> Mapping[str, Exact]:
        """The limit at T = 0. Its mean is NaN where there is only a bound."""
        known = answer(problems.problem(p))
        return {"length": Exact(math.nan if known.optimum is None else known.optimum, 0.0, detail=known)}

    def result(self, p: Params, draws: Draws, scene: Scene, burn_in: int | None) -> Mapping[str, Finding]:
        known = answer(scene.problem)
        # Two shortest tours may differ in the rounding of their sums.
        optimum = None if known.optimum is None else min(known.optimum, scene.best_length)
        return {
            "best_length": Finding("Best length", scene.best_length, figures=9),
            "optimum": Finding("Optimum", optimum, note=known.note, figures=9),
            "lower_bound": Finding("Held-Karp lower bound", min(known.lower_bound, scene.best_length), figures=9),
        }


SPEC = Tour()
