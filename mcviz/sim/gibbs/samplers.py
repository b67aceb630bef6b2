"""The samplers. Each takes one step for each row of `out`, fills it with θ₁, θ₂ and the share of its proposals
accepted, and reports every proposal in `moves`, counting from `k`. Each is compiled only when first used.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller
from typing import Literal, NamedTuple

from numpy import ndarray
from numpy.random import Generator

from mcviz.compiler.native import Pointers, log_density, slope
from mcviz.core.jit import inline, kernel
from mcviz.core.params import Values
from mcviz.sim.gibbs.moves import Pair, State, judge, report
from mcviz.sim.gibbs.targets import Target, target

_MOST_WIDTHS = 100  # How far a slice's bracket may step out.
_MOST_SHRINKS = 4000  # Enough to shrink any bracket to one floating-point number.


class Job(NamedTuple):
    target: Pointers
    scale: Pair
    centre: Pair
    hastings: bool
    leaps: int
    point: Pair
    k: int
    moves: ndarray
    trajectory: ndarray


@inline
def _along(axis: int, value: float, other: Pair) -> Pair:
    return (other[0], value) if axis else (value, other[1])


@inline
def _normal(centre: Pair, scale: Pair, rng: Generator) -> Pair:
    return centre[0] + scale[0] * rng.standard_normal(), centre[1] + scale[1] * rng.standard_normal()


@inline
def _log_u(rng: Generator) -> float:
    """The logarithm of a uniform draw, at a third of the cost of taking one."""
    return -rng.standard_exponential()


@inline
def _log_normal(at: Pair, centre: Pair, scale: Pair) -> float:
    return -(((at[0] - centre[0]) / scale[0]) ** 2 + ((at[1] - centre[1]) / scale[1]) ** 2) / 2


@inline
def _record(out: ndarray, i: int, now: Pair, accepted: float) -> None:
    out[i, 0], out[i, 1], out[i, 2] = now[0], now[1], accepted


@kernel
def _gibbs(job: Job, rng: Generator, out: ndarray) -> None:
    """θ₁ | θ₂ ~ N(ρθ₂, 1 − ρ²), then θ₂ | θ₁ likewise."""
    now, moves, rho = job.point, job.moves, job.target[2]
    sd = math.sqrt(1 - rho * rho)
    for i in range(len(out)):
        for axis in range(2):
            mean, z = rho * now[1 - axis], rng.standard_normal()
            new = _along(axis, mean + sd * z, now)
            if len(out) - i <= len(moves):  # Earlier reports would be overwritten, and cost as much as the draw.
                gain = (((now[axis] - mean) / sd) ** 2 - z * z) / 2
                centre, spread = _along(axis, mean, now), _along(axis, sd, (0.0, 0.0))
                report(moves, job.k + 2 * i + axis, now, new, centre, spread, gain, -gain, 0.0, True)
            now = new
        _record(out, i, now, 1.0)


@kernel
def _slice(job: Job, rng: Generator, out: ndarray) -> None:
    """Along each axis, a uniform draw from where the density is above a random height (Neal's stepping out)."""
    now, moves, target = job.point, job.moves, job.target
    here = log_density(target, *now)
    for i in range(len(out)):
        for axis in range(2):
            log_u, width = _log_u(rng), job.scale[axis]
            height = here + log_u
            low = now[axis] - width * rng.random()
            high, lower = low + width, int(_MOST_WIDTHS * rng.random())
            for _ in range(lower):
                if log_density(target, *_along(axis, low, now)) < height:
                    break
                low -= width
            for _ in range(_MOST_WIDTHS - 1 - lower):
                if log_density(target, *_along(axis, high, now)) < height:
                    break
                high += width
            centre, spread = _along(axis, (low + high) / 2, now), _along(axis, (high - low) / 2, (0.0, 0.0))
            new, there = now, here
            for _ in range(_MOST_SHRINKS):
                trial = _along(axis, low + (high - low) * rng.random(), now)
                value = log_density(target, *trial)
                if value >= height:
                    new, there = trial, value
                    break
                low, high = (trial[axis], high) if trial[axis] < now[axis] else (low, trial[axis])
            report(moves, job.k + 2 * i + axis, now, new, centre, spread, there - here, here - there, log_u, True)
            now, here = new, there
        _record(out, i, now, 1.0)


@kernel
def _componentwise(job: Job, rng: Generator, out: ndarray) -> None:
    """A normal step along each axis in turn."""
    now, moves, target = job.point, job.moves, job.target
    here = log_density(target, *now)
    for i in range(len(out)):
        accepted = 0.0
        for axis in range(2):
            new = _along(axis, now[axis] + job.scale[axis] * rng.standard_normal(), now)
            there, spread = log_density(target, *new), _along(axis, job.scale[axis], (0.0, 0.0))
            if judge(moves, job.k + 2 * i + axis, now, new, now, spread, there - here, 0.0, _log_u(rng)):
                now, here, accepted = new, there, accepted + 0.5
        _record(out, i, now, accepted)


@kernel
def _random_walk(job: Job, rng: Generator, out: ndarray) -> None:
    """A normal step from the current point. It is symmetric, so q cancels."""
    now, moves, target = job.point, job.moves, job.target
    here = log_density(target, *now)
    for i in range(len(out)):
        new = _normal(now, job.scale, rng)
        there = log_density(target, *new)
        accepted = judge(moves, job.k + i, now, new, now, job.scale, there - here, 0.0, _log_u(rng))
        if accepted:
            now, here = new, there
        _record(out, i, now, accepted)


@kernel
def _independence(job: Job, rng: Generator, out: ndarray) -> None:
    """A draw from one fixed normal, wherever the chain is."""
    now, moves, target, centre, scale = job.point, job.moves, job.target, job.centre, job.scale
    here = log_density(target, *now)
    for i in range(len(out)):
        new = _normal(centre, scale, rng)
        there = log_density(target, *new)
        hastings = _log_normal(now, centre, scale) - _log_normal(new, centre, scale) if job.hastings else 0.0
        accepted = judge(moves, job.k + i, now, new, centre, scale, there - here, hastings, _log_u(rng))
        if accepted:
            now, here = new, there
        _record(out, i, now, accepted)


@inline
def _uphill(target: Pointers, at: Pair, scale: Pair) -> Pair:
    dx, dy = slope(target, *at)
    return at[0] + scale[0] ** 2 / 2 * dx, at[1] + scale[1] ** 2 / 2 * dy


@kernel
def _mala(job: Job, rng: Generator, out: ndarray) -> None:
    """A normal step from a point shifted up the gradient."""
    now, moves, target, scale = job.point, job.moves, job.target, job.scale
    here, centre = log_density(target, *now), _uphill(target, now, scale)
    for i in range(len(out)):
        new = _normal(centre, scale, rng)
        there, back = log_density(target, *new), _uphill(target, new, scale)
        hastings = _log_normal(now, back, scale) - _log_normal(new, centre, scale) if job.hastings else 0.0
        accepted = judge(moves, job.k + i, now, new, centre, scale, there - here, hastings, _log_u(rng))
        if accepted:
            now, here, centre = new, there, back
        _record(out, i, now, accepted)


@kernel
def _hmc(job: Job, rng: Generator, out: ndarray) -> None:
    """Leapfrog steps from a fresh momentum (a, b). Their size varies by ±20%, so that no orbit closes on itself."""
    now, moves, target, trajectory = job.point, job.moves, job.target, job.trajectory
    here = log_density(target, *now)
    for i in range(len(out)):
        jitter = 0.8 + 0.4 * rng.random()
        across, up = jitter * job.scale[0], jitter * job.scale[1]
        a, b = _normal((0.0, 0.0), (1.0, 1.0), rng)
        kinetic = (a * a + b * b) / 2
        trajectory[0, 0], trajectory[0, 1] = x, y = now
        dx, dy = slope(target, x, y)
        for leap in range(1, job.leaps + 1):
            a, b = a + across / 2 * dx, b + up / 2 * dy
            trajectory[leap, 0], trajectory[leap, 1] = x, y = x + across * a, y + up * b
            dx, dy = slope(target, x, y)
            a, b = a + across / 2 * dx, b + up / 2 * dy
        there, hastings = log_density(target, x, y), kinetic - (a * a + b * b) / 2
        accepted = judge(moves, job.k + i, now, (x, y), now, (0.0, 0.0), there - here, hastings, _log_u(rng))
        if accepted:
            now, here = (x, y), there
        _record(out, i, now, accepted)


@dataclass(frozen=True)
class Sampler:
    title: str
    run: Callable[[Job, Generator, ndarray], None]
    reach: float  # A good scale, as a multiple of the target's size as `gauge` measures it.
    gauge: Callable[[Target], Pair]
    proposes: Literal["normal", "slice", "trajectory"] = "normal"
    moves: int = 1  # In one step.
    certain: bool = False  # Its ratio is always 1.
    local: bool = True  # Its proposal follows the chain.
    asymmetric: bool = False  # Leaving out the Hastings correction would bias it.


_WIDTHS, _STRIDES, _SPREADS = map(methodcaller, ("widths", "strides", "spreads"))
GIBBS = Sampler("Gibbs", _gibbs, 3.0, _SPREADS, moves=2, certain=True)
_SAMPLERS = {
    # A bracket that is too wide costs little, as it shrinks geometrically.
    "gibbs": Sampler("Slice within Gibbs", _slice, 3.0, _SPREADS, "slice", moves=2, certain=True),
    "componentwise": Sampler("Component-wise Metropolis", _componentwise, 2.4, _STRIDES, moves=2),
    "random-walk": Sampler("Random-walk Metropolis", _random_walk, 2.0, _STRIDES),
    "independence": Sampler("Independence sampler", _independence, 1.5, _SPREADS, local=False, asymmetric=True),
    "mala": Sampler("MALA", _mala, 1.2, _WIDTHS, asymmetric=True),
    "hmc": Sampler("HMC", _hmc, 0.4, _WIDTHS, "trajectory"),
}
LABELS = dict(zip(_SAMPLERS, ("Gibbs", "Component-wise", "Random walk", "Independence", "MALA", "HMC"), strict=True))


def sampler(p: Values) -> Sampler:
    """Gibbs draws exactly from the normal's conditionals, and by a slice step from any other's."""
    return GIBBS if p.sampler == "gibbs" and p.target == "normal" else _SAMPLERS[p.sampler]


def advance(state: State, p: Values, rng: Generator, out: ndarray) -> None:
    method = sampler(p)
    code = None if method is GIBBS else target(p).code
    value, gradient = code.addresses if code else (0, 0)
    x, y = state.point.tolist()
    job = Job(
        (value, gradient, p.rho), (p.scale, p.scale * p.stretch), (p.centre1, p.centre2), p.hastings, p.leaps,
        (x, y), int(state.made[0]), state.moves, state.trajectory,
    )  # fmt: skip
    method.run(job, rng, out)
    if len(out):
        state.point[:] = out[-1, :2]
        state.made[0] += method.moves * len(out)
