"""One move, explained: its proposal distribution, the proposed point, the Metropolis-Hastings ratio and the verdict."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcviz.plots.accounts import factor
from mcviz.plots.marks import Account, Curve, Mark, Points, Shape
from mcviz.sim.gibbs.moves import Move
from mcviz.sim.gibbs.samplers import Sampler
from mcviz.sim.gibbs.settings import Params, non_centred, sampled, sampler
from mcviz.sim.gibbs.state import State
from mcviz.stats.report import number

PROPOSAL = "c1"  # The colour of all that is proposed.
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 49))  # Enough points to look round.
_SIGMAS = np.linspace(-3.5, 3.5, 57)  # Out to where a normal is 0.2% of its height.
_TALL = 0.16  # A density drawn along a line, as a share of the view.


def dots(points: Sequence[complex], size: float, **style: Any) -> Points:
    return Points(np.real(points), np.imag(points), size, scales=False, **style)


def polyline(points: np.ndarray | Sequence[complex], width: float, dashed: bool = False, **style: Any) -> Curve:
    return Curve(np.real(points), np.imag(points), width, dashed, scales=False, compared=False, **style)


def _filled(points: np.ndarray, alpha: float) -> Shape:
    return Shape(points.real, points.imag, colour=PROPOSAL, alpha=alpha, scales=False, compared=False)


def _ridge(line: np.ndarray, heights: np.ndarray, rise: complex) -> list[Mark]:
    """A density that stands on the line along which the chain moves."""
    top = line + rise * heights
    return [_filled(np.r_[top, line[[-1, 0]]], 0.3), polyline(top, 1.5, colour=PROPOSAL)]


def _slice(move: Move, rise: complex, p: Params) -> list[Mark]:
    """The conditional density, and under it the stretches that lie above the drawn height."""
    line = move.centre + move.spread * np.linspace(-1, 1, 201)  # The bracket, in 200 steps.
    code = sampled(p).code
    logs = code.over(line.real, line.imag) - code.at(move.origin.real, move.origin.imag)
    logs[~np.isfinite(logs)] = -np.inf
    peak = max(logs.max(), 0)
    inside = np.where(logs >= move.log_u, line, complex(np.nan, np.nan))
    level = polyline(inside + rise * math.exp(move.log_u - peak), 1.0, colour="ink")
    return [*_ridge(line, np.exp(logs - peak), rise), level, polyline(inside, 4.0, colour=PROPOSAL)]


def ellipse(root: np.ndarray) -> np.ndarray:
    """The points one sd from the origin, for a covariance with this Cholesky factor."""
    return root[0, 0] * _CIRCLE.real + 1j * (root[1, 0] * _CIRCLE.real + root[1, 1] * _CIRCLE.imag)


def _distribution(move: Move, method: Sampler, state: State, p: Params) -> list[Mark]:
    spread = move.spread
    if spread.real and spread.imag:
        ring = ellipse(
            state.root * spread.real / state.root[0, 0] if method.adapts else np.diag([spread.real, spread.imag])
        )
        return [_filled(move.centre + sigmas * ring, 0.16) for sigmas in (2, 1)]
    (left, right), (bottom, top) = sampled(p).view()
    rise = _TALL * (1j * (top - bottom) if spread.real else right - left)
    if method.proposes == "slice":
        return _slice(move, rise, p)
    return _ridge(move.centre + spread * _SIGMAS, np.exp(-(_SIGMAS**2) / 2), rise)


def _proposed(move: Move, method: Sampler, p: Params) -> str:
    if method.proposes == "trajectory":
        return "Leapfrog path from a random momentum"
    if move.spread.real and move.spread.imag:
        return "Propose from q (shaded to 2 sd)"
    moving, held = ("z" if non_centred(p) else "θ₁", "θ₂")[:: 1 if move.spread.real else -1]
    if method.proposes == "slice":
        return f"Draw {moving} uniformly on the slice"
    if not method.certain:
        return f"Propose a step in {moving}"
    mean, sd = move.centre.real if move.spread.real else move.centre.imag, abs(move.spread)
    return f"Draw {moving} | {held} from N({number(mean, sd)}, {number(sd, sd)}²)"


def account(move: Move, method: Sampler, p: Params) -> list[str]:
    """What was proposed, the ratio, and the verdict."""
    ratio = factor(move.log_target + move.log_hastings)
    if method.proposes == "slice":
        return [_proposed(move, method, p), "Flat under the curve, so the ratio is 1", "Always accepted"]
    factors = f"{factor(move.log_target)} × {factor(move.log_hastings)}"
    terms = f"P′/P × q/q′ = {factors} = {ratio}"
    if method.certain:
        return [_proposed(move, method, p), terms, "q ∝ P on this line: always accepted"]
    if method.asymmetric and not p.hastings:
        terms = f"P′/P = {ratio} (q/q′ wrongly left out)"
    verdict = "≤ ratio: accepted" if move.accepted else "> ratio: rejected"
    return [_proposed(move, method, p), terms, f"u = {math.exp(move.log_u):.3f} {verdict}"]


def explain(move: Move, phase: float, state: State, p: Params) -> tuple[complex, list[Mark], Account]:
    """Where the chain is drawn `phase` of the way through the move, the move's marks, and its account."""
    method = sampler(p)
    proposing, deciding = np.clip([(phase - 0.2) / 0.35, (phase - 0.65) / 0.25], 0, 1)  # Over 20–55% and 65–90% of it.
    if method.proposes == "trajectory":
        route = state.trajectory[: 1 + round(proposing * p.leaps)].view(complex).ravel()
        marks = [polyline(route, 1.5, colour=PROPOSAL), dots(route.tolist(), 5, colour=PROPOSAL, compared=False)]
    else:
        route = np.array([move.origin, move.origin + proposing * (move.proposal - move.origin)])
        marks = [*_distribution(move, method, state, p), polyline(route, 1.0, True, colour="ink")]
    marks.append(dots([], 9, colour=PROPOSAL, label="conditional" if method.certain else "proposal", compared=False))
    if proposing:
        symbol, colour = ("cross", "bad") if deciding and not move.accepted else ("ring", "ink")
        marks.append(dots([route[-1]], 12, symbol=symbol, colour=colour, compared=False))
    lines, drawn = account(move, method, p), not method.certain and method.proposes != "slice"
    chance = math.exp(np.nan_to_num(min(move.log_target + move.log_hastings, 0), nan=-np.inf))
    colour, draw = "good" if move.accepted else "bad", (math.exp(move.log_u), chance) if drawn else None
    told = Account("", lines, colour, draw, shown=2 + bool(deciding or method.certain))
    return move.origin + deciding * (move.end - move.origin), marks, told
