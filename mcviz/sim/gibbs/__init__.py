"""The Gibbs sampler of §3 on the bivariate normal."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mcviz.experiment import Preset
from mcviz.params import Number, Values
from mcviz.sim.jit import kernel
from mcviz.sim.model import Exact, Law, Model, Quantity


class State(NamedTuple):
    point: np.ndarray


@kernel
def _gibbs(point: np.ndarray, rho: float, rng: np.random.Generator, out: np.ndarray) -> None:
    x, y, sd = point[0], point[1], np.sqrt(1 - rho * rho)
    for i in range(len(out)):
        x = rho * y + sd * rng.standard_normal()
        y = rho * x + sd * rng.standard_normal()
        out[i, 0], out[i, 1], out[i, 2] = x, y, 1.0
    point[0], point[1] = x, y


class Gibbs(Model[State]):
    name = "gibbs"
    title = "Gibbs sampler"
    params = (
        Number("rho", "Correlation ρ", "The correlation of θ₁ and θ₂.", 0.7, -0.9999, 0.9999),
        Number("start1", "Start θ₁", "Where the chain starts.", -2.0, -1e12, 1e12, slider=(-4, 4)),
        Number("start2", "Start θ₂", "Where the chain starts.", -2.0, -1e12, 1e12, slider=(-4, 4)),
    )
    presets = {"figure-3": Preset("Figure 3", watch="Every move is parallel to an axis.", steps=10, speed=1)}

    def quantities(self, p: Values) -> Sequence[Quantity]:
        return Quantity("theta1", "θ₁"), Quantity("theta2", "θ₂"), Quantity("acceptance", "acceptance", monitor=True)

    def init(self, p: Values, rng: np.random.Generator, chain: int) -> State:
        return State(rng.uniform(-3, 3, 2) if chain else np.array([p.start1, p.start2]))

    def advance(self, state: State, p: Values, rng: np.random.Generator, step: int, out: np.ndarray) -> None:
        _gibbs(state.point, p.rho, rng, out)

    def exact(self, p: Values) -> Mapping[str, Exact]:
        x = np.linspace(-5, 5, 201)
        law = Law(x, np.exp(-x * x / 2) / np.sqrt(2 * np.pi))
        return dict.fromkeys(("theta1", "theta2"), Exact(0.0, 1.0, lambda: law, lambda lags: (p.rho**2) ** lags))


SUBJECT = Gibbs()
