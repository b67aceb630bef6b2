"""The No-U-Turn sampler (Hoffman and Gelman 2014), with multinomial draws from its trajectory (Betancourt 2017).

A leapfrog step that changes the energy too much is taken again in halves, quarters and so on (Bou-Rabee, Carpenter,
Kleppe and Liu 2025), so that a chain can enter the neck of a funnel with a step that suits its mouth.

Its metric is the identity: a caller scales and rotates inside the density. It is inlined into the caller's kernel.
"""

import math

from numpy import ndarray

from mcviz.compiler.native import Density, log_density_and_gradient
from mcviz.core.jit import inline, unordered
from mcviz.sim.sfc import Stream
from mcviz.sim.variates import normal, uniform

DEEPEST = 10  # Doublings.
DIVERGENT = 1000.0  # A rise in energy over a trajectory.
_TOLERATED, _HALVINGS = 2.5, 8  # A change of energy in one step, and how often that may be halved.
_JITTER = 0.2  # Of the step, so that no orbit closes on itself unseen.

# The rows of `work`. A point is a position and then its gradient, and an end also has its momentum.
# A mark begins a stretch: it has its momentum, the sum of those before it in this doubling, and the last of those.
POSITION, GRADIENT, _CANDIDATE, _LESS, _NEW_SUM, _ENDS, _BACK, _MARKS = 0, 1, 2, 4, 5, 6, 15, 18
ROWS = _MARKS + 3 * DEEPEST

# The entries of `tuning`.
STEP, TARGET, ENERGY, DOUBLINGS, _COUNT, _SHORTFALL, _ANCHOR, _AVERAGE, ENTRIES = range(9)


@inline
def _copy(work: ndarray, into: int, source: int) -> None:
    """One row to another."""
    for j in range(work.shape[1]):
        work[into, j] = work[source, j]


@inline
def _add(work: ndarray, into: int, factor: float, source: int) -> None:
    """A multiple of one row to another."""
    for j in range(work.shape[1]):
        work[into, j] += factor * work[source, j]


@unordered
def _kick(work: ndarray, end: int, half: float) -> float:
    """The second half step of the momentum. It gives the kinetic energy."""
    twice = 0.0
    for j in range(work.shape[1]):
        momentum = work[end + 2, j] + half * work[end + 1, j]
        work[end + 2, j] = momentum
        twice += momentum * momentum
    return twice / 2


@inline
def _leap(density: Density, work: ndarray, start: int, end: int, h: float) -> tuple[float, float]:
    """One leapfrog step from the rows at `start` to those at `end`. It gives the log-density and the energy."""
    for j in range(work.shape[1]):
        work[end + 2, j] = work[start + 2, j] + h / 2 * work[start + 1, j]
    for j in range(work.shape[1]):
        work[end, j] = work[start, j] + h * work[end + 2, j]
    value = log_density_and_gradient(density, work[end], work[end + 1])
    return value, _kick(work, end, h / 2) - value


@inline
def _refined(
    density: Density, work: ndarray, start: int, end: int, h: float, energy: float, among: tuple[int, int]
) -> tuple[int, float, float]:
    """The fewest halvings in the range `among` that keep the energy, or else that range's stop. Then as `_leap`."""
    value, new = -math.inf, math.inf
    for halvings in range(among[0], among[1]):
        for part in range(1 << halvings):
            value, new = _leap(density, work, end if part else start, end, h / (1 << halvings))
            if not abs(new - energy) < math.inf:
                break
        if abs(new - energy) <= _TOLERATED:
            return halvings, value, new
    return among[1], value, new


@unordered
def _opposed(work: ndarray, first: int, last: int) -> bool:
    """Whether either of two successive momenta points against their sum."""
    a = b = 0.0
    for j in range(work.shape[1]):
        both = work[first, j] + work[last, j]
        a += work[first, j] * both
        b += work[last, j] * both
    return not (a > 0 and b > 0)


@unordered
def _turned(work: ndarray, first: int, before: int, middle: int, last: int) -> bool:
    """Whether the momentum at either end of a stretch points against the sum of all those in it.

    `before` is the sum before it, and the mark `middle` begins its second half. A stretch that has gone all the way
    round would pass, so each half is tried too, with the next point of the other.
    """
    a = b = c = d = e = f = 0.0
    for j in range(work.shape[1]):
        early, late = work[middle + 1, j] - work[before, j], work[_NEW_SUM, j] - work[middle + 1, j]
        whole, early, late = early + late, early + work[middle, j], late + work[middle + 2, j]
        a, b = a + work[first, j] * whole, b + work[last, j] * whole
        c, d = c + work[first, j] * early, d + work[middle, j] * early
        e, f = e + work[middle + 2, j] * late, f + work[last, j] * late
    return not (a > 0 and b > 0 and c > 0 and d > 0 and e > 0 and f > 0)


@inline
def _note(trail: ndarray | None, leaps: int, work: ndarray, row: int, doubling: int) -> None:
    """Record a leapfrog step. A negative count of `leaps` says that the step could not be kept."""
    if trail is not None:  # Decided when compiling.
        trail[0, 0], trail[abs(leaps), -1] = leaps, doubling
        for j in range(work.shape[1]):
            trail[abs(leaps), j] = work[row, j]


