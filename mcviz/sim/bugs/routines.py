"""The Gibbs updates that need more than a formula. Each moves a set of nodes that share no term, all in step.

So one pass of a plan over their blankets, in vector registers, gives every node its own log-density, or score.
"""

import math

import numpy as np

from mcviz.compiler.loops import AGE, WARM_UP
from mcviz.compiler.machine import reals, run, words
from mcviz.core.jit import c_function, inline
from mcviz.sim.bugs.variates import rnorm, runif

FAR = 2.0**200  # So far out that one term of a gradient is all of it, to the last digit.
PLAIN, LOGARITHM, WHOLE = range(3)  # The scale on which a slice is taken.
SLICE_ROWS = 7
_LOWER, _HIGHER, _SHRINKING, _DONE = range(4)
_MOST_WIDTHS, _MOST_SHRINKS = 16, 200


@inline
def block(memory: np.ndarray, field: int, rows: int) -> np.ndarray:
    """Consecutive addresses as a matrix."""
    addresses = words(field)
    return memory[addresses[0] : addresses[0] + len(addresses)].reshape(rows, len(addresses) // rows)


@inline
def _natural(y: float, scale: int) -> float:
    """The node's value for a point on its slice's scale."""
    return math.exp(y) if scale == LOGARITHM else np.floor(y) if scale == WHOLE else y


@c_function
def slices(pointer: int, fields: int) -> None:
    """A uniform draw from where each node's density is above a random share of its present one (Neal 2003).

    A bracket steps out, then shrinks to each trial that misses. A whole number is the floor of a real one. While the
    chain adapts, each width follows three times the size of the node's moves.
    """
    memory, (score, nodes_at, scores_at, widths_at, work_at, scale) = reals(pointer), words(fields)
    nodes, scores, widths = words(nodes_at), words(scores_at), words(widths_at)
    old, height, low, high, trial, phase, steps = block(memory, work_at, SLICE_ROWS)
    run(pointer, score)
    for i in range(len(nodes)):
        x = memory[nodes[i]]
        old[i] = math.log(x) if scale == LOGARITHM else x + runif(pointer) if scale == WHOLE else x
        height[i] = memory[scores[i]] + (old[i] if scale == LOGARITHM else 0.0) + math.log(runif(pointer))
        trial[i] = low[i] = old[i] - memory[widths[i]] * runif(pointer)
        high[i], phase[i] = low[i] + memory[widths[i]], _LOWER
        steps[i] = np.floor(_MOST_WIDTHS * runif(pointer)) * (1 + _MOST_WIDTHS)  # Two counts: those left, and allowed.
        memory[nodes[i]] = _natural(trial[i], scale)
    left = len(nodes)
    while left:
        run(pointer, score)
        for i in range(len(nodes)):
            if phase[i] == _DONE:
                continue
            inside = height[i] <= memory[scores[i]] + (trial[i] if scale == LOGARITHM else 0.0) < math.inf
            width = memory[widths[i]]
            if phase[i] == _LOWER:
                if inside and steps[i] >= _MOST_WIDTHS:
                    trial[i], low[i], steps[i] = low[i] - width, low[i] - width, steps[i] - _MOST_WIDTHS
                else:
                    trial[i], phase[i], steps[i] = high[i], _HIGHER, _MOST_WIDTHS - 1 - steps[i] % _MOST_WIDTHS
            elif phase[i] == _HIGHER and inside and steps[i]:
                trial[i], high[i], steps[i] = high[i] + width, high[i] + width, steps[i] - 1
            elif phase[i] == _SHRINKING and (inside or trial[i] == old[i]):
                phase[i], left = _DONE, left - 1
                if memory[AGE] < memory[WARM_UP]:
                    wanted = max(3 * abs(trial[i] - old[i]), 1.0 if scale == WHOLE else 1e-12 * abs(old[i]))
                    memory[widths[i]] += (wanted - width) * max(0.02, 0.5 / math.sqrt(1 + memory[AGE] / 10))
            else:
                if phase[i] == _HIGHER:
                    phase[i], steps[i] = _SHRINKING, 0
                elif trial[i] < old[i]:
                    low[i] = trial[i]
                else:
                    high[i] = trial[i]
                steps[i] += 1
                trial[i] = low[i] + (high[i] - low[i]) * runif(pointer) if steps[i] < _MOST_SHRINKS else old[i]
                if math.isnan(trial[i]):  # A state that is not a number must not hold up the rest.
                    phase[i], left = _DONE, left - 1
            memory[nodes[i]] = _natural(trial[i], scale)


@c_function
def enumerated(pointer: int, fields: int) -> None:
    """An exact draw for each node: every value in turn displaces the choice so far, by its share of the weight."""
    memory, (score, refresh, nodes_at, scores_at, work_at, first, count) = reals(pointer), words(fields)
    nodes, scores = words(nodes_at), words(scores_at)
    chosen, greatest, weight = block(memory, work_at, 3)
    for i in range(len(nodes)):
        chosen[i], greatest[i], weight[i] = memory[nodes[i]], -math.inf, 0.0
    for value in range(first, first + count):
        for i in range(len(nodes)):
            memory[nodes[i]] = value
        run(pointer, score)
        for i in range(len(nodes)):
            own = memory[scores[i]]
            if not abs(own) < math.inf:
                continue
            if not weight[i]:
                chosen[i], greatest[i], weight[i] = value, own, 1.0
            elif own > greatest[i] - 40:  # Any less is below the rounding of the total.
                ratio, above = math.exp(-abs(own - greatest[i])), own > greatest[i]
                weight[i] = weight[i] * ratio + 1 if above else weight[i] + ratio
                greatest[i] = max(own, greatest[i])
                chosen[i] = value if runif(pointer) * weight[i] < (1.0 if above else ratio) else chosen[i]
    for i in range(len(nodes)):
        memory[nodes[i]] = chosen[i]
    run(pointer, refresh)


@c_function
def gaussians(pointer: int, fields: int) -> None:
    """An exact draw for blocks of d nodes, each with the log-density bᵀx − xᵀQx/2.

    The gradient at 0 is b, and far along an axis it is a column of −Q. With Q = LLᵀ, x = L⁻ᵀ(L⁻¹b + z).
    """
    memory, (gradient, refresh, nodes_at, slopes_at, work_at, d) = reals(pointer), words(fields)
    nodes, slopes = words(nodes_at), words(slopes_at)
    work = block(memory, work_at, d + 1)  # Row j of every Q, and then every b.
    for i in range(len(nodes)):
        memory[nodes[i]] = 0.0
    for j in range(d + 1):
        for i in range(j, len(nodes) * (j < d), d):
            memory[nodes[i]] = FAR
        run(pointer, gradient)
        for i in range(len(nodes)):
            work[j, i] = memory[slopes[i]] * (-1 / FAR if j < d else 1.0)
        for i in range(j, len(nodes) * (j < d), d):
            memory[nodes[i]] = 0.0
    for first in range(0, len(nodes), d):
        for j in range(d):  # b is a last row, so that it becomes L⁻¹b. The diagonal is kept inverted.
            least, pivot = 1e-15 * work[j, first + j], 0.0
            for i in range(j, d + 1):
                rest = work[i, first + j]
                for k in range(first, first + j):
                    rest -= work[i, k] * work[j, k]
                pivot = 1 / math.sqrt(max(rest, least)) if i == j else pivot
                work[i, first + j] = pivot if i == j else rest * pivot
        for j in range(d - 1, -1, -1):
            rest = work[d, first + j] + rnorm(pointer)
            for i in range(j + 1, d):
                rest -= work[i, first + j] * work[d, first + i]
            memory[nodes[first + j]] = work[d, first + j] = rest * work[j, first + j]
    run(pointer, refresh)
