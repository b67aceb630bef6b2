"""The Monte Carlo error page: the funnel, the actual error against equation (9), and how often intervals cover."""

from collections.abc import Sequence

import numpy as np

from mcviz.core.spec import Z95
from mcviz.engine import registry
from mcviz.plots.marks import Axis, Band, Curve, Mark, Plot, Points, Rules
from mcviz.plots.page import Page, Panel, View, page_for
from mcviz.plots.pages.funnel import funnel, waiting
from mcviz.plots.traces import rounded_up
from mcviz.stats import report
from mcviz.stats.report import Column, Row, Table
from mcviz.studies.error.replicates import model_values
from mcviz.studies.error.results import ErrorSnapshot, Params, finite

_COLUMNS = (
    Column("n", "How many steps each replicate has averaged.", width=11),
    Column("actual error", "The root mean square of the replicates' misses.", width=19),
    Column("predicted", "The error that the variance and the autocovariances predict.", width=11),
    Column("independent", "The error of as many independent draws.", width=11),
    Column("bias", "The replicates' average miss, which shows too short a burn-in.", width=20),
    Column("naive covers, %", "How often mean ± 1.96 sd/√n holds the truth.", width=14),
    Column("MCSE covers, %", "How often mean ± 1.96 MCSE, which heeds autocorrelation, holds the truth.", width=14),
)


def _length_axis(n: np.ndarray) -> Axis:
    return Axis("steps averaged, n", 1, 1.1 * rounded_up(n.max(initial=100)), log=True)


def _among(n: np.ndarray, figures: Sequence[int]) -> np.ndarray:
    """Which lengths begin with one of these pairs of figures. The last is always one."""
    leading = np.round(n / 10 ** np.floor(np.log10(n) - 1 + 1e-9))
    return np.isin(leading, figures) | (n == n.max(initial=0))


def _error(view: View[ErrorSnapshot]) -> Plot:
    study, columns = view.snapshot, view.snapshot.columns()
    n, error, independent = columns["n"], columns["error"], columns["independent"]
    title, x, y = "Error against n", _length_axis(n), Axis("error", log=True)
    if not error.any():
        return Plot(title, (), x, y, message="Every mean is exactly right." if n.size else waiting(study))
    shown = _among(n, [10, 15, 20, 30, 50, 70]) & (error > 0)
    bars = Z95 * columns["error_mcse"][shown]
    predicted = np.where(columns["equation_9"] > 0, columns["equation_9"], np.nan)
    label = "predicted" if study.inflation is not None else "predicted, roughly"
    marks: list[Mark] = [Curve(n, predicted, 1.5, colour="exact", label=label)]
    if independent[0] > 0:
        marks.append(Curve(n[[0, -1]], independent[[0, -1]], 1.5, True, colour="c1", label="independent"))
    # A guide for the eye, above everything else over the later half of the axis.
    guide = np.array([np.sqrt(x.high or 1), x.high])
    level = 2.2 * np.nanmax([error[-1] or error.max(), predicted[-1], independent[-1]]) * np.sqrt(n[-1])
    marks.append(Curve(guide, level / np.sqrt(guide), 1, colour="muted", label="1/√n", compared=False))
    low = np.maximum(error[shown] - bars, error[shown] / 4)
    marks.append(Points(n[shown], error[shown], y_bars=(low, error[shown] + bars), label="actual"))
    return Plot(title, marks, x, y)


def _coverage(view: View[ErrorSnapshot]) -> Plot:
    columns = view.snapshot.columns()
    n = columns["n"]
    title, x, y = "Coverage", _length_axis(n), Axis("truth inside, %", 0, 104)
    if not n.size:
        return Plot(title, (), x, y, message=waiting(view.snapshot))
    shown = _among(n, [10, 12, 15, 20, 25, 30, 40, 50, 60, 80])
    marks: list[Mark] = []
    for name, colour, label in (("naive", "c1", "naive interval"), ("aware", "c0", "MCSE interval")):
        share, error = (100 * columns[f"{name}_coverage{end}"][shown] for end in ("", "_mcse"))
        edges = np.clip([share - Z95 * error, share + Z95 * error], 0, 100)
        marks += [
            Band(n[shown], *edges, colour=colour, compared=False),
            Curve(n[shown], share, dashed=name == "naive", colour=colour, label=label),
        ]
    return Plot(title, [*marks, Rules("y", [95], label="95%", compared=False)], x, y)


def _cells(at: dict[str, float | None], figures: int) -> list[str]:
    shares = ([100 * (at[f"{name}_coverage{end}"] or 0) for end in ("", "_mcse")] for name in ("naive", "aware"))
    return [
        f"{at['n']:,.0f}",
        report.estimate(at["error"], at["error_mcse"]),
        *(report.number(at[name], at[name], figures) for name in ("equation_9", "independent")),
        report.estimate(at["bias"], at["bias_mcse"]),
        *(f"{share:.1f} ± {error:.1f}" for share, error in shares),
    ]


class ErrorPage(Page[Params]):
    speed = 1000.0
    notes = r"""
One run gives one estimate, and cannot show how wrong it is. Here the same chain runs hundreds of times with
different random numbers, so the error can simply be measured (§4 of the paper). For a chain in equilibrium,
the paper's equation (9) predicts it from the autocovariances γᵢ:

$$\mathrm{var}\,\bar{h}_n = \frac{\gamma_0}{n} + \frac{2}{n} \sum_{i=1}^{n-1} \left(1 - \frac{i}{n}\right) \gamma_i$$

The first term is all that independent draws would give. For large n the whole tends to τ times that, so the
error falls as 1/√n in any number of dimensions:

$$\mathrm{error} \approx \sqrt{\frac{\tau\,\gamma_0}{n}}, \quad \tau = 1 + 2 \sum_{i \geq 1} \frac{\gamma_i}{\gamma_0}$$

Each replicate also makes two 95% intervals from its own draws alone. The naive one, ± 1.96 sd/√n, ignores τ and
never recovers. The other, ± 1.96 MCSE, estimates τ, and keeps its promise once n is about fifty times τ.
"""

    def panels(self, p: Params) -> Sequence[Panel]:
        return (
            Panel("funnel", "Running means", funnel),
            Panel("error", "Error against n", _error, sheet="Error", heavy=True),
            Panel("coverage", "Coverage", _coverage, sheet="Error", heavy=True),
        )

    def headline(self, view: View[ErrorSnapshot]) -> str:
        study = view.snapshot
        text = f"{registry.model(view.params.model).title}: {view.params.replicates:,} means of {study.quantity.label}."
        if not study.naive.size:
            return f"{text} {waiting(study)}"
        if study.exact is None:
            return f"{text} No exact value is known, so the mean of all, or a safer sampler's, stands in."
        text += f"   exact = {report.number(study.exact.mean)}"
        return text if study.inflation is None else f"{text}   τ = {report.count(study.inflation[-1])}"

    def warning(self, p: Params) -> str:
        return page_for(p.model).warning(model_values(p))

    def table(self, view: View[ErrorSnapshot]) -> Table:
        columns = view.snapshot.columns()
        rows = np.flatnonzero(_among(columns["n"], [10, 20, 50]))[::-1]
        figures = 2 if view.snapshot.inflation is None else 3  # An estimated prediction is good to a few per cent.
        cells = [_cells({name: finite(column[row]) for name, column in columns.items()}, figures) for row in rows]
        return Table(_COLUMNS, [Row(row, row[0]) for row in cells])


PAGE = ErrorPage()
