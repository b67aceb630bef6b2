"""The Gibbs sampler of §3, and other cases of Metropolis-Hastings, on distributions in the plane.

On the normal with correlation ρ, each coordinate of the Gibbs sampler has autocorrelation ρ²ᵏ at lag k.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from mcviz.core.draws import DIVERGENT, ENERGY, TREE_DEPTH, Draws, Exact, Law, Quantity
from mcviz.core.errors import InputError
from mcviz.core.model import Model
from mcviz.core.spec import Finding
from mcviz.sim.gibbs import settings
from mcviz.sim.gibbs.presets import PRESETS
from mcviz.sim.gibbs.samplers import GIBBS, exact_gibbs, to_funnel
from mcviz.sim.gibbs.settings import Params, non_centred, sampled, sampler, target, to_sampled, to_target
from mcviz.sim.gibbs.state import State, advance
from mcviz.sim.gibbs.targets import Target
from mcviz.sim.samplers.chain import Tuning

COORDINATES = {"theta1": "θ₁", "theta2": "θ₂"}


def gibbs_tau(rho: Any) -> Any:
    """The Gibbs sampler's autocorrelation time on the normal."""
    return (1 + rho**2) / (1 - rho**2)


def _law(aim: Target, axis: int) -> Law:
    return aim.laws()[axis]


def _place(state: State, p: Params, chain: int) -> None:
    state.point[:] = sampled(p).dispersed(chain) if chain else to_sampled(p, p.start1, p.start2)
    state.made[0] = 0


class Gibbs(Model[Params, State]):
    name = "gibbs"
    title = "Gibbs sampler"
    params = Params
    presets = PRESETS
    flags = DIVERGENT, ENERGY, TREE_DEPTH
    live_flags = True
    implied = staticmethod(settings.implied)
    witnesses, remedies = staticmethod(settings.witnesses), staticmethod(settings.remedies)

    def check(self, p: Params) -> None:
        if not (target(p).allows(p.start1, p.start2) and sampled(p).allows(*to_sampled(p, p.start1, p.start2))):
            raise InputError(
                f"the start ({p.start1:g}, {p.start2:g}) is outside the target's support: "
                "choose start1 and start2 where the density is positive and finite"
            )

    def quantities(self, p: Params) -> Sequence[Quantity]:
        return (
            Quantity("theta1", "θ₁", "The first coordinate: x in a typed density.", follows=["theta2"]),
            Quantity("theta2", "θ₂", "The second coordinate: y in a typed density.", follows=["theta1"]),
            Quantity("acceptance", "acceptance", "The share of a step's proposals accepted.", 0.5, monitor=True,
                     follows=list(COORDINATES)),
        )  # fmt: skip

    def columns(self, p: Params) -> list[str]:
        return [*COORDINATES, "acceptance", *self.flags[: sampler(p).flags]]

    def warm_up(self, p: Params) -> int:
        return p.adapt if sampler(p).adapts else 0

    def init(self, p: Params, rng: np.random.Generator, chain: int) -> State:
        state = State.blank()
        _place(state, p, chain)
        return state

    def retune(self, state: State, old: Params, new: Params, step: int, chain: int) -> None:
        moved = chain == 0 and (old.start1, old.start2) != (new.start1, new.start2)
        if moved or not settings.same_target(old, new):
            _place(state, new, chain)
        elif non_centred(old) != non_centred(new):
            state.point[:], state.made[0] = to_sampled(new, *to_target(old, *state.point)), 0
            if not sampled(new).allows(*state.point):  # It was so far out that the change overflowed.
                _place(state, new, chain)
        elif old.sampler != new.sampler or sampler(new).adapts:
            state.made[0] = 0

    def advance(self, state: State, p: Params, rng: np.random.Generator, step: int, out: np.ndarray) -> None:
        method = sampler(p)
        if method is GIBBS:
            exact_gibbs(p.rho, state.walk, rng, out)
        else:
            code = sampled(p).code  # Held here, so that it outlives the kernel.
            if method.run:
                scale, centre = np.array([p.scale, p.scale * p.stretch]), np.array([p.centre1, p.centre2])
                method.run(code.density(p), state.walk, Tuning(scale, centre, p.leaps, p.hastings), rng, out)
            else:
                advance(code.density(p), state, p, rng, out)
        if non_centred(p):
            to_funnel(out)

    def snapshot(self, states: Sequence[State], p: Params) -> State:
        return State(*(part.copy() for part in states[0]))

    def check_state(self, state: State, p: Params) -> None:
        x, y = state.point.tolist()
        if not (abs(x) + abs(y) < 1e100 and sampled(p).allows(x, y) and 0 <= state.made[0] < 2**62):
            raise InputError("the saved chain is at a point that its target rules out")
        if sampler(p).adapts and state.made[0] and not state.could_be(p):
            raise InputError("the saved chain's tuning is not possible")

    def exact(self, p: Params) -> Mapping[str, Exact]:
        aim, method = target(p), sampler(p)
        autocorrelation = (lambda lags: (p.rho**2) ** lags) if method is GIBBS else None
        exact = {
            name: Exact(
                math.nan if mean is None else mean, sd, partial(_law, aim, axis), autocorrelation,
                quantiles=partial(aim.quantiles, axis),
            )
            for axis, (name, (mean, sd)) in enumerate(zip(COORDINATES, aim.moments(), strict=True))
            if mean is not None or sd == math.inf
        }  # fmt: skip
        if p.target == "normal" and p.sampler == "componentwise":
            # A normal step of size s on a normal of width σ is accepted with probability (2/π) arctan(2σ/s).
            angles = [math.atan(2 * math.sqrt(1 - p.rho**2) / s) for s in (p.scale, p.scale * p.stretch)]
            exact["acceptance"] = Exact(sum(angles) / math.pi)
        return exact

    def result(self, p: Params, draws: Draws, picture: State, burn_in: int | None) -> Mapping[str, Finding]:
        """Why an exact mean is missing."""
        findings = {}
        for (name, label), (mean, _) in zip(COORDINATES.items(), target(p).moments(), strict=True):
            if mean is None or math.isnan(mean):
                why = "the quadrature cannot be trusted here" if mean is None else "its tails are too heavy to have one"
                findings[f"{name}_exact"] = Finding(f"No exact mean of {label}", None, note=why)
        return findings


SPEC = Gibbs()
