"""The distributions to sample, and what is known of each exactly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy

from mcviz.compiler.native import Compiled
from mcviz.core.draws import Law
from mcviz.sim.gibbs.analysis import PROBABILITIES, Contour, analysis, compiled
from mcviz.sim.gibbs.moves import Pair

Moments = Sequence[tuple[float | None, float | None]]  # Each coordinate's mean and sd: see `Marginal.moments`.

START = (-2.0, -2.0)  # As in Figure 3.
_CIRCLE = np.linspace(0, 2 * np.pi, 121)  # A point every 3°.
_NORMAL_AT = np.linspace(-4.5, 4.5, 181)  # Every 0.05, to well beyond the view.
_STANDARD_NORMAL = Law(_NORMAL_AT, np.exp(-(_NORMAL_AT**2) / 2) / math.sqrt(2 * math.pi))


@dataclass(frozen=True)
class Target:
    """A log-density in x and y, about which everything is found by quadrature."""

    formula: str
    constants: ClassVar[tuple[str, ...]] = ()  # The parameters that it names.

    @property
    def code(self) -> Compiled:
        return compiled(self.formula, self.constants)

    def allows(self, x: float, y: float) -> bool:
        return math.isfinite(self.code.at(x, y))

    def start(self) -> Pair:
        found = analysis(self.formula)
        return START if found.covers(*START) else found.starts[0]

    def dispersed(self, chain: int) -> Pair:
        return analysis(self.formula).starts[chain]

    def widths(self) -> Pair:
        """Each coordinate's spread given the other, which sets the size of a local step."""
        return analysis(self.formula).widths

    def strides(self) -> Pair:
        """The same for a step that ignores the gradient, and so might hop between modes."""
        return self.widths()

    def spreads(self) -> Pair:
        """Each coordinate's overall spread, for a proposal that covers the whole target."""
        return self.extent()[0][1], self.extent()[1][1]

    def extent(self) -> Sequence[Pair]:
        """Each coordinate's centre and spread, whether or not it has a mean and an sd."""
        ends = [marginal.quantiles(np.array([0.025, 0.975])) for marginal in analysis(self.formula).marginals]
        return [(float(low + high) / 2, float(high - low) / 3.92) for low, high in ends]  # A normal's 95% is 3.92 sd.

    def view(self) -> Sequence[Pair]:
        return analysis(self.formula).view

    def moments(self) -> Moments:
        return analysis(self.formula).moments

    def laws(self) -> Sequence[Law]:
        return analysis(self.formula).laws

    def quantiles(self, axis: int, levels: np.ndarray) -> np.ndarray:
        """Only where `moments` are known."""
        return analysis(self.formula).marginals[axis].fine_quantiles(levels)

    def contours(self) -> Sequence[Contour]:
        return analysis(self.formula).contours


@dataclass(frozen=True)
class Known(Target):
    """A target whose moments have a closed form, so that a chain can start without any quadrature."""

    known: Sequence[Pair]  # Each coordinate's mean and sd.
    first: Pair  # The start.
    width: float  # What `widths` gives on both axes.
    hop: Pair | None = None  # What `strides` gives, if it differs.
    modes: int = 1

    def start(self) -> Pair:
        return self.first

    def widths(self) -> Pair:
        return self.width, self.width

    def strides(self) -> Pair:
        return self.hop or self.widths()

    def extent(self) -> Sequence[Pair]:
        return self.known

    def moments(self) -> Moments:
        return self.known


@dataclass(frozen=True)
class Normal(Known):
    """Equation (8). Everything has a closed form, so it follows ρ at no cost."""

    rho: float = 0.0
    constants = ("rho",)

    def allows(self, x: float, y: float) -> bool:
        return True

    def dispersed(self, chain: int) -> Pair:
        return (START, (3, 3), (-3, 3), (3, -3), (-3, 0), (3, 0), (0, 3), (0, -3))[chain]  # All round the view.

    def view(self) -> Sequence[Pair]:
        return (-3.6, 3.6), (-3.6, 3.6)  # The 99% contour reaches 3.03.

    def laws(self) -> Sequence[Law]:
        return _STANDARD_NORMAL, _STANDARD_NORMAL

    def quantiles(self, axis: int, levels: np.ndarray) -> np.ndarray:
        return scipy.special.ndtri(levels)

    def contours(self) -> Sequence[Contour]:
        # The squared Mahalanobis distance is χ² with two degrees of freedom.
        x, y = np.cos(_CIRCLE), np.cos(_CIRCLE - math.acos(self.rho))
        radii = [math.sqrt(-2 * math.log(1 - probability)) for probability in PROBABILITIES]
        return [Contour(probability, r * x, r * y) for probability, r in zip(PROBABILITIES, radii, strict=True)]


LABELS = {
    "normal": "Correlated normal",
    "banana": "Banana",
    "ring": "Ring",
    "two-modes": "Two modes",
    "funnel": "Neal's funnel",
    "custom": "Your own",
}
BUILT_IN = {
    # x is standard normal, and y given x is N(x² − 1, 1/4).
    "banana": Known("-x^2/2 - 2*(y - x^2 + 1)^2", ((0.0, 1.0), (0.0, 1.5)), (-1.4, 1.0), 0.3, (0.5, 1.25)),
    # E r² = 2² + 3 (1/4)², to within e⁻³².
    "ring": Known("-8*(hypot(x, y) - 2)^2", ((0.0, math.sqrt(67 / 32)),) * 2, START, 0.4, (1.0, 1.0)),
    # An even mixture of normals at (±3, 0), with sd 1/2 in x and 1 in y.
    "two-modes": Known(
        "logaddexp(-2*(x + 3)^2, -2*(x - 3)^2) - y^2/2", ((0.0, math.sqrt(9.25)), (0.0, 1.0)), START, 0.5, (2.5, 0.7), 2
    ),
    # y is N(0, 9), and x given y is N(0, eʸ).
    "funnel": Known("-y^2/18 - y/2 - x^2*exp(-y)/2", ((0.0, math.exp(2.25)), (0.0, 3.0)), (-2.0, 2.0), 0.5, (2.5, 1.5)),
}
NON_CENTRED = Target("-x^2/2 - y^2/18")  # The funnel in z = θ₁ exp(−θ₂/2) and θ₂, which are independent.


def normal(rho: float) -> Normal:
    width = min(0.7, math.sqrt(1 - rho**2))  # The conditional sd, capped near its value at ρ = 0.7.
    return Normal("-(x^2 + (y - rho*x)^2/(1 - rho^2))/2", ((0.0, 1.0),) * 2, START, width, (0.7, 0.7), 1, rho)
