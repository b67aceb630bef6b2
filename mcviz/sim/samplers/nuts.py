"""The No-U-Turn sampler (Hoffman and Gelman 2014), with multinomial draws from its trajectory (Betancourt 2017).

Its metric is the identity: a caller scales and rotates inside the density. It is inlined into the caller's kernel.
"""

import math

from numpy import ndarray

from mcviz.compiler.native import Density, log_density_and_gradient
from mcviz.core.jit import inline, unordered
from mcviz.sim.sfc import Stream
from mcviz.sim.variates import normal, uniform

DEEPEST = 10  # Doublings.
_DIVERGENT = 1000.0  # A rise in energy.
_JITTER = 0.2  # Of the step, so that no orbit closes on itself unseen.

# The rows of `work`. A point is a position and then its gradient, and an end also has its momentum.
POSITION, GRADIENT, _CANDIDATE, _ENDS, _SUM, _NEW_SUM, _MARKS = 0, 1, 2, 4, 10, 11, 12
ROWS = _MARKS + 2 * DEEPEST

# The entries of `tuning`.
STEP, TARGET, _COUNT, _SHORTFALL, _ANCHOR, _AVERAGE, ENTRIES = range(7)


@inline
def _copy(work: ndarray, into: int, source: int) -> None:
    for j in range(work.shape[1]):
        work[into, j] = work[source, j]


@inline
def _add(work: ndarray, into: int, factor: float, source: int) -> None:
    for j in range(work.shape[1]):
        work[into, j] += factor * work[source, j]


@unordered
def _kick(work: ndarray, end: int, half: float) -> float:
    """The second half step of the momentum, which joins the sum. It gives the kinetic energy."""
    twice = 0.0
    for j in range(work.shape[1]):
        momentum = work[end + 2, j] + half * work[end + 1, j]
        work[end + 2, j] = momentum
        work[_NEW_SUM, j] += momentum
        twice += momentum * momentum
    return twice / 2


@unordered
def _turned(work: ndarray, first: int, last: int, total: int, sign: float, other: int) -> bool:
    """Whether either of two momenta points against the sum of those from one to the other, `total` ± `other`."""
    a = b = 0.0
    for j in range(work.shape[1]):
        between = work[total, j] + sign * work[other, j]
        a += work[first, j] * between
        b += work[last, j] * between
    return not (a > 0 and b > 0)


@inline
def transition(
    density: Density, work: ndarray, here: float, step: float, deepest: int, stream: Stream
) -> tuple[float, float, bool, Stream]:
    """One draw. `work` is (ROWS, d), with the position and its gradient on top, and `here` is their log-density.

    Leapfrog steps double the trajectory at either end until some half, quarter and so on of it turns back. A point
    is chosen by its weight exp(−energy). This gives the new log-density, the mean acceptance, and whether it diverged.
    Where the density is zero the trajectory just ends, as a wall is no fault of the integrator.
    """
    energy = -here
    for j in range(work.shape[1]):
        z, stream = normal(stream)
        energy += z * z / 2
        work[_ENDS, j] = work[_ENDS + 3, j] = work[POSITION, j]
        work[_ENDS + 1, j] = work[_ENDS + 4, j] = work[GRADIENT, j]
        work[_ENDS + 2, j] = work[_ENDS + 5, j] = work[_SUM, j] = z
    u, stream = uniform(stream)
    step *= 1 + _JITTER * (2 * u - 1)
    weight, accepted, leaps = 1.0, 0.0, 0
    for depth in range(deepest):
        u, stream = uniform(stream)
        end, h = (_ENDS, -step) if u < 0.5 else (_ENDS + 3, step)
        new_weight, there, marks = 0.0, here, _MARKS
        for j in range(work.shape[1]):
            work[_NEW_SUM, j] = 0.0
        for leap in range(1 << depth):
            _add(work, end + 2, h / 2, end + 1)
            _add(work, end, h, end + 2)
            value = log_density_and_gradient(density, work[end], work[end + 1])
            if depth and not leap & 1:  # It begins some stretches, so its momentum and the sum before it are kept.
                _copy(work, marks + 1, _NEW_SUM)
            rise, leaps = _kick(work, end, h / 2) - value - energy, leaps + 1
            if not rise < _DIVERGENT:
                return here, accepted / leaps, value > -math.inf, stream
            own = math.exp(min(-rise, 600.0))
            accepted, new_weight = accepted + min(own, 1.0), new_weight + own
            u, stream = uniform(stream)
            if u * new_weight <= own:
                there = value
                _copy(work, _CANDIDATE, end)
                _copy(work, _CANDIDATE + 1, end + 1)
            if depth and not leap & 1:
                _copy(work, marks, end + 2)
                marks += 2
            mark, ending = marks, leap
            while ending & 1:  # It ends a stretch for each of its lowest bits that is set.
                mark, ending = mark - 2, ending >> 1
                if _turned(work, mark, end + 2, _NEW_SUM, -1.0, mark + 1):
                    return here, accepted / leaps, False, stream
            marks = mark + 2 if leap & 1 else marks  # The longest of them may be the first half of another.
        u, stream = uniform(stream)
        if u * weight < new_weight:
            here = there
            _copy(work, POSITION, _CANDIDATE)
            _copy(work, GRADIENT, _CANDIDATE + 1)
        weight += new_weight
        if _turned(work, _ENDS + 2, _ENDS + 5, _SUM, 1.0, _NEW_SUM):
            break
        _add(work, _SUM, 1.0, _NEW_SUM)
    return here, accepted / leaps, False, stream


def restart(tuning: ndarray) -> None:
    """Begin the search for a step again, from the one in use."""
    tuning[_COUNT] = tuning[_SHORTFALL] = 0
    tuning[_ANCHOR] = tuning[_AVERAGE] = math.log(2 * tuning[STEP])


@inline
def adapt_step(tuning: ndarray, acceptance: float, last: bool) -> None:
    """Nesterov's dual averaging, as Hoffman and Gelman use it. The `last` step of a stretch takes the average."""
    count = tuning[_COUNT] = tuning[_COUNT] + 1
    tuning[_SHORTFALL] += (tuning[TARGET] - acceptance - tuning[_SHORTFALL]) / (count + 10)
    tried = min(max(tuning[_ANCHOR] - math.sqrt(count) / 0.1 * tuning[_SHORTFALL], -200.0), 20.0)
    tuning[_AVERAGE] += (tried - tuning[_AVERAGE]) * count**-0.75
    tuning[STEP] = math.exp(tuning[_AVERAGE] if last else tried)
