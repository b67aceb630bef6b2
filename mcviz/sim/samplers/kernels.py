"""The samplers, for a density P in d dimensions. Each is compiled only when first used.

All take one step for each row of `out`, of shape (steps, d + 1), and fill it with the point and the share of the step's
proposals accepted. The chain must start where P is positive. The lengths of the arrays are not checked.

Below, s is `tuning.scale`, z is standard normal and u is uniform. Products are taken coordinate by coordinate.
"""

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from mcviz.compiler.native import Axes, Density, log_density, log_density_and_gradient
from mcviz.core.jit import inline, kernel
from mcviz.sim.samplers.chain import State, Tuning, adapt, judge, log_uniform, move_along
from mcviz.sim.samplers.nuts import DIVERGENT

_MOST_WIDTHS = 100  # How far a slice's bracket may step out.
_MOST_SHRINKS = 4000  # Enough to shrink any bracket to one floating-point number.


@inline
def _propose(axes: Axes, move: ndarray, now: ndarray, centre: ndarray, scale: ndarray, rng: Generator) -> None:
    """Fill `move`, as `judge` takes it, with a draw from N(centre, scale²)."""
    for j in range(len(axes)):
        new = centre[j] + scale[j] * rng.standard_normal()
        move[0, j], move[1, j], move[2, j], move[3, j] = now[j], new, centre[j], scale[j]


@inline
def _log_normal(axes: Axes, at: ndarray, centre: ndarray, scale: ndarray) -> float:
    """The log-density of N(centre, scale²) at `at`, up to a constant."""
    total = 0.0
    for j in range(len(axes)):
        total += ((at[j] - centre[j]) / scale[j]) ** 2
    return -total / 2


@inline
def _copy(axes: Axes, into: ndarray, source: ndarray) -> None:
    """A loop, which unrolls in the plane, where assigning a slice would not."""
    for j in range(len(axes)):
        into[j] = source[j]


@inline
def _uphill(axes: Axes, into: ndarray, at: ndarray, slopes: ndarray, scale: ndarray) -> None:
    """The centre of a Langevin step from `at`: x + (s²/2) ∇log P(x)."""
    for j in range(len(axes)):
        into[j] = at[j] + scale[j] ** 2 / 2 * slopes[j]


@inline
def _along(density: Density, point: ndarray, axis: int, value: float) -> float:
    """Move one coordinate of `point`, and give the log-density there."""
    point[axis] = value
    return log_density(density, point)


