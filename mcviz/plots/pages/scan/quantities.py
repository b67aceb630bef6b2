"""Each quantity against the temperature for every size, and the crossing that gives T_c."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mcviz.plots.marks import Axis, Band, Curve, Mark, Plot, Points, Rules, Span
from mcviz.plots.page import View
from mcviz.plots.theme import series
from mcviz.sim.ising import exact
from mcviz.sim.ising.exact import CRITICAL
from mcviz.stats import report
from mcviz.studies.scan import Params, ScanSnapshot
from mcviz.studies.scan.analysis import converged
from mcviz.studies.scan.critical import Cumulant
from mcviz.studies.scan.lattices import trial_values

_X = "temperature T"
_WAITING = "Press Start to run the scan."
_NAMES = {  # Title, symbol and explanation.
    "energy": ("Energy", "energy", "The mean energy per spin."),
    "abs_magnetisation": ("Magnetisation", "|m|", "The mean size of the magnetisation."),
    "specific_heat": ("Specific heat", "C", "The specific heat, L²(⟨e²⟩ − ⟨e⟩²)/T²."),
    "susceptibility": ("Susceptibility, from |m|", "χ", "The susceptibility, L²(⟨m²⟩ − ⟨|m|⟩²)/T."),
    "binder": ("Binder cumulant", "U", "The Binder cumulant, 1 − ⟨m⁴⟩/3⟨m²⟩²."),
}
_INFINITE: Mapping[str, Callable[[np.ndarray], np.ndarray]] = {
    "energy": exact.infinite_energy,
    "abs_magnetisation": exact.infinite_magnetisation,
    "specific_heat": exact.infinite_specific_heat,
}
_POTTS_NAMES = {
    "abs_magnetisation": ("Order", "m", "The mean order: 1 for one colour, and near 0 when disordered."),
    "susceptibility": ("Susceptibility", "χ", "The susceptibility, L²(⟨m²⟩ − ⟨m⟩²)/T."),
}
_FINITE = ("energy", "specific_heat")  # As exact.torus gives them.


def names(p: Params) -> Mapping[str, tuple[str, str, str]]:
    return _NAMES if p.model == "ising" else _NAMES | _POTTS_NAMES


def _exact_tc(scan: ScanSnapshot) -> Mark:
    return Rules("x", [scan.analysis.lattice.critical], 1, scales=False, compared=False)


def ends(p: Params) -> tuple[float, float]:
    low, high = p.temperatures[0], p.temperatures[-1]
    margin = 0.04 * (high - low) or 0.05 * low
    return max(low - margin, 0.8 * low), high + margin


def _grid(low: float, high: float, count: int, finest: float) -> np.ndarray:
    """Even, with more points close to T_c, where the curves bend sharply."""
    near = CRITICAL + np.outer([-1, 1], np.geomspace(finest, 0.3, count // 3)).ravel()
    return np.unique(np.r_[np.linspace(low, high, count), near[(low < near) & (near < high)]])


@lru_cache(maxsize=32)
def _torus_curves(size: int, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    x = _grid(low, high, 45, 0.2 / size)
    return x, np.transpose([exact.torus(size, temperature) for temperature in x.tolist()])


def points(view: View[ScanSnapshot], size: int, x: np.ndarray, name: str, scale: float = 1.0) -> list[Mark]:
    """One size's dots with error bars, and crosses for the points that have not converged."""
    results = view.snapshot.analysis.by_size.get(size, {}).values()
    y, error = (scale * np.array([result[key] for result in results], float) for key in (name, f"{name}_mcse"))
    good = np.array([converged(result) for result in results], bool)
    bad, bars = ~good & ~np.isnan(y), ((y - error)[good], (y + error)[good])
    colour, width = series(view.params.sizes.index(size)), 6 if len(view.params.temperatures) < 30 else 4
    width += 3 * view.compared  # Shapes then tell the sizes apart.
    marks: list[Mark] = [Points(x[good], y[good], width, y_bars=bars, colour=colour, label=f"L = {size}")]
    return [*marks, Points(x[bad], y[bad], width + 3, "cross", colour=colour)] if bad.any() else marks


