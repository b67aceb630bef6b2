"""Parallel tempering (Geyer 1991), in the non-reversible form of Syed, Bouchard-Côté, Deligiannidis and Doucet (2022).

Rung k samples P^β R^(1 − β), from β = 1 down to 0, where R is a reference law that can be drawn from directly. By
Hölder's inequality every rung has a finite total, which P^β alone has not if P's tails are heavy.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from mcviz.compiler.native import Axes, Density, log_density
from mcviz.core.jit import inline, kernel
from mcviz.sim.samplers.chain import State, Tuning, arrive, nudge
from mcviz.sim.sfc import Stream, load, store
from mcviz.sim.variates import normal, uniform

MOVES = 5  # Metropolis moves on each rung between two rounds of swaps.
_TRIES = 20  # Draws from R, to find one where P is positive.
_SHORTEST_ROUND = 8  # Steps.
_LEAST_REJECTION = 0.01  # It keeps two rungs from merging.

# The columns of `Ladder.rungs`. From REFUSED to LOG_U they are about the swap with the next hotter rung: the chance of
# refusal summed over this round of the warm-up, the counts since the warm-up, and the latest verdict or NaN.
# A replica is a point with its history. HEATED says that it has been to the hottest rung since it was last coldest.
BETA, SIZE, REFUSED, TRIED, TAKEN, LOG_RATIO, LOG_U, REPLICA, HEATED, ARRIVALS, COLUMNS = range(11)


class Reference(NamedTuple):
    """A mixture of m Student laws with two degrees of freedom. The first is the broadest."""

    shares: ndarray  # (m,)
    centres: ndarray  # (m, d)
    roots: ndarray  # (m, d, d) Lower triangular: a draw is centre + root × z/√E, with E exponential.
    inverses: ndarray  # (m, d, d) Of those.
    heights: ndarray  # (m,) Of the density at each centre, up to one constant.

    @classmethod
    def of(cls, shares: Sequence[float], centres: Sequence[ndarray], roots: Sequence[ndarray]) -> "Reference":
        weights, factors = np.array(shares) / sum(shares), np.array(roots, float)
        heights = weights / np.diagonal(factors, axis1=1, axis2=2).prod(axis=1)
        return cls(weights, np.array(centres, float), factors, np.linalg.inv(factors), heights / heights[0])


class Ladder(NamedTuple):
    """Two rungs or more, the coldest first."""

    points: ndarray  # (rungs, d)
    rungs: ndarray  # (rungs, COLUMNS)
    routes: ndarray  # (rungs, MOVES + 1, d) Where each rung was in the latest step, up to the swaps.
    history: ndarray  # (rungs, steps) Its replica after each step, of which step n is in column n mod steps.
    stream: ndarray  # (4, 1)


def begin(ladder: Ladder, point: ndarray, scale: ndarray, reference: Reference) -> None:
    """Every rung at `point`, and β falling geometrically until steps of size `scale` have grown to R's breadth."""
    count, lowest = len(ladder.points), float(np.clip((scale / np.diag(reference.roots[0])).min() ** 2, 1e-30, 0.25))
    ladder.points[:], ladder.routes[:], ladder.rungs[:] = point, point, 0
    ladder.rungs[:, BETA] = [*(float(f"{lowest ** (k / max(count - 2, 1)):.2g}") for k in range(count - 1)), 0]
    ladder.rungs[:, SIZE], ladder.rungs[:, LOG_RATIO], ladder.rungs[:, REPLICA] = 1, np.nan, np.arange(count)
    ladder.history[:] = np.arange(count)[:, None]


