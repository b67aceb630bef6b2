"""The Gibbs sampler of §3, and other cases of Metropolis-Hastings, on distributions in the plane.

On the normal with correlation ρ, each coordinate of the Gibbs sampler has autocorrelation ρ²ᵏ at lag k.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from mcviz.core.draws import Draws, Exact, Law, Quantity
from mcviz.core.errors import InputError
from mcviz.core.model import Model
from mcviz.core.spec import Finding
from mcviz.sim.gibbs import settings
from mcviz.sim.gibbs.moves import KEPT, MOST_LEAPS
from mcviz.sim.gibbs.samplers import GIBBS, exact_gibbs
from mcviz.sim.gibbs.settings import Params, sampler, target
from mcviz.sim.gibbs.targets import Target
from mcviz.sim.samplers.chain import State, Tuning, new_state

COORDINATES = {"theta1": "θ₁", "theta2": "θ₂"}


def gibbs_tau(rho: Any) -> Any:
    """The Gibbs sampler's autocorrelation time on the normal."""
    return (1 + rho**2) / (1 - rho**2)


def _law(aim: Target, axis: int) -> Law:
    return aim.laws()[axis]


def _place(state: State, p: Params, chain: int) -> None:
    state.point[:] = target(p).dispersed(chain) if chain else (p.start1, p.start2)
    state.made[0] = 0


class Gibbs(Model[Params, State]):
    name = "gibbs"
    title = "Gibbs sampler"
    params = Params
    presets = settings.PRESETS
    implied = staticmethod(settings.implied)
    witnesses, remedies = staticmethod(settings.witnesses), staticmethod(settings.remedies)

    def check(self, p: Params) -> None:
        if not target(p).allows(p.start1, p.start2):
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

    def init(self, p: Params, rng: np.random.Generator, chain: int) -> State:
        state = new_state(2, KEPT, MOST_LEAPS + 1)
        _place(state, p, chain)
        return state

    def retune(self, state: State, old: Params, new: Params, step: int, chain: int) -> None:
        moved = chain == 0 and (old.start1, old.start2) != (new.start1, new.start2)
        if moved or not settings.same_target(old, new):
            _place(state, new, chain)
        elif old.sampler != new.sampler:
            state.made[0] = 0

    def advance(self, state: State, p: Params, rng: np.random.Generator, step: int, out: np.ndarray) -> None:
        if run := sampler(p).run:
            code = target(p).code  # Held here, so that it outlives the kernel.
            scale, centre = np.array([p.scale, p.scale * p.stretch]), np.array([p.centre1, p.centre2])
            run(code.density(p), state, Tuning(scale, centre, p.leaps, p.hastings), rng, out)
        else:
            exact_gibbs(p.rho, state, rng, out)

    def snapshot(self, states: Sequence[State], p: Params) -> State:
        return State(*(part.copy() for part in states[0]))

    def check_state(self, state: State, p: Params) -> None:
        x, y = state.point.tolist()
        if not (abs(x) + abs(y) < 1e100 and target(p).allows(x, y) and 0 <= state.made[0] < 2**62):
            raise InputError("the saved chain is at a point that its target rules out")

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