@inline
def transition(
    density: Density, work: ndarray, here: float, tuning: ndarray, limits: tuple[int, bool], stream: Stream,
    trail: ndarray | None,
) -> tuple[float, float, bool, Stream]:  # fmt: skip
    """One draw. `work` is (ROWS, d), with the position and its gradient on top, and `here` is their log-density.

    Leapfrog steps double the trajectory at either end until some half, quarter and so on of it turns back. A point
    is chosen by its weight exp(−energy). This gives the new log-density, the mean acceptance, and whether it diverged,
    and leaves the point's energy and the number of doublings in `tuning`.
    Where the density is zero the trajectory just ends, as a wall is no fault of the integrator.
    `limits` are the `deepest` doubling, and whether there is any `halving`. A chain that starts far out does better
    without, as it must lose much energy at every step.

    Row n of any `trail`, of shape (2^deepest, d + 1), gets the position after leapfrog step n and the number of its
    doubling, which is negative backwards in time. Row 0 begins with the count of steps, negated if the last failed.
    """
    energy, (deepest, halving) = -here, limits
    for j in range(work.shape[1]):
        z, stream = normal(stream)
        energy += z * z / 2
        work[_ENDS + 2, j], work[_ENDS + 5, j], work[_LESS, j] = z, z, -z  # Minus the sum of earlier doublings.
    behind, ahead, spare = _ENDS, _ENDS + 3, _ENDS + 6  # A step is written to the spare rows, which become the end.
    for end in (behind, ahead):
        _copy(work, end, POSITION)
        _copy(work, end + 1, GRADIENT)
    u, stream = uniform(stream)
    step = tuning[STEP] * (1 + _JITTER * (2 * u - 1))
    tuning[ENERGY], tuning[DOUBLINGS] = energy, 0
    weight, accepted, leaps, energy_behind, energy_ahead = 1.0, 0.0, 0, energy, energy
    for depth in range(deepest):
        u, stream = uniform(stream)
        end, h, latest = (behind, -step, energy_behind) if u < 0.5 else (ahead, step, energy_ahead)
        new_weight, there, its_energy, marks = 0.0, here, energy, _MARKS
        doubling = -depth - 1 if u < 0.5 else depth + 1
        for j in range(work.shape[1]):
            work[_NEW_SUM, j] = 0.0
        for leap in range(1 << depth):
            value, new = _leap(density, work, end, spare, h)
            leaps, halved = leaps + 1, halving and not abs(new - latest) <= _TOLERATED
            _note(trail, -leaps, work, spare, doubling)
            if halved:
                halvings, value, new = _refined(density, work, end, spare, h, latest, (1, _HALVINGS))
                if halvings == _HALVINGS:
                    return here, accepted / leaps, value > -math.inf, stream
                # The way back must be found to be the same step.
                if _refined(density, work, spare, _BACK, -h, new, (0, halvings))[0] < halvings:
                    return here, accepted / leaps, False, stream
            if not -math.inf < new - energy < DIVERGENT:
                return here, accepted / leaps, value > -math.inf, stream
            _note(trail, leaps, work, spare, doubling)
            end, spare, latest, own = spare, end, new, math.exp(min(energy - new, 600.0))
            accepted, new_weight = accepted + (0.0 if halved else min(own, 1.0)), new_weight + own
            u, stream = uniform(stream)
            if u * new_weight <= own:
                there, its_energy = value, new
                _copy(work, _CANDIDATE, end)
                _copy(work, _CANDIDATE + 1, end + 1)
            if not leap & 1:
                _copy(work, marks, end + 2)
                _copy(work, marks + 1, _NEW_SUM)
                _copy(work, marks + 2, spare + 2)
                marks += 3
            _add(work, _NEW_SUM, 1.0, end + 2)
            if leap & 1 and _opposed(work, spare + 2, end + 2):
                return here, accepted / leaps, False, stream
            ending = leap
            while ending & 3 == 3:  # It ends a longer stretch for each further bit that is set.
                marks, ending = marks - 3, ending >> 1
                if _turned(work, marks - 3, marks - 2, marks, end + 2):
                    return here, accepted / leaps, False, stream
        if h < 0:
            behind, energy_behind = end, latest
        else:
            ahead, energy_ahead = end, latest
        u, stream = uniform(stream)
        if u * weight < new_weight:
            here, tuning[ENERGY] = there, its_energy
            _copy(work, POSITION, _CANDIDATE)
            _copy(work, GRADIENT, _CANDIDATE + 1)
        weight, tuning[DOUBLINGS] = weight + new_weight, depth + 1
        if _turned(work, behind + ahead - end + 2, _LESS, _MARKS, end + 2):
            break
        _add(work, _LESS, -1.0, _NEW_SUM)
    return here, accepted / leaps, False, stream


def restart(tuning: ndarray) -> None:
    """Begin the search for a step again, from the one in use."""
    tuning[_COUNT] = tuning[_SHORTFALL] = 0
    tuning[_ANCHOR] = tuning[_AVERAGE] = math.log(max(2 * tuning[STEP], 1e-100))


@inline
def adapt_step(tuning: ndarray, acceptance: float, last: bool) -> None:
    """Nesterov's dual averaging, as Hoffman and Gelman use it. The `last` step of a stretch takes the average."""
    count = tuning[_COUNT] = tuning[_COUNT] + 1
    tuning[_SHORTFALL] += (tuning[TARGET] - acceptance - tuning[_SHORTFALL]) / (count + 10)
    tried = min(max(tuning[_ANCHOR] - math.sqrt(count) / 0.1 * tuning[_SHORTFALL], -200.0), 20.0)
    tuning[_AVERAGE] += (tried - tuning[_AVERAGE]) * count**-0.75
    tuning[STEP] = math.exp(tuning[_AVERAGE] if last else tried)
