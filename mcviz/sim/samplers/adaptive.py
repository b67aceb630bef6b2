"""Learning a target's covariance during the warm-up, and the two samplers that step by it.

They are called as those of `kernels.py` are, with what they have learnt besides.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from mcviz.compiler.machine import reals
from mcviz.compiler.native import Axes, Density, log_density, log_density_and_gradient
from mcviz.core.jit import address_of, c_function, inline, kernel
from mcviz.sim.samplers import nuts
from mcviz.sim.samplers.chain import State, Tuning, adapt, arrive, judge
from mcviz.sim.sfc import load, store

_PRIOR = 10  # Draws that the first guess is worth.
_MEMORY = 16  # Draws that count at first, for each entry of the covariance.
_METRIC = 0.75  # The share of NUTS's warm-up in which it learns the covariance. The rest fits the step to that.
_HEAD = 3  # Numbers before the arrays in the data of `_whitened`.


class Shape(NamedTuple):
    """What a chain has learnt of its target."""

    mean: ndarray  # (d,)
    covariance: ndarray  # (d, d)
    root: ndarray  # (d, d) Its Cholesky factor L.


class Tree(NamedTuple):
    """What NUTS carries, and its latest trajectory."""

    control: ndarray  # (nuts.ENTRIES,) The `tuning` of `nuts.transition`.
    stream: ndarray  # (4, 1)
    trail: ndarray  # (2^DEEPEST, d + 1) As `nuts.transition` leaves it, but in x. Row 0 ends in 1 if it diverged.


def guess(shape: Shape, point: ndarray, sds: ndarray) -> None:
    """Forget what was learnt."""
    shape.mean[:], shape.covariance[:], shape.root[:] = point, np.diag(sds**2), np.diag(sds)


@inline
def _learn(shape: Shape, axes: Axes, point: ndarray, step: int, steps: int) -> None:
    """With a gain g and δ = x − mean: mean += gδ, and C = (1 − g)(C + gδδᵀ). Then L, where LLᵀ = C.

    For the first half of the `steps` only recent draws count, so that the approach from a far start is forgotten
    altogether. Then g falls as 2/step, and C settles.
    """
    mean, covariance, root = shape
    gain = 2 / (min(step + _PRIOR, _MEMORY * len(axes) ** 2) + max(step - steps // 2, 0))
    for j in range(len(axes)):
        for k in range(j + 1):
            product = (point[j] - mean[j]) * (point[k] - mean[k])
            left = covariance[j, k] = covariance[k, j] = (1 - gain) * (covariance[j, k] + gain * product)
            for m in range(k):
                left -= root[j, m] * root[k, m]
            # The floor keeps the factor whole where rounding has made C singular.
            root[j, k] = left / root[k, k] if k < j else math.sqrt(max(left, 1e-14 * covariance[j, j]))
    for j in range(len(axes)):
        mean[j] += gain * (point[j] - mean[j])


@kernel
def adaptive_metropolis(
    density: Density, state: State, tuning: Tuning, shape: Shape, rng: Generator, out: ndarray
) -> None:
    """x′ = x + s Lz (Haario, Saksman and Tamminen 2001). `out` is (steps, d + 1).

    The warm-up learns L from the chain's own past, and s from its acceptance (Andrieu and Thoms 2008).
    """
    now, axes, move, z = state.point, density.axes, np.empty((4, len(state.point))), np.empty(len(state.point))
    new, here, root = move[1], log_density(density, now), shape.root
    for i in range(len(out)):
        if state.made[0] < tuning.warm_up:
            _learn(shape, axes, now, state.made[0] + 1, tuning.warm_up)
        for j in range(len(axes)):
            z[j], shift, variance = rng.standard_normal(), 0.0, shape.covariance[j, j]
            for k in range(j + 1):
                shift += root[j, k] * z[k]
            move[0, j], move[2, j] = now[j], now[j]
            new[j], move[3, j] = now[j] + tuning.scale[j] * shift, tuning.scale[j] * math.sqrt(variance)
        there = log_density(density, new)
        accepted = judge(state, axes, move, (there - here, 0.0), rng, out, i)
        here = there if accepted else here
        for j in range(len(axes)):
            now[j] = out[i, j]
        adapt(tuning, axes, state.made[0], accepted)


@inline
def _placed(data: ndarray, d: int, u: ndarray, j: int) -> float:
    """Coordinate j of x₀ + Lu."""
    x = data[_HEAD + j]
    for k in range(j + 1):
        x += data[_HEAD + (3 + j) * d + k] * u[k]
    return x


@c_function
def _whitened(position: int, pointer: int, gradient: int) -> float:
    """log P(x₀ + Lu), and its gradient Lᵀ∇log P in u: the `value_and_gradient` of a `Density`.

    The data are d and the addresses of P's function and of its data, then x₀, room for x and its gradient, and L.
    """
    data = reals(pointer)
    d = int(data[0])
    u, found = reals(position, d), reals(gradient, d)
    x, slopes = reals(pointer + 8 * (_HEAD + d), d), reals(pointer + 8 * (_HEAD + 2 * d), d)
    for j in range(d):
        x[j] = _placed(data, d, u, j)
    value = log_density_and_gradient(Density(0, int(data[1]), reals(int(data[2])), x), x, slopes)
    for k in range(d):
        found[k] = 0.0
        for j in range(k, d):
            found[k] += data[_HEAD + (3 + j) * d + k] * slopes[j]
    return value


def no_u_turn(density: Density, state: State, tuning: Tuning, shape: Shape, tree: Tree, out: ndarray) -> None:
    """NUTS in coordinates that the warm-up makes about standard normal.

    `out` has the point and the mean acceptance and, given three more columns, Stan's divergence, energy and depth.
    """
    d = len(state.point)
    data = np.zeros(_HEAD + (3 + d) * d)
    data[:_HEAD] = d, density.value_and_gradient, density.data.ctypes.data  # A float holds any address exactly.
    # A transition's loops never unroll, so with an array for its axes one kernel serves every dimension.
    _no_u_turn(Density(0, address_of(_whitened), data, state.point), state, tuning, shape, tree, out)


@kernel
def _no_u_turn(whitened: Density, state: State, tuning: Tuning, shape: Shape, tree: Tree, out: ndarray) -> None:
    """Each transition starts from u = 0, with x₀ at the chain's point, so L may change between any two."""
    data, axes, d, control, trail = whitened.data, whitened.axes, len(whitened.axes), tree.control, tree.trail
    work, new, stream = np.empty((nuts.ROWS, d)), np.empty(d), load(tree.stream)
    u, slopes = work[nuts.POSITION], work[nuts.GRADIENT]
    for i in range(len(out)):
        step, learning = state.made[0] + 1, int(_METRIC * tuning.warm_up)
        if step <= learning:
            _learn(shape, axes, state.point, step, learning)
        for j in range(d):
            u[j], data[_HEAD + j] = 0.0, state.point[j]
            for k in range(d):
                data[_HEAD + (3 + j) * d + k] = shape.root[j, k]
        here, halving = log_density_and_gradient(whitened, u, slopes), tuning.halving and 4 * step > tuning.warm_up
        there, rate, diverged, stream = nuts.transition(
            whitened, work, here, control, (nuts.DEEPEST, halving), stream, trail
        )
        for j in range(d):
            new[j] = _placed(data, d, u, j)
        arrive(state, axes, new, there - here, out, i)
        out[i, d], trail[0, d] = rate, diverged
        if out.shape[1] > d + 3:
            out[i, d + 1], out[i, d + 2], out[i, d + 3] = diverged, control[nuts.ENERGY], control[nuts.DOUBLINGS]
        if step <= tuning.warm_up:
            nuts.adapt_step(control, rate, step == tuning.warm_up)
    if len(out):
        for leap in range(1, int(abs(trail[0, 0])) + 1):
            for j in range(d - 1, -1, -1):  # Coordinate j needs only those up to it.
                trail[leap, j] = _placed(data, d, trail[leap], j)
    store(tree.stream, stream)