@inline
def _log_reference(reference: Reference, axes: Axes, x: ndarray) -> float:
    """log Σ height × (1 + |root⁻¹(x − centre)|²/2)^−(1 + d/2)."""
    total, d = 0.0, len(axes)
    for m in range(len(reference.heights)):
        distance = 0.0
        for j in range(d):
            z = 0.0
            for k in range(j + 1):
                z += reference.inverses[m, j, k] * (x[k] - reference.centres[m, k])
            distance += z * z
        fall = 2 / (2 + distance)
        term = reference.heights[m] * (fall * math.sqrt(fall) if d % 2 else fall)
        for _ in range(d // 2):
            term *= fall
        total += term
    return math.log(total + 1e-300)  # So that a start far out in the tails has ratios.


@inline
def _draw(reference: Reference, axes: Axes, into: ndarray, stream: Stream) -> Stream:
    """From R: a component by its share, then its centre + root × z/√E."""
    u, stream = uniform(stream)
    m = 0
    while m < len(reference.shares) - 1 and u > reference.shares[m]:
        u, m = u - reference.shares[m], m + 1
    u, stream = uniform(stream)
    stretch = 1 / math.sqrt(-math.log(u))
    for j in range(len(axes)):
        into[j] = reference.centres[m, j]
    for k in range(len(axes)):
        z, stream = normal(stream)
        for j in range(k, len(axes)):
            into[j] += reference.roots[m, j, k] * z * stretch
    return stream


@inline
def _inside(density: Density, reference: Reference, into: ndarray, stream: Stream) -> tuple[float, Stream]:
    """Draw from R until P is positive, and give log P. The chance of giving up is the same wherever the chain is."""
    value, tries = -math.inf, 0
    while value == -math.inf and tries < _TRIES:
        stream = _draw(reference, density.axes, into, stream)
        value, tries = log_density(density, into), tries + 1
    return value, stream


@inline
def _respace(rungs: ndarray, steps: int) -> None:
    """Move the βs to where every swap is refused equally often, from the refusals of a round of so many steps."""
    last, total, old = len(rungs) - 1, 0.0, np.empty(len(rungs))
    for k in range(last + 1):
        old[k], rungs[k, REFUSED] = rungs[k, BETA], rungs[k, REFUSED] / steps + _LEAST_REJECTION
        total += rungs[k, REFUSED] if k < last else 0.0
    gap, passed = 0, 0.0
    for k in range(1, last):
        while passed + rungs[gap, REFUSED] < total * k / last:
            gap, passed = gap + 1, passed + rungs[gap, REFUSED]
        share = min((total * k / last - passed) / rungs[gap, REFUSED], 0.999)
        rungs[k, BETA] = old[gap] * ((old[gap + 1] / old[gap]) ** share if old[gap + 1] else 1 - share)
    for k in range(last + 1):
        rungs[k, REFUSED] = 0.0


@inline
def _swap(ladder: Ladder, axes: Axes, logs: ndarray, step: int, warming: bool, stream: Stream) -> Stream:
    """Offer a swap to the even pairs on odd steps, and to the odd pairs on even ones, so that replicas keep going.

    `logs` is (rungs, 2), with log P and log R. With V their difference, the log-ratio is (β − β′)(V′ − V).
    """
    rungs, points, last = ladder.rungs, ladder.points, len(logs) - 1
    for k in range(last):
        ratio = (rungs[k, BETA] - rungs[k + 1, BETA]) * (logs[k + 1, 0] - logs[k + 1, 1] - logs[k, 0] + logs[k, 1])
        rungs[k, LOG_RATIO] = ratio if (k + step) & 1 else math.nan
        if warming:
            rungs[k, REFUSED] += 1 - math.exp(min(ratio, 0.0))
    for k in range(1 - step & 1, last, 2):
        u, stream = uniform(stream)
        rungs[k, LOG_U] = math.log(u)
        rungs[k, TRIED] += not warming
        if rungs[k, LOG_U] <= rungs[k, LOG_RATIO]:
            rungs[k, TAKEN] += not warming
            for j in range(len(axes)):
                points[k, j], points[k + 1, j] = points[k + 1, j], points[k, j]
            for j in range(2):
                logs[k, j], logs[k + 1, j] = logs[k + 1, j], logs[k, j]
                rungs[k, REPLICA + j], rungs[k + 1, REPLICA + j] = rungs[k + 1, REPLICA + j], rungs[k, REPLICA + j]
    rungs[0, ARRIVALS] += 0.0 if warming else rungs[0, HEATED]
    rungs[0, HEATED], rungs[last, HEATED] = 0.0, 1.0
    return stream


@kernel
def tempering(
    density: Density, state: State, tuning: Tuning, ladder: Ladder, reference: Reference, out: ndarray
) -> None:
    """`out` is (steps, d + 1): the coldest rung's point, and the share of that rung's Metropolis moves accepted.

    In a step the hottest rung draws afresh from R where P is positive, every other takes MOVES random-walk moves, and
    neighbours are offered swaps. The warm-up fits each rung's step, and respaces the βs after ever longer rounds.
    """
    axes, d, points, rungs, routes = density.axes, len(density.axes), ladder.points, ladder.rungs, ladder.routes
    last, stream = len(points) - 1, load(ladder.stream)
    logs, sds, hits, new = np.empty((last + 1, 2)), np.empty((last, d)), np.empty(last), np.empty(d)
    for k in range(last + 1):
        logs[k, 0], logs[k, 1] = log_density(density, points[k]), _log_reference(reference, axes, points[k])
    for i in range(len(out)):
        done, before, shown = state.made[0], logs[0, 0], i == len(out) - 1
        warming, end = done < tuning.warm_up, tuning.warm_up - 1
        while warming and end > done:
            end //= 2
        if warming and end == done >= _SHORTEST_ROUND:
            _respace(rungs, done - done // 2 if done // 2 >= _SHORTEST_ROUND else done)
        for k in range(last if done <= tuning.warm_up or not i else 0):
            beta = rungs[k, BETA]
            for j in range(d):  # Precisions add, as they would if P and R were normal.
                precision = beta / tuning.scale[j] ** 2 + (1 - beta) / (2 * reference.roots[0, j, j]) ** 2
                sds[k, j] = rungs[k, SIZE] / math.sqrt(precision)
        for k in range(last):
            hits[k] = 0.0
        for move in range(MOVES):
            for k in range(last + 1 if shown else 0):
                for j in range(d):
                    routes[k, move, j] = points[k, j]
            for k in range(last):  # Innermost, as the rungs' moves do not wait for each other.
                for j in range(d):
                    z, stream = normal(stream)
                    new[j] = points[k, j] + sds[k, j] * z
                u, stream = uniform(stream)
                there, under, beta = log_density(density, new), _log_reference(reference, axes, new), rungs[k, BETA]
                ratio = beta * (there - logs[k, 0]) + (1 - beta) * (under - logs[k, 1])
                # 1 − 1/u ≤ log u ≤ u − 1, which mostly saves the logarithm.
                if u - 1 <= ratio or (u - 1 <= u * ratio and math.log(u) <= ratio):
                    logs[k, 0], logs[k, 1], hits[k] = there, under, hits[k] + 1
                    for j in range(d):
                        points[k, j] = new[j]
        fresh, stream = _inside(density, reference, new, stream)
        if fresh > -math.inf:
            logs[last, 0], logs[last, 1] = fresh, _log_reference(reference, axes, new)
            for j in range(d):
                points[last, j] = new[j]
        for k in range(last + 1 if shown else 0):
            for j in range(d):
                routes[k, MOVES, j] = points[k, j]
        stream = _swap(ladder, axes, logs, done + 1, warming, stream)
        for k in range(last + 1 if len(out) - i <= ladder.history.shape[1] else 0):
            ladder.history[k, (done + 1) % ladder.history.shape[1]] = rungs[k, REPLICA]
        arrive(state, axes, points[0], logs[0, 0] - before, out, i)
        out[i, d] = hits[0] / MOVES
        for k in range(last if warming else 0):
            rungs[k, SIZE] *= nudge(tuning, done + 1, hits[k] / MOVES)
    store(ladder.stream, stream)
