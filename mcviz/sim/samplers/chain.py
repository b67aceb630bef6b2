"""What every sampler shares: the chain's state, the verdict on a move and its record, the tuning and its adaptation."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from mcviz.compiler.native import Axes
from mcviz.core.jit import inline

_COOLING = 0.6  # Robbins and Monro's conditions need a power in (1/2, 1]; a low one soon forgets a bad start.

Ratios = tuple[float, float]  # log P(x′)/P(x) and log q(x | x′)/q(x′ | x), for a proposal x′ drawn from q(x′ | x).
Verdict = tuple[float, float, float, bool]  # Those, then log u and whether the proposal was accepted.
Line = tuple[float, float, float, float]  # One coordinate of a move: x, x′, and the centre and spread of q.


class State(NamedTuple):
    """A chain in d dimensions. Either of its two records is switched off by having no rows.

    Move k is in row k mod len(moves): d numbers each for the origin, the proposal, and the centre and spread of the
    proposal's distribution, then its `Verdict`. A move is one proposal, so a step along each axis in turn makes d.
    """

    point: ndarray  # (d,)
    made: ndarray  # (1,) Moves so far. Setting it to zero starts the record, and any warm-up, afresh.
    moves: ndarray  # (rows, 4d + 4)
    trajectory: ndarray  # (rows, d) The latest step's leapfrog positions, if they all fit.


class Tuning(NamedTuple):
    """How a sampler proposes. Warming up changes `scale` in place, so a chain that adapts owns it, and saves it."""

    scale: ndarray  # (d,) The size of a step along each axis.
    centre: ndarray  # (d,) Of the independence sampler's proposal.
    leaps: int = 1  # In one HMC trajectory.
    hastings: bool = True  # False leaves the correction out, to show the bias.
    warm_up: int = 0  # How many of the chain's first steps adapt.
    acceptance: float = 0.5  # The rate that they aim for.
    halving: bool = True  # Whether NUTS takes a step that it finds too rough again, in parts.


def new_state(d: int, moves: int = 0, trajectory: int = 0) -> State:
    """At the origin, with so many rows for each record."""
    return State(np.zeros(d), np.zeros(1, np.int64), np.zeros((moves, 4 * d + 4)), np.zeros((trajectory, d)))


@inline
def log_uniform(rng: Generator) -> float:
    """The logarithm of a uniform draw, at a third of the cost of taking one."""
    return -rng.standard_exponential()


@inline
def judge(state: State, axes: Axes, move: ndarray, ratios: Ratios, rng: Generator, out: ndarray, i: int) -> bool:
    """Equation (4): accept if a uniform u is at most the product of the ratios. An undefined ratio rejects.

    `move` is (4, d), with a `Line` in each column. This fills row i of `out`, and leaves the caller to move the chain.
    """
    log_u, d = log_uniform(rng), len(axes)
    accepted = log_u <= ratios[0] + ratios[1]
    if len(out) - i <= len(state.moves):  # Earlier records would be overwritten.
        row = state.moves[state.made[0] % len(state.moves)]
        for j in range(d):
            row[j], row[d + j], row[2 * d + j], row[3 * d + j] = move[0, j], move[1, j], move[2, j], move[3, j]
        row[-4], row[-3], row[-2], row[-1] = ratios[0], ratios[1], log_u, accepted
    for j in range(d):
        out[i, j] = move[int(accepted), j]  # An index, as a branch here could not be predicted.
    out[i, d] = accepted
    state.made[0] += 1
    return accepted


@inline
def move_along(state: State, axes: Axes, axis: int, line: Line, verdict: Verdict, out: ndarray, i: int) -> None:
    """Record a move along one axis, and leave that coordinate where it ends, in the chain and in row i of `out`."""
    d = len(axes)
    if (len(out) - 1 - i) * d < len(state.moves):  # Earlier records would be overwritten.
        row = state.moves[state.made[0] % len(state.moves)]
        for j in range(d):
            held = state.point[j]
            row[j], row[d + j], row[2 * d + j], row[3 * d + j] = line if j == axis else (held, held, held, 0.0)
        row[-4], row[-3], row[-2], row[-1] = verdict
    out[i, axis] = state.point[axis] = line[1] if verdict[-1] else line[0]
    state.made[0] += 1


@inline
def arrive(state: State, axes: Axes, new: ndarray, gain: float, out: ndarray, i: int) -> None:
    """Move the chain by a step that has no single verdict, and fill row i of `out`. `gain` is log P(x′)/P(x)."""
    d = len(axes)
    if len(out) - i <= len(state.moves):  # Earlier records would be overwritten.
        row = state.moves[state.made[0] % len(state.moves)]
        for j in range(d):
            row[j], row[d + j], row[2 * d + j], row[3 * d + j] = state.point[j], new[j], state.point[j], 0.0
        row[-4], row[-3], row[-2], row[-1] = gain, -gain, 0.0, True
    for j in range(d):
        out[i, j] = state.point[j] = new[j]
    state.made[0] += 1


@inline
def nudge(tuning: Tuning, step: int, rate: float) -> float:
    """The factor by which `adapt` changes a step's size."""
    return math.exp((rate - tuning.acceptance) / step**_COOLING)


@inline
def adapt(tuning: Tuning, axes: Axes, step: int, rate: float) -> None:
    """The hook after each step, counted from 1, of which `rate` is the share of proposals accepted.

    During the warm-up, log scale += (rate − acceptance)/step^0.6 along every axis (Robbins and Monro 1951). After it
    the tuning is frozen, and only those later steps are a Markov chain that keeps the target.
    """
    if step <= tuning.warm_up:
        factor = nudge(tuning, step, rate)
        for j in range(len(axes)):
            tuning.scale[j] *= factor
