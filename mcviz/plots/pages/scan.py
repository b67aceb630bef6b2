"""The temperature scan's page: each quantity against T for every size, and the crossing that gives T_c."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from statistics import mode

import numpy as np

from mcviz.core.draws import Remedy
from mcviz.plots.marks import Axis, Band, Curve, Mark, Plot, Points, Rules, Span
from mcviz.plots.page import Advice, Page, Panel, View
from mcviz.plots.theme import series
from mcviz.sim.ising import exact
from mcviz.sim.ising.exact import CRITICAL
from mcviz.stats import Summary, report, verdict
from mcviz.stats.report import Column, Row, Table
from mcviz.studies.scan import Params, ScanSnapshot, converged
from mcviz.studies.scan.critical import Cumulant

_X = "temperature T"
_SHEET = "Quantities"
_WAITING = "Press Start to run the scan."
_EXACT_TC: Mark = Rules("x", [CRITICAL], 1, scales=False, compared=False)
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
_FINITE = ("energy", "specific_heat")  # As exact.torus gives them.
_COLUMNS = (
    Column("L", "The lattice's side.", width=4),
    Column("T", "The temperature.", width=6),
    *(Column(symbol, f"{help} After ± comes its Monte Carlo error.", width=15) for _, symbol, help in _NAMES.values()),
    Column("ESS", "How many independent draws the run is worth, for energy or |m|, whichever is fewer.", width=6),
    Column("algorithm", "What this point was run with.", False, 10),
    report.COLUMNS[-1],
)


def _ends(p: Params) -> tuple[float, float]:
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


def _points(view: View[ScanSnapshot], size: int, x: np.ndarray, name: str, scale: float = 1.0) -> list[Mark]:
    """One size's dots with error bars, and crosses for the points that have not converged."""
    results = view.snapshot.by_size.get(size, {}).values()
    y, error = (scale * np.array([result[key] for result in results], float) for key in (name, f"{name}_mcse"))
    good = np.array([converged(result) for result in results], bool)
    bad, bars = ~good & ~np.isnan(y), ((y - error)[good], (y + error)[good])
    colour, width = series(view.params.sizes.index(size)), 6 if len(view.params.temperatures) < 30 else 4
    marks: list[Mark] = [Points(x[good], y[good], width, y_bars=bars, colour=colour, label=f"L = {size}")]
    return [*marks, Points(x[bad], y[bad], width + 3, "cross", colour=colour)] if bad.any() else marks


def _critical_marks(scan: ScanSnapshot) -> list[Mark]:
    tc = scan.tc
    marks: list[Mark] = [replace(_EXACT_TC, label="exact")]
    if tc.mean is not None and tc.mcse is not None:
        label = f"Tc = {report.estimate(tc.mean, tc.mcse)}"
        marks.insert(0, Span("x", tc.mean - tc.mcse, tc.mean + tc.mcse, colour="bad", alpha=0.3, label=label))
    return marks


def _against_temperature(name: str, view: View[ScanSnapshot]) -> Plot:
    scan, p, main = view.snapshot, view.params, name == "binder"
    low, high = _ends(p)
    marks = _critical_marks(scan) if main else [_EXACT_TC]
    if name in _INFINITE:
        x = _grid(low, high, 150, 1e-7)
        scales = name != "specific_heat"  # It diverges.
        marks.append(Curve(x, _INFINITE[name](x), 1.5, colour="exact", label="L = ∞", scales=scales, compared=False))
    for index, size in enumerate(p.sizes):
        results, colour = scan.by_size.get(size, {}), series(index)
        x = np.array(list(results), float)
        if name in _FINITE:
            grid, curves = _torus_curves(size, low, high)
            marks.append(Curve(grid, curves[_FINITE.index(name)], 1.5, colour=colour, compared=False))
        else:
            y = np.array([result[name] for result in results.values()], float)
            marks.append(Curve(x, y, 1, colour=colour, alpha=0.45, compared=False))
        marks += _points(view, size, x, name)
    if main and not all(row["converged"] for row in scan.points):
        marks.append(Points([], [], 9, "cross", colour="ink", label="not converged", compared=False))
    title, symbol, _ = _NAMES[name]
    title += "; lines are exact" * (name in _FINITE)
    if not scan.step and name not in _INFINITE:  # Nothing exact to show meanwhile.
        return Plot(title, (), Axis(_X, low, high), Axis(symbol), message=_WAITING if main else "No points yet.")
    return Plot(title, marks, Axis(_X, low, high), Axis(symbol))