def _critical_marks(scan: ScanSnapshot) -> list[Mark]:
    tc = scan.tc
    marks: list[Mark] = [replace(_exact_tc(scan), label="exact")]
    if tc.mean is not None and tc.mcse is not None:
        label = f"Tc = {report.estimate(tc.mean, tc.mcse)}"
        marks.insert(0, Span("x", tc.mean - tc.mcse, tc.mean + tc.mcse, colour="bad", alpha=0.3, label=label))
    return marks


def against_temperature(name: str, view: View[ScanSnapshot]) -> Plot:
    scan, p, main = view.snapshot, view.params, name == "binder"
    low, high = ends(p)
    marks = _critical_marks(scan) if main else [_exact_tc(scan)]
    solved = p.model == "ising" and name in _INFINITE
    if solved:
        x = _grid(low, high, 150, 1e-7)
        scales = name != "specific_heat"  # It diverges.
        marks.append(Curve(x, _INFINITE[name](x), 1.5, colour="exact", label="L = ∞", scales=scales, compared=False))
    for index, size in enumerate(p.sizes):
        results, colour = scan.analysis.by_size.get(size, {}), series(index)
        x = np.array(list(results), float)
        if solved and name in _FINITE:
            grid, curves = _torus_curves(size, low, high)
            marks.append(Curve(grid, curves[_FINITE.index(name)], 1.5, colour=colour, compared=False))
        else:
            grid, smooth = scan.analysis.smooth(size)
            marks.append(
                Curve(grid, smooth[name][:, 0], 1.5, colour=colour, name=f"L = {size}, reweighted", compared=False)
            )
            if np.isnan(smooth[name]).any():  # To lead the eye over gaps.
                y = np.array([result[name] for result in results.values()], float)
                marks.append(Curve(x, y, 1, colour=colour, alpha=0.25, compared=False))
        marks += points(view, size, x, name)
    if main and not all(row["converged"] for row in scan.points):
        marks.append(Points([], [], 9, "cross", colour="ink", label="not converged", compared=False))
    title, symbol, _ = names(p)[name]
    title += "; lines are exact" * (solved and name in _FINITE)
    if not scan.step and not solved:  # Nothing exact to show meanwhile.
        return Plot(title, (), Axis(_X, low, high), Axis(symbol), message=_WAITING if main else "No points yet.")
    return Plot(title, marks, Axis(_X, low, high), Axis(symbol))


def crossing(view: View[ScanSnapshot]) -> Plot:
    scan, p, title = view.snapshot, view.params, "The crossing, magnified"
    if scan.tc.mean is None or scan.tc.mcse is None:
        return Plot(title, (), Axis(_X, *ends(p)), Axis("U"), message="No crossing yet.")
    reach = max(min(5 * scan.tc.mcse, 0.1), 0.26 * scan.tc.mean * p.sizes[-1] ** (-1 / trial_values(p)["collapse_nu"]))
    x = np.linspace(scan.tc.mean - reach, scan.tc.mean + reach, 60)
    curves = [replace(mark, label="") for mark in _critical_marks(scan)]
    for size, results in scan.analysis.trusted.items():
        value, _, variance = Cumulant(list(results.values())).at(x)
        known, error, colour = ~np.isnan(value), np.sqrt(variance), series(p.sizes.index(size))
        for run in np.split(np.arange(len(x)), np.flatnonzero(np.diff(known)) + 1):
            if known[run[0]]:
                curves.append(Band(x[run], (value - error)[run], (value + error)[run], colour=colour, compared=False))
        curves.append(Curve(x, value, 1.5, colour=colour, label=f"L = {size}"))
    return Plot(title, curves, Axis(_X, x[0], x[-1]), Axis("U"))
