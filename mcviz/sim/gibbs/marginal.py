"""One coordinate's marginal law, by integrating the other out along each line."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from mcviz.compiler.bounds import Range
from mcviz.sim.gibbs.quadrature import integrate, quartered

FAR = 1e12  # The mass must lie within this distance of the origin. Only what lies twice as far counts against it.
TRUSTED = 1e-4  # The largest bound on a relative error at which a value is called exact.

_POWERS = 2.0 ** np.r_[-42:-2:8, -2:5, 5:11:2, 11:52:4]  # From 2⁻⁴² to 2⁵¹, and closest together near 1.
EDGES = np.r_[-_POWERS[::-1], 0, _POWERS]


class Marginal:
    """The law of t under the density exp(`log_f(t, s)`). `edges` and `across` are where to start looking in t and s.

    `may_hold` gets a range of t and one of s, and says whether there could be mass in that box.
    """

    def __init__(
        self, log_f: Callable[[np.ndarray, np.ndarray], np.ndarray], may_hold: Callable[[Range, Range], np.ndarray],
        edges: np.ndarray, across: np.ndarray,
    ) -> None:  # fmt: skip
        self._log_f, self._may_hold, self._edges, self._across = log_f, may_hold, edges, across
        self._lines: dict[float, np.ndarray] = {}
        cells = integrate(lambda _, t: self._line(t)[..., 0], 1, edges)
        self.log_total = float(cells.log_total[0])
        order = np.argsort(cells.left)
        self._left, self._right, self._area = cells.left[order], cells.right[order], cells.area[order]
        below = self._held = np.cumsum(self._area)  # The share up to each cell's right end.
        self._ends, self._below = np.c_[self._left, self._right].ravel(), np.c_[below - self._area, below].ravel()
        _, errors, pinched = self._line((cells.left + cells.right) / 2).T
        self.pinched = float(cells.area @ np.where(cells.pinched, 1, pinched))  # The share piled up at a point.
        self.error = float(cells.error.sum() + cells.area @ errors) + self.pinched
        self.far = float(cells.area @ (np.maximum(-cells.left, cells.right) > 2 * FAR))

    def _line(self, t: np.ndarray) -> np.ndarray:
        """Along the line through each t: the log of the integral, its error, and the share that is pinched."""
        keys = t.ravel().tolist()
        if (new := np.array(sorted(set(keys) - self._lines.keys()))).size:
            cells = integrate(
                lambda line, s: self._log_f(new[line], s), len(new), self._across,
                lambda line, *span: self._may_hold((new[line], new[line]), span),
            )  # fmt: skip
            found = np.c_[cells.log_total, cells.by_line(cells.error), cells.by_line(cells.area * cells.pinched)]
            self._lines.update(zip(new.tolist(), found, strict=True))
        return np.array([self._lines[key] for key in keys]).reshape(*t.shape, 3)

    def density(self, t: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(self._line(t)[..., 0] - self.log_total, 700))  # exp overflows at 710.

    def quantiles(self, probabilities: np.ndarray) -> np.ndarray:
        """Approximate: good for choosing views and steps."""
        return np.interp(probabilities, self._below, self._ends)

    @cached_property
    def _fine(self) -> tuple[np.ndarray, np.ndarray]:
        """The share below each quarter of each cell. The quarters divide the cell's mass by the trapezoid rule."""
        points = quartered(np.c_[self._left, self._right])
        heights = self.density(points)
        within = np.cumsum(heights[:, 1:] + heights[:, :-1] + 1e-300, axis=1)
        within = np.pad(within / within[:, -1:], ((0, 0), (1, 0)))
        return np.maximum.accumulate((self._below[::2, None] + self._area[:, None] * within).ravel()), points.ravel()

    def fine_quantiles(self, probabilities: np.ndarray) -> np.ndarray:
        """Good to about 0.001 in probability."""
        return np.interp(probabilities, *self._fine)

    def share(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Roughly how much of the mass lies between these."""
        return np.interp(high, self._ends, self._below) - np.interp(low, self._ends, self._below)

    def points(self, most: int) -> np.ndarray:
        """Points that are close together where the density changes fast, over all but a trace of the mass."""
        held = (self._held > 1e-5) & (self._held - self._area < 1 - 1e-5) & (self._area > 1e-7)  # The rest is a trace.
        points = np.unique(quartered(np.c_[self._left[held], self._right[held]]))
        return np.r_[points[:: len(points) // most + 1], points[-1]]

    def bulk(self) -> tuple[float, float]:
        """The range in which the density is above a two-hundredth of its median at the 5%, 10%, … quantiles."""
        points = self.points(10**6)  # All of them.
        typical = np.median(self.density(points[np.searchsorted(points, self.quantiles(np.arange(1, 20) / 20)) - 1]))
        seen = np.flatnonzero(self.density(points) >= typical / 200)
        return float(points[max(seen[0] - 1, 0)]), float(points[min(seen[-1] + 1, len(points) - 1)])

    def moments(self) -> tuple[float | None, float | None]:
        """The mean and the sd. Heavy tails make them NaN and infinite; they are None if in doubt."""
        centre = self._left[np.searchsorted(self._held, 0.5)]  # Near the median.

        def log_f(line: np.ndarray, t: np.ndarray) -> np.ndarray:
            distance = np.where(line == 0, centre - t, np.where(line == 1, t - centre, (t - centre) ** 2))
            return self._line(t)[..., 0] - self.log_total + np.log(np.maximum(distance, 0))

        # Starting from the cells already found misses none of the mass, and their lines serve again.
        cells = integrate(log_f, 3, np.unique(np.r_[self._edges, self._left, self._right]))
        sizes = np.exp(cells.log_total)
        across = self._line((cells.left + cells.right) / 2)[:, 1]
        errors = sizes * cells.by_line(cells.error + cells.area * across)
        far = sizes * cells.by_line(cells.area * (np.maximum(-cells.left, cells.right) > 2 * FAR))
        shift, first = sizes[1] - sizes[0], sizes[0] + sizes[1]
        if far[0] + far[1] > 0.01 * first:  # With 1% of it beyond reach, an integral is taken to diverge.
            return np.nan, np.inf
        heavy = far[2] > 0.01 * sizes[2]  # Likewise.
        if (errors + far)[:2].sum() > TRUSTED * first:
            return None, np.inf if heavy else None
        mean = float(centre + shift) if abs(centre + shift) > 1e-6 * first else 0.0  # Any less is quadrature error.
        if heavy:
            return mean, np.inf
        return mean, float(np.sqrt(sizes[2] - shift**2)) if errors[2] + far[2] <= TRUSTED * sizes[2] else None
