"""NUTS's latest trajectory, doubling by doubling."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcviz.plots.marks import Account, Mark
from mcviz.plots.pages.gibbs.explain import PROPOSAL, dots, polyline
from mcviz.sim.gibbs.moves import Move, recent
from mcviz.sim.gibbs.settings import Params, sampled
from mcviz.sim.gibbs.state import State
from mcviz.sim.samplers import nuts

_COLOURS = PROPOSAL, "c3"  # Of successive doublings.
_DOTTED = 64  # Leapfrog steps in a doubling, up to which each gets a dot.
_GROWING, _CHOOSING = 0.65, 0.75  # The phases by which the path is whole, and at which the chain sets off.


class Doubling(NamedTuple):
    forwards: bool
    points: np.ndarray  # Complex, from the end of the trajectory that it grew from.
    kept: bool


def doublings(state: State, origin: complex) -> list[Doubling]:
    steps = state.trail[1 : int(abs(state.trail[0, 0])) + 1]
    points = np.nan_to_num(steps[:, :2]).clip(-1e30, 1e30).view(complex).ravel()
    ends, found = {True: origin, False: origin}, []
    for depth in range(len(steps).bit_length()):
        first, forwards = 2**depth - 1, bool(steps[2**depth - 1, 2] > 0)
        own = points[first : 2 * first + 1]
        found.append(Doubling(forwards, np.r_[ends[forwards], own], depth < state.control[nuts.DOUBLINGS]))
        ends[forwards] = own[-1]
    return found


def _ending(state: State, last: Doubling, p: Params) -> str:
    if state.trail[0, 2]:
        return "Diverged: the energy blew up"
    if state.trail[0, 0] < 0:
        inside = sampled(p).allows(last.points[-1].real, last.points[-1].imag) if p.target == "custom" else True
        return "A rough step could not be retraced: stop" if inside else "It met the edge of the support: stop"
    if not last.kept:
        return "The new part turns back: drop it, and stop"
    return "The greatest depth: stop" if len(last.points) > 2 ** (nuts.DEEPEST - 1) else "It makes a U-turn: stop"


def _drawn(found: list[Doubling], state: State, p: Params, grown: float) -> list[Mark]:
    """`grown` counts the doublings so far, with a share of the one in progress."""
    (left, right), (bottom, top) = sampled(p).view()
    centre, reach = complex(left + right, bottom + top) / 2, 20 * max(right - left, top - bottom)
    marks: list[Mark] = []
    for depth, each in enumerate(found[: math.ceil(grown)]):
        points = each.points[: 1 + math.ceil(min(grown - depth, 1) * (len(each.points) - 1))]
        points = centre + (points - centre) * (reach / np.maximum(abs(points - centre), reach))  # Kept drawable.
        dropped = not each.kept and grown >= len(found)
        colour = ("alarm" if state.trail[0, 2] else "muted") if dropped else _COLOURS[depth % 2]
        label = "dropped" if dropped and not state.trail[0, 2] else "trajectory" * (not depth and not dropped)
        marks.append(polyline(points, 1.5 if len(points) <= 2 * _DOTTED else 1.0, dropped, colour=colour, label=label))
        if len(points) <= _DOTTED + 1:
            marks.append(dots(points[1:].tolist(), 5, colour=colour, compared=False))
    return marks


def latest(state: State, p: Params) -> list[Mark]:
    """Without a legend, which would flicker."""
    found = doublings(state, recent(state.moves, int(state.made[0]), 1)[0].origin)
    return [replace(mark, label="") for mark in _drawn(found, state, p, len(found))]


def explain(move: Move, phase: float, state: State, p: Params) -> tuple[complex, list[Mark], Account]:
    """As `explain.explain`."""
    found = doublings(state, move.origin)
    grown = len(found) * min(max(phase, 1e-9) / _GROWING, 1)
    marks, now = _drawn(found, state, p, grown), found[(depth := math.ceil(grown)) - 1]
    steps = f"{2 ** (depth - 1)} leapfrog step{'s' * (depth > 1)}"
    count = 2 ** sum(each.kept for each in found)
    lines = [
        f"Doubling {depth}: {steps} {'forwards' if now.forwards else 'backwards'} in time",
        _ending(state, found[-1], p),
        f"Draw one of {count} points, weighted by exp(−energy)" if count > 1 else "Only the start is left: stay",
    ]
    if phase >= _GROWING:
        marks.append(dots([move.end], 13, symbol="ring", colour="ink", compared=False))
    moved = min(max((phase - _CHOOSING) / 0.2, 0), 1)
    told = Account("", lines, "bad" if state.trail[0, 2] else "good", shown=3 if phase >= _GROWING else 1)
    return move.origin + moved * (move.end - move.origin), marks, told
