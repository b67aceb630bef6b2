"""All that follows from a scan's finished points. Each part is worked out when first needed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mcviz.stats.verdict import ENOUGH_ESS, TOO_SHORT
from mcviz.studies.batch import Result
from mcviz.studies.scan import critical, exponents, peaks, point
from mcviz.studies.scan.critical import Critical, Points
from mcviz.studies.scan.curves import Curves
from mcviz.studies.scan.exponents import Exponent, Scaling
from mcviz.studies.scan.lattices import lattice_of
from mcviz.studies.scan.peaks import Peak
from mcviz.studies.scan.settings import Params

PEAKED = ("susceptibility", "specific_heat")
_SMOOTH = 240  # Temperatures on a curve.


def converged(result: Result) -> bool:
    return result["status"] == "ok" and all(result[name] is not None for name in point.QUANTITIES)


def _mixed(result: Result) -> bool:
    """Its chain has, though the error of a quantity that rare states decide may be missing."""
    ready = result["status"] == TOO_SHORT and (result["ess"] or 0) >= ENOUGH_ESS and result["binder"] is not None
    return ready or converged(result)


class Analysis:
    def __init__(self, p: Params, finished: Sequence[tuple[Any, Result]]) -> None:
        self._p, self.lattice = p, lattice_of(p)
        self._whole = len(finished) == len(p.sizes) * len(p.temperatures)
        self._smooth: dict[int, tuple[np.ndarray, dict[str, np.ndarray]]] = {}
        self.by_size: dict[int, dict[float, Result]] = {}
        for (size, temperature), result in sorted(finished, key=lambda pair: pair[0]):
            bars = {} if converged(result) else {f"{name}_mcse": None for name in point.QUANTITIES}
            self.by_size.setdefault(size, {})[temperature] = {**result, **bars}  # Files of 0.1.0 have bars on any.

    def column(self, name: str) -> str:
        """What a result's key is called for this model."""
        return name.replace("abs_magnetisation", self.lattice.order)

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        """A row for each finished point, by size and then by temperature."""
        return [
            {"size": size, "temperature": temperature}
            | {self.column(name): result[name] for name, kind in point.FIELDS.items() if kind is not list}
            | {"converged": converged(result)}
            for size, results in self.by_size.items()
            for temperature, result in results.items()
        ]

    def _where(self, wanted: Callable[[Result], bool]) -> Points:
        kept = {size: {t: r for t, r in results.items() if wanted(r)} for size, results in self.by_size.items()}
        return {size: results for size, results in kept.items() if results}

    @cached_property
    def trusted(self) -> Points:
        return self._where(converged)

    @cached_property
    def tc(self) -> Critical:
        found = critical.estimate(self.trusted, self._where(_mixed), self._p)
        if self._whole or len(self._p.sizes) < 2:
            return found
        return replace(found, note="not enough points yet" if found.mean is None else "from the points so far")

    @cached_property
    def curves(self) -> dict[int, Curves]:
        return {size: Curves(results.values()) for size, results in self.trusted.items()}

    def smooth(self, size: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Temperatures across the scan, closest where the runs' are, and `Curves.supported` there."""
        if size not in self._smooth:
            curves, low, high = self.curves.get(size) or Curves(()), self._p.temperatures[0], self._p.temperatures[-1]
            nodes = np.r_[low, curves.nodes[(low < curves.nodes) & (curves.nodes < high)], high]
            grid = np.interp(np.linspace(0, len(nodes) - 1, _SMOOTH), np.arange(len(nodes)), nodes)
            self._smooth[size] = grid, curves.supported(grid)
        return self._smooth[size]

    @cached_property
    def peaks(self) -> dict[str, dict[int, Peak]]:
        curves = {size: self.curves.get(size) or Curves(()) for size in self.by_size}
        return {name: {size: peaks.find(own, name) for size, own in curves.items()} for name in PEAKED}

    @property
    def peak_rows(self) -> list[dict[str, Any]]:
        return [
            {"quantity": name, "size": size, **peak._asdict()}
            for name, own in self.peaks.items()
            for size, peak in own.items()
        ]

    @cached_property
    def scaling(self) -> Scaling:
        return exponents.scaling(self.curves, self.tc.mean or float(np.median(self._p.temperatures)))

    @cached_property
    def exponents(self) -> dict[str, Exponent]:
        why_not = "" if self._whole else "the scan has not finished"
        if self._where(lambda result: converged(result) and not result["nearby_quantities"]):
            why_not = "points were saved without the sums that the fit needs: press Reset, or run the scan again"
        flagged, bracketed = self._where(lambda result: not converged(result)), self.tc.mean is not None
        return exponents.estimate(self.scaling, self.lattice, self._p.sizes, flagged, bracketed, why_not)
