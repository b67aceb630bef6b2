"""The updates that move all continuous nodes together, in coordinates that adaptation makes about standard normal."""

import math

import numpy as np

from mcviz.compiler.loops import AGE, CALLBACK, DIVERGED, TOTAL, WARM_UP
from mcviz.compiler.machine import reals, run, words
from mcviz.compiler.native import Density, log_density_and_gradient
from mcviz.core.jit import c_function, inline
from mcviz.sim.bugs.routines import block
from mcviz.sim.bugs.variates import keep, rnorm, runif, stream_of
from mcviz.sim.samplers import nuts

# The entries of `tuning` after those of NUTS. HERE is the log-density, or NaN if it must be worked out again.
HERE, DEPTH, WINDOW_END, DRAWS, GRADIENTS_TAKEN, ENTRIES = range(nuts.ENTRIES, nuts.ENTRIES + 6)
# The rows of `moments`: a position u to measure from, then the sums of u, of the gradient h, and of their squares.
# After them come those of u and of h times each leading u, and of h times each leading h.
ORIGIN, POSITIONS, GRADIENTS, POSITIONS_2, GRADIENTS_2, PRODUCTS = range(6)


@c_function
def density(position: int, pointer: int, gradient: int) -> float:
    """The `value_and_gradient` of a `Density` whose data are the memory."""
    memory = reals(pointer)
    fields = words(int(memory[CALLBACK]))
    own, slopes = words(fields[3]), words(fields[4])
    given, found, there, here = reals(position), reals(gradient), memory[own[0] :], memory[slopes[0] :]
    for j in range(len(own)):
        there[j] = given[j]
    run(pointer, fields[0])
    memory[words(fields[6])[GRADIENTS_TAKEN]] += 1
    for j in range(len(own)):
        found[j] = here[j]
    return memory[TOTAL]


@inline
def _learn(
    memory: np.ndarray, tuning: np.ndarray, moments: np.ndarray, u: np.ndarray, h: np.ndarray, rate: float
) -> None:
    """Tune the step by the acceptance `rate`, and add the position u and gradient h to the `moments`."""
    nuts.adapt_step(tuning, rate, memory[AGE] + 1 >= tuning[WINDOW_END])
    leading = (len(moments) - PRODUCTS) // 3
    tuning[DRAWS] += 1
    for j in range(len(u)):
        moments[ORIGIN, j] = u[j] if tuning[DRAWS] == 1 else moments[ORIGIN, j]
        gap = u[j] - moments[ORIGIN, j]
        moments[POSITIONS, j] += gap
        moments[GRADIENTS, j] += h[j]
        moments[POSITIONS_2, j] += gap * gap
        moments[GRADIENTS_2, j] += h[j] * h[j]
    for k in range(leading):
        gap, slope = u[k] - moments[ORIGIN, k], h[k]
        for j in range(len(u)):
            moments[PRODUCTS + k, j] += gap * (u[j] - moments[ORIGIN, j])
            moments[PRODUCTS + leading + k, j] += gap * h[j]
            moments[PRODUCTS + 2 * leading + k, j] += slope * h[j]


@c_function
def no_u_turn(pointer: int, fields: int) -> None:
    """One draw by NUTS. `settle` leaves the nodes' own values, and `survey` notes how well each is centred."""
    memory, (_, settle, survey, own_at, _, work_at, tuning_at, moments_at, leading, address) = (
        reals(pointer),
        words(fields),
    )
    u, work, tuning = block(memory, own_at, 1)[0], block(memory, work_at, nuts.ROWS), block(memory, tuning_at, 1)[0]
    memory[CALLBACK] = fields
    target = Density(0, address, memory, u)
    if math.isnan(tuning[HERE]):
        for j in range(len(u)):
            work[nuts.POSITION, j] = u[j]
        tuning[HERE] = log_density_and_gradient(target, work[nuts.POSITION], work[nuts.GRADIENT])
    depth = int(min(tuning[DEPTH], nuts.DEEPEST)) if tuning[DEPTH] > 1 else 1
    settled, stream = depth == nuts.DEEPEST, stream_of(pointer)
    here, rate, diverged, stream = nuts.transition(target, work, tuning[HERE], tuning, (depth, settled), stream, None)
    tuning[HERE], memory[DIVERGED], memory[CALLBACK] = keep(pointer, (here, stream)), diverged, 0
    for j in range(len(u)):
        u[j] = work[nuts.POSITION, j]
    run(pointer, settle)
    if memory[AGE] < memory[WARM_UP]:
        _learn(memory, tuning, block(memory, moments_at, PRODUCTS + 3 * leading), u, work[nuts.GRADIENT], rate)
        run(pointer, survey)


@c_function
def random_walk(pointer: int, fields: int) -> None:
    """u′ = u + sz along every axis at once, accepted by the ratio of the densities (Metropolis et al. 1953)."""
    memory, (value, settle, _, own_at, _, work_at, tuning_at, moments_at, _, _) = reals(pointer), words(fields)
    u, old, tuning = block(memory, own_at, 1)[0], block(memory, work_at, 1)[0], block(memory, tuning_at, 1)[0]
    if math.isnan(tuning[HERE]):
        run(pointer, value)
        tuning[HERE] = memory[TOTAL]
    for j in range(len(u)):
        old[j] = u[j]
        u[j] += tuning[nuts.STEP] * rnorm(pointer)
    run(pointer, value)
    ratio = math.exp(memory[TOTAL] - tuning[HERE]) if memory[TOTAL] < math.inf else 0.0
    if runif(pointer) < ratio:
        tuning[HERE] = memory[TOTAL]
    else:
        for j in range(len(u)):
            u[j] = old[j]
    run(pointer, settle)
    if memory[AGE] < memory[WARM_UP]:
        _learn(memory, tuning, block(memory, moments_at, PRODUCTS), u, old, min(ratio, 1.0) if ratio > 0 else 0.0)