@kernel
def slice_within_gibbs(density: Density, state: State, tuning: Tuning, rng: Generator, out: ndarray) -> None:
    """Along each axis in turn, a uniform draw from where P is above u P(x) (Neal 2003). `out` is (steps, d + 1).

    A bracket of width s steps out until both its ends are below that height, then shrinks to each trial that misses.
    Every move is accepted, so the rate that adaptation steers is that of hitting at the first trial.
    """
    now, axes, d = state.point, density.axes, len(density.axes)
    here = log_density(density, now)
    for i in range(len(out)):
        hits = 0
        for axis in range(d):
            log_u, width, old = log_uniform(rng), tuning.scale[axis], now[axis]
            height, low = here + log_u, old - width * rng.random()
            lower = int(_MOST_WIDTHS * rng.random())  # The steps allowed are shared at random between the two ends.
            high, higher = low + width, _MOST_WIDTHS - 1 - lower
            at_low, at_high = _along(density, now, axis, low), _along(density, now, axis, high)
            while lower and at_low >= height:
                low, lower = low - width, lower - 1
                at_low = _along(density, now, axis, low)
            while higher and at_high >= height:
                high, higher = high + width, higher - 1
                at_high = _along(density, now, axis, high)
            centre, spread, new, there = (low + high) / 2, (high - low) / 2, old, here
            for misses in range(_MOST_SHRINKS):
                trial = low + (high - low) * rng.random()
                value = _along(density, now, axis, trial)
                if value >= height:
                    new, there, hits = trial, value, hits + (misses == 0)
                    break
                low, high = (trial, high) if trial < old else (low, trial)
            verdict, here = (there - here, here - there, log_u, True), there
            move_along(state, axes, axis, (old, new, centre, spread), verdict, out, i)
        out[i, d] = 1.0
        adapt(tuning, axes, state.made[0] // d, hits / d)


@kernel
def componentwise(density: Density, state: State, tuning: Tuning, rng: Generator, out: ndarray) -> None:
    """xⱼ′ = xⱼ + sⱼz along each axis in turn, each judged alone (Metropolis et al. 1953). `out` is (steps, d + 1)."""
    now, axes, d = state.point, density.axes, len(density.axes)
    here = log_density(density, now)
    for i in range(len(out)):
        hits = 0
        for axis in range(d):
            old, scale = now[axis], tuning.scale[axis]
            new = old + scale * rng.standard_normal()
            there, log_u = _along(density, now, axis, new), log_uniform(rng)
            accepted = log_u <= there - here
            move_along(state, axes, axis, (old, new, old, scale), (there - here, 0.0, log_u, accepted), out, i)
            here, hits = there if accepted else here, hits + accepted
        out[i, d] = hits / d
        adapt(tuning, axes, state.made[0] // d, hits / d)


@kernel
def random_walk(density: Density, state: State, tuning: Tuning, rng: Generator, out: ndarray) -> None:
    """x′ = x + sz. It is symmetric, so q cancels (Metropolis et al. 1953). `out` is (steps, d + 1)."""
    now, axes, move = state.point, density.axes, np.empty((4, len(state.point)))
    new, here = move[1], log_density(density, now)
    for i in range(len(out)):
        _propose(axes, move, now, now, tuning.scale, rng)
        there = log_density(density, new)
        accepted = judge(state, axes, move, (there - here, 0.0), rng, out, i)
        if accepted:
            here = there
            _copy(axes, now, new)
        adapt(tuning, axes, state.made[0], accepted)


@kernel
def independence(density: Density, state: State, tuning: Tuning, rng: Generator, out: ndarray) -> None:
    """x′ = centre + sz, wherever the chain is (Hastings 1970; Tierney 1994). `out` is (steps, d + 1).

    It does not adapt: too narrow a proposal is rejected as too wide a one is, so the rate cannot say which way to go.
    """
    now, axes, move = state.point, density.axes, np.empty((4, len(state.point)))
    new, here, back = move[1], log_density(density, now), _log_normal(axes, now, tuning.centre, tuning.scale)
    for i in range(len(out)):
        _propose(axes, move, now, tuning.centre, tuning.scale, rng)
        there, forth = log_density(density, new), _log_normal(axes, new, tuning.centre, tuning.scale)
        accepted = judge(state, axes, move, (there - here, back - forth if tuning.hastings else 0.0), rng, out, i)
        here, back = (there, forth) if accepted else (here, back)
        _copy(axes, now, move[int(accepted)])  # With no branch, one step can overlap the next.


@kernel
def mala(density: Density, state: State, tuning: Tuning, rng: Generator, out: ndarray) -> None:
    """x′ = x + (s²/2) ∇log P(x) + sz, a Langevin step (Roberts and Tweedie 1996). `out` is (steps, d + 1)."""
    now, axes, move, work = state.point, density.axes, np.empty((4, len(state.point))), np.empty((3, len(state.point)))
    new, centre, back, slopes, new_slopes, scale = move[1], move[2], work[0], work[1], work[2], tuning.scale
    here = log_density_and_gradient(density, now, slopes)
    for i in range(len(out)):
        _uphill(axes, centre, now, slopes, scale)
        _propose(axes, move, now, centre, scale, rng)
        there = log_density_and_gradient(density, new, new_slopes)
        _uphill(axes, back, new, new_slopes, scale)
        hastings = _log_normal(axes, now, back, scale) - _log_normal(axes, new, centre, scale)
        accepted = judge(state, axes, move, (there - here, hastings if tuning.hastings else 0.0), rng, out, i)
        if accepted:
            here = there
            _copy(axes, now, new)
            _copy(axes, slopes, new_slopes)
        adapt(tuning, axes, state.made[0], accepted)


@kernel
def hmc(density: Density, state: State, tuning: Tuning, rng: Generator, out: ndarray) -> None:
    """Leapfrog steps from a fresh momentum p = z (Duane et al. 1987; Neal 2011). `out` is (steps, d + 1).

    Each is p += (h/2) ∇log P, x += hp, p += (h/2) ∇log P. The fall in |p|²/2 takes the place of log q/q′.
    If `out` has a further column, that says whether the trajectory diverged. Ending at a wall is not diverging.
    """
    now, axes, move, work = state.point, density.axes, np.empty((4, len(state.point))), np.empty((4, len(state.point)))
    new, momentum, step, slopes, new_slopes, path = move[1], work[0], work[1], work[2], work[3], state.trajectory
    here = there = log_density_and_gradient(density, now, slopes)
    for i in range(len(out)):
        jitter, before, after = 0.8 + 0.4 * rng.random(), 0.0, 0.0  # h is s ± 20%, so that no orbit closes on itself.
        for j in range(len(axes)):
            move[0, j], new[j], move[2, j], move[3, j] = now[j], now[j], now[j], 0.0
            step[j], momentum[j], new_slopes[j] = jitter * tuning.scale[j], rng.standard_normal(), slopes[j]
            before += momentum[j] ** 2
        for leap in range(tuning.leaps):
            for j in range(len(axes)):
                kick = step[j] / 2 * new_slopes[j]  # It ends one leap and begins the next.
                momentum[j] = momentum[j] + kick + kick if leap else momentum[j] + kick
                new[j] += step[j] * momentum[j]
                if i == len(out) - 1 and tuning.leaps < len(path):
                    path[0, j], path[leap + 1, j] = now[j], new[j]
            there = log_density_and_gradient(density, new, new_slopes)
        for j in range(len(axes)):
            after += (momentum[j] + step[j] / 2 * new_slopes[j]) ** 2
        accepted = judge(state, axes, move, (there - here, before / 2 - after / 2), rng, out, i)
        if out.shape[1] > len(axes) + 1:
            rise = (after - before) / 2 + (here - there if there > -np.inf else 0.0)
            out[i, len(axes) + 1] = not rise < DIVERGENT
        if accepted:
            here = there
            _copy(axes, now, new)
            _copy(axes, slopes, new_slopes)
        adapt(tuning, axes, state.made[0], accepted)
