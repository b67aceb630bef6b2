"""Parallel tempering's rungs in the plane, one step of them explained, and the ladder with its swaps."""

import math

import numpy as np

from mcviz.plots.accounts import factor
from mcviz.plots.marks import Account, Axis, Bars, Curve, Mark, Plot, Points
from mcviz.plots.page import Panel, RunView
from mcviz.plots.pages.gibbs.explain import PROPOSAL, dots, polyline
from mcviz.sim.gibbs.moves import Move
from mcviz.sim.gibbs.settings import Params
from mcviz.sim.gibbs.state import REMEMBERED, State
from mcviz.sim.samplers.tempering import ARRIVALS, BETA, LOG_RATIO, LOG_U, MOVES, TAKEN, TRIED

_WARM, _HOT = PROPOSAL, "c3"
_MOVING, _JUDGED, _SWAPPING = 0.4, 0.55, 0.7  # The phases at which the moves end, the verdict shows and swaps begin.
_GAP = complex(np.nan, np.nan)
_NO_LADDER = "Only parallel tempering has a ladder."


def _as_complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def _rungs(points: np.ndarray) -> list[Mark]:
    """All but the coldest. The hotter, the larger and fainter."""
    marks: list[Mark] = []
    for i, group in enumerate(np.array_split(points[1:-1], 3)):
        label = "warmer rungs" * (not i and len(points) > 2)
        marks.append(dots(group.tolist(), 8 + 2 * i, colour=_WARM, alpha=0.95 - 0.25 * i, label=label, compared=False))
    return [*marks, dots([points[-1]], 13, colour=_HOT, label="hottest", compared=False)]


def rungs(state: State, p: Params) -> list[Mark]:
    return _rungs(_as_complex(state.points[: p.rungs]))


def _broken(lines: np.ndarray) -> np.ndarray:
    """Several lines, one in each row, as one."""
    return np.c_[lines, np.full(len(lines), _GAP)].ravel()


def _beta(value: float) -> str:
    return f"{value:.2g}".replace("e-0", "e-").replace("-", "−") if value < 0.995 or value == 1 else f"{value:.4g}"


def explain(move: Move, phase: float, state: State, p: Params) -> tuple[complex, list[Mark], Account]:
    """As `explain.explain`. Of the swaps on offer, the text follows the coldest."""
    table, routes = state.rungs[: p.rungs], _as_complex(state.routes[: p.rungs])
    offered = np.flatnonzero(~np.isnan(table[:-1, LOG_RATIO]))
    taken = table[offered, LOG_U] <= table[offered, LOG_RATIO]
    routes = routes[:, : 1 + round(MOVES * min(phase / _MOVING, 1))]
    moved, share = routes[:, -1], min(max((phase - _SWAPPING) / 0.25, 0), 1)
    marks: list[Mark] = [polyline(_broken(routes[1:-1]), 1.0, colour=_WARM), polyline(routes[0], 2.0)]
    moving = f"{MOVES} Metropolis moves on each rung; the hottest is redrawn"
    told = Account("", [moving, "It is no pair's turn to swap", ""])
    if len(offered):
        k, pairs = offered[0], np.c_[moved[offered], moved[offered + 1]]
        ratio, u = table[k, LOG_RATIO], math.exp(table[k, LOG_U])
        lines = [
            moving,
            f"Swap β = {_beta(table[k, BETA])} with {_beta(table[k + 1, BETA])}? Ratio = {factor(ratio)}",
            f"u = {u:.3f} {'≤ ratio: swapped' if taken[0] else '> ratio: refused'}",
        ]
        draw, shown = (u, math.exp(min(ratio, 0))), 1 + (phase >= _MOVING) + (phase >= _JUDGED)
        told = Account("", lines, "good" if taken[0] else "bad", draw, shown=shown)
        for chosen, colour, label in (taken, "good", "swap"), (~taken, "bad", "refused"):
            links = pairs[chosen] if phase >= _JUDGED else pairs[:0]
            marks.append(polyline(_broken(links), 1.5, label == "refused", colour=colour, label=label))
        marks.append(dots(pairs[0].tolist() * (phase >= _MOVING), 19, symbol="ring", colour="ink", compared=False))
    now = moved + share * (_as_complex(state.points[: p.rungs]) - moved)
    return complex(now[0]), [*marks, *_rungs(now)], told


def progress(state: State, p: Params) -> str:
    """Of the first chain, since its warm-up."""
    table = state.rungs[: p.rungs]
    share, trips = table[:, TAKEN].sum() / max(table[:, TRIED].sum(), 1), int(table[0, ARRIVALS])
    return f"{share:.0%} of swaps accepted, {trips:,} trip{'s' * (trips != 1)} down {p.rungs} rungs"


def _axis(table: np.ndarray) -> Axis:
    every = -(-len(table) // 8)  # Labels that fit.
    shown = [*range(0, len(table) - every, every), len(table) - 1]
    return Axis("β", -0.5, len(table) - 0.5, ticks={k: _beta(table[k, BETA]) for k in shown})


def _ladder(view: RunView[Params]) -> Plot:
    """Each replica's rung over the latest steps. Lines cross where a swap was accepted."""
    run, p = view.snapshot, view.params
    if p.sampler != "tempering" or not (made := int(run.picture.made[0])):
        return Plot("Ladder", message="No steps yet." if p.sampler == "tempering" else _NO_LADDER)
    steps = np.arange(max(0, made - REMEMBERED + 1), made + 1)
    places = np.argsort(run.picture.history[: p.rungs, steps % REMEMBERED], axis=0)  # By replica.
    x = steps - made
    others = _broken(x + 1j * places[2:])
    marks: list[Mark] = [Curve(others.real, others.imag, 1.0, colour="muted", alpha=0.5, compared=False)]
    for replica, colour in enumerate(("c2", "c6")):
        marks.append(Curve(x, places[replica], 2.0, colour=colour, compared=False))
        marks.append(Points([0], places[replica, -1:], 8, colour=colour, compared=False))
    axis = _axis(run.picture.rungs[: p.rungs])
    return Plot("Ladder: two replicas followed", marks, Axis("steps from now", 1 - REMEMBERED, 1), axis, grid=False)


def _swaps(view: RunView[Params]) -> Plot:
    p, title = view.params, "Swaps accepted"
    table = view.snapshot.picture.rungs[: p.rungs]
    if p.sampler != "tempering" or not view.snapshot.picture.made[0] or not table[:, TRIED].any():
        return Plot(title, message="They are counted after the warm-up." if p.sampler == "tempering" else _NO_LADDER)
    left, shares = np.arange(p.rungs - 1), table[:-1, TAKEN] / np.maximum(table[:-1, TRIED], 1)
    return Plot(title, [Bars(left + 0.08, left + 0.92, shares, compared=False)], _axis(table), Axis("share", 0, 1))


PANELS = [Panel("ladder", "Ladder", _ladder, sheet="Ladder"), Panel("swaps", "Swaps accepted", _swaps, sheet="Ladder")]