def _crossing(view: View[ScanSnapshot]) -> Plot:
    scan, p, title = view.snapshot, view.params, "The crossing, magnified"
    if scan.tc.mean is None or scan.tc.mcse is None:
        return Plot(title, (), Axis(_X, *_ends(p)), Axis("U"), message="No crossing yet.")
    reach = max(min(5 * scan.tc.mcse, 0.1), 0.6 / p.sizes[-1])
    x = np.linspace(scan.tc.mean - reach, scan.tc.mean + reach, 60)
    curves = [replace(mark, label="") for mark in _critical_marks(scan)]
    for size, results in scan.trusted.items():
        value, _, variance = Cumulant(list(results.values())).at(x)
        known, error, colour = ~np.isnan(value), np.sqrt(variance), series(p.sizes.index(size))
        for run in np.split(np.arange(len(x)), np.flatnonzero(np.diff(known)) + 1):
            if known[run[0]]:
                curves.append(Band(x[run], (value - error)[run], (value + error)[run], colour=colour, compared=False))
        curves.append(Curve(x, value, 1.5, colour=colour, label=f"L = {size}"))
    return Plot(title, curves, Axis(_X, x[0], x[-1]), Axis("U"))


def _collapse(view: View[ScanSnapshot]) -> Plot:
    """Finite-size scaling with the exact exponents ν = 1 and γ = 7/4."""
    marks: list[Mark] = []
    for size, results in view.snapshot.by_size.items():
        marks += _points(view, size, (np.array(list(results)) - CRITICAL) * size, "susceptibility", size**-1.75)
    title = "Rescaled, all sizes share one curve"
    return Plot(title, marks, Axis("(T − Tc) L"), Axis("χ / L^(7/4)"), message="" if marks else "No points yet.")


def _panel(name: str, sheet: str | None = None) -> Panel:
    key = name.removeprefix("abs_").replace("_", "-")
    return Panel(key, _NAMES[name][0], partial(_against_temperature, name), sheet=sheet, heavy=name in _INFINITE)


class ScanPage(Page[Params]):
    opening = "crossing"
    notes = r"""
The Ising lattice of §2, with periodic edges and no field, is run at every size and temperature. Bars are one
Monte Carlo error; a cross marks a point that has not converged. The lines through the energy and the specific
heat are exact for each size (Kaufman), and the dark ones are the infinite lattice (Onsager and Yang).

A finite lattice has no sharp transition, but its Binder cumulant

$$U = 1 - \frac{\langle m^4 \rangle}{3 \langle m^2 \rangle^2}$$

tends to 2/3 below the critical temperature and to 0 above it. At Tc it hardly depends on the size, so the
curves cross there. The exact answer is

$$T_c = \frac{2}{\ln(1 + \sqrt{2})} = 2.2691853$$

Each run is reweighted to the temperatures near its own, which locates the crossing between the points. Small
lattices cross a little below Tc, and the error allows for that drift.
"""

    def panels(self, p: Params) -> Sequence[Panel]:
        return (
            _panel("binder"),
            Panel("close-up", "The crossing", _crossing, sheet=_SHEET, heavy=True),
            *(_panel(name, _SHEET) for name in ("energy", "abs_magnetisation", "specific_heat", "susceptibility")),
            Panel("magnified", "The crossing", _crossing, sheet="Crossing", heavy=True),
            Panel("collapse", "Finite-size scaling", _collapse, sheet="Crossing"),
        )

    def headline(self, view: View[ScanSnapshot]) -> str:
        scan = view.snapshot
        failed = sum(not row["converged"] for row in scan.points)
        return f"{scan.step:,} of {len(scan.jobs):,} points" + (f"; {failed:,} not converged" if failed else "")

    def advice(self, view: View[ScanSnapshot]) -> Sequence[Advice]:
        failed, p = [row["status"] for row in view.snapshot.points if not row["converged"]], view.params
        if not failed:
            return ()
        remedies = [] if p.algorithm == "auto" else [Remedy("Use clusters near Tc", {"algorithm": "auto"})]
        remedies += [Remedy("Run ten times as long", {"steps": 10 * p.steps})] * (10 * p.steps <= Params.steps.high)
        why = Summary(status=verdict.TOO_SHORT, reason=f"The commonest status is “{mode(failed)}”.")
        return [Advice.on(f"{len(failed):,} point{'s' * (len(failed) > 1)}", why, remedies)]

    def table(self, view: View[ScanSnapshot]) -> Table:
        rows = []
        for row in view.snapshot.points:
            cells = [
                str(row["size"]), f"{row['temperature']:.7g}",
                *(report.estimate(row[name], row[f"{name}_mcse"]) for name in _NAMES),
                report.count(row["ess"]), row["algorithm"], row["status"],
            ]  # fmt: skip
            advice = "" if row["converged"] else "The run cannot vouch for an error bar at this point."
            rows.append(Row(cells, f"{cells[0]} {cells[1]}", advice, not row["converged"]))
        return Table(_COLUMNS, rows)


PAGE = ScanPage()
