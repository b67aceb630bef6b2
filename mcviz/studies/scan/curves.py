"""One size's quantities at any temperature that its runs can be reweighted to."""

from collections.abc import Iterable

import numpy as np
from numpy.polynomial import polynomial

from mcviz.studies.batch import Result
from mcviz.studies.scan.point import GROUPS, QUANTITIES, REACH

_NODES = REACH / REACH[-1]
_FIT = np.linalg.inv(polynomial.polyvander(_NODES, len(_NODES) - 1))
_SHAPE = (len(_NODES), len(QUANTITIES), 1 + GROUPS)
_TRUSTED = 0.5  # Of a lone run's reach. Further out, C strays several errors from the exact curve.
_WIDER = 0.8  # Errors grow by this share at one sd of the energy from the runs.


def _weight(x: np.ndarray) -> np.ndarray:
    """The share of a run's draws that reweighting leaves, tapered to nothing at its ends, where x is ±1."""
    return np.exp(-((REACH[-1] * x) ** 2)) * (1 + 1e-9 - x * x)


def jackknife(values: np.ndarray) -> np.ndarray:
    """The error of values[..., 0], given the same without each group of draws in turn."""
    return np.sqrt(GROUPS - 1) * values[..., 1:].std(axis=-1)


class Curves:
    """Its arrays end in an axis of 1 + GROUPS, for `jackknife`. Runs are independent, so all drop a group at once."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._runs = []
        for result in results:
            nodes, values = np.array(result["nearby"], float), np.array(result["nearby_quantities"], float)
            whole = len(nodes) == len(_NODES) and values.size == np.prod(_SHAPE) and (abs(values) < 1e12).all()
            if whole and nodes[0] > 1e-3 and (np.diff(nodes) > 1e-9).all() and result["measurements"] > 0:
                self._runs.append((nodes, _FIT @ values.reshape(len(_NODES), -1), result["measurements"]))
        self.nodes = np.unique(np.concatenate([[], *(nodes for nodes, _, _ in self._runs)]))

    def at(self, temperatures: np.ndarray, slopes: bool = False) -> dict[str, np.ndarray]:
        """Each quantity, or its derivative by T: (temperatures, 1 + GROUPS). NaN where no run reaches.

        A run counts by the draws that reweighting leaves it. That falls to nothing at its ends, so no curve has a step.
        """
        sums, total = np.zeros((len(temperatures), _SHAPE[1] * _SHAPE[2])), np.zeros(len(temperatures))
        for nodes, coefficients, draws in self._runs:
            if (inside := (nodes[0] <= temperatures) & (temperatures <= nodes[-1])).any():
                t, half = temperatures[inside], (1 / nodes[0] - 1 / nodes[-1]) / 2
                x = (1 / nodes[0] - 1 / t) / half - 1
                own = polynomial.polyder(coefficients) if slopes else coefficients
                weight = draws * _weight(x)
                scale = weight / (half * t * t) if slopes else weight
                sums[inside] += scale[:, None] * polynomial.polyvander(x, len(own) - 1) @ own
                total[inside] += weight
        means = (sums / np.where(total > 0, total, np.nan)[:, None]).reshape(-1, *_SHAPE[1:])
        return dict(zip(QUANTITIES, means.transpose(1, 0, 2), strict=True))

    def widening(self, temperatures: np.ndarray) -> np.ndarray:
        """By how much the jackknife's errors must be widened, or NaN where no error would hold.

        Far from its own temperature a run lacks the rare states that matter, and its jackknife cannot miss them.
        """
        ends = np.reshape([1 / nodes[[0, -1]] for nodes, _, _ in self._runs], (-1, 2, 1))
        x = np.clip(2 * (ends[:, 0] - 1 / temperatures) / (ends[:, 0] - ends[:, 1]) - 1, -1, 1)
        weight = _weight(x)
        support, draws = weight.sum(axis=0), np.array([draws for _, _, draws in self._runs])
        squared = draws @ (weight * (REACH[-1] * x) ** 2) / np.maximum(draws @ weight, 1e-300)
        return np.where(support >= _weight(np.array(_TRUSTED)), 1 + _WIDER * squared, np.nan)

    def supported(self, temperatures: np.ndarray) -> dict[str, np.ndarray]:
        """As `at`, with errors that hold, and NaN elsewhere."""
        wider, found = self.widening(temperatures)[:, None], self.at(temperatures)
        return {name: each[:, :1] + wider * (each - each[:, :1]) for name, each in found.items()}

    def _around(self, values: np.ndarray, level: float, near: float, slopes: bool, name: str) -> np.ndarray | None:
        """Where `values` at the nodes fall through `level`, nearest to `near`: for each part of the jackknife."""
        falls = np.flatnonzero((values[:-1] >= level) & (values[1:] < level))
        if not len(falls):
            return None
        i = falls[abs(self.nodes[falls] - near).argmin()]
        found = np.interp(level, values[[i + 1, i]], self.nodes[[i + 1, i]])
        width = min(np.ptp(nodes) for nodes, _, _ in self._runs if nodes[0] <= self.nodes[i] <= nodes[-1]) / 24
        for _ in range(2):
            before, after = self.at(found + width * np.array([-1, 1]), slopes)[name]
            if not (after < before).all():  # Also in a gap between runs.
                return None
            each = found + width * (2 * (before - level) / (before - after) - 1)
            found = each[0]
        return each

    def where_binder_is(self, level: float, near: float) -> np.ndarray | None:
        return self._around(self.at(self.nodes)["binder"][:, 0], level, near, False, "binder")

    def along(self, temperatures: np.ndarray, slopes: bool = False) -> dict[str, np.ndarray]:
        """Each part of the jackknife at a temperature of its own."""
        return {name: values.diagonal() for name, values in self.at(temperatures, slopes).items()}

    def summit(self, name: str, near: float) -> np.ndarray | None:
        """The temperature of the nearest maximum, for each part of the jackknife."""
        return self._around(self.at(self.nodes, True)[name][:, 0], 0, near, True, name)
