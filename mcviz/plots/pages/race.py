"""Two samplers side by side: their pictures, their tuning curves, and what each learns per step and per second."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mcviz.plots import traces
from mcviz.plots.marks import Axis, Band, Curve, Mark, Plot, Points, Rules
from mcviz.plots.page import Change, Page, Panel, Point, RunView, View
from mcviz.plots.pages.gibbs import acceptance
from mcviz.plots.pages.gibbs.plane import move_start, plane
from mcviz.sim.gibbs import COORDINATES, gibbs_tau
from mcviz.sim.gibbs import Params as Side
from mcviz.sim.gibbs.samplers import GIBBS
from mcviz.sim.gibbs.settings import sampled, sampler, target
from mcviz.stats.report import MISSING, Column, Row, Table, advice, count, estimate, number
from mcviz.studies.race import SIDES, Params, RaceSnapshot, settings
from mcviz.studies.race.efficiency import Rate, pilot

_COLOURS = {"A": "c0", "B": "c1"}
_FACTORS = 2.0 ** (np.arange(-9, 7, 1.25) / 2)  # Step sizes to try, as multiples of the suggested one.
_RHOS = np.linspace(0, 0.995, 120)  # Where the exact curve is drawn.
_PER_STEP = Axis("ESS per step", log=True)
_COLUMNS = (
    Column("sampler", "Both run on the same target from the same start.", False, 26),
    Column("accepted", "The share of proposals accepted.", width=15),
    Column("slower", "The coordinate that mixes worse. The other columns are about it.", False, 6),
    Column("mean", "Its average after burn-in, with the Monte Carlo standard error.", width=17),
    Column("exact", "Its true mean, where that is known.", width=7),
    Column("ESS per step", "Effective draws from one step, with an approximate standard error.", width=17),
    Column("ns a step", "What one step costs on this computer, timed in a separate burst.", width=10),
    Column("million ESS/s", "Millions of effective draws a second: the fair way to compare samplers.", width=15),
    Column("status", "Whether the run can be trusted. If not, it gets no score.", False, 13),
)


def _side(side: str, view: View[RaceSnapshot]) -> RunView[Side]:
    return replace(view, snapshot=view.snapshot.runs[side])  # type: ignore[arg-type, return-value]


def _picture(side: str, view: View[RaceSnapshot]) -> Plot:
    """Half the room leaves none for a legend."""
    plot = plane(_side(side, view), view.snapshot.title(side), "c0" if view.compared else _COLOURS[side], own=True)
    return replace(plot, marks=[replace(mark, label="", compared=False) for mark in plot.marks])


def _click(view: View[RaceSnapshot], point: Point) -> Change:
    return move_start(_side("A", view), point, own=True)


def _measured(side: str, x: float, view: View[RaceSnapshot]) -> list[Mark]:
    rate = view.snapshot.scores(view.burn_in)[side].per_step
    if rate is None:
        return []
    bars = [rate.value - rate.error], [rate.value + rate.error]
    # The symbol still tells the sides apart when pinning gives both one colour.
    marked = Points([x], [rate.value], 10, y_bars=bars, colour=_COLOURS[side], label=side)
    return [marked if side == "A" else replace(marked, symbol="diamond")]


def _tuning(view: View[RaceSnapshot]) -> Plot:
    marks: list[Mark] = []
    for side, run in view.snapshot.runs.items():
        p, colour = run.params, _COLOURS[side]
        method = sampler(p)
        if method is GIBBS:
            level = 1 / gibbs_tau(p.rho)
            marks.append(Rules("y", [level], colour=colour, label=f"{side}: exact", compared=False))
            continue
        if method.adapts:
            if rate := view.snapshot.scores(view.burn_in)[side].per_step:
                marks.append(Rules("y", [rate.value], colour=colour, label=f"{side}: tunes itself"))
            marks += _measured(side, p.scale, view)
            continue
        scales = method.reach * method.gauge(sampled(p))[0] * _FACTORS
        pilots = [pilot(Side({**p, "scale": float(scale)}), run.seed) or (np.nan, np.nan) for scale in scales]
        values, errors = np.transpose(pilots)
        marks += [
            Band(scales, values - errors, values + errors, colour=colour, compared=False),
            Curve(scales, values, 1.5, colour=colour, label=f"{side}: trials"),
            Rules("x", [p.scale], 1.0, colour=colour, alpha=0.6, compared=False),
            *_measured(side, p.scale, view),
        ]
    waiting = "" if marks else "Both samplers tune themselves, and neither has a score yet."
    return Plot("Tuning", marks, Axis("step size", log=True), _PER_STEP, message=waiting)


def _correlation(view: View[RaceSnapshot]) -> Plot:
    marks: list[Mark] = [Curve(_RHOS, 1 / gibbs_tau(_RHOS), 1.5, colour="exact", label="Gibbs, exact", compared=False)]
    for side in SIDES:
        marks += _measured(side, abs(view.snapshot.runs[side].params.rho), view)
    return Plot("The price of correlation", marks, Axis("|ρ|", 0, 1.02), _PER_STEP)


def _trace(name: str, view: View[RaceSnapshot]) -> Plot:
    marks = [
        replace(curve, alpha=min(curve.alpha, 0.75))
        for side in SIDES
        for curve in traces.trace_curves(_side(side, view), name, _COLOURS[side], side)
    ]
    label = COORDINATES[name]
    return Plot(f"Traces of {label}", marks, traces.step_axis(_side("A", view)), Axis(label))


def _running_mean(view: View[RaceSnapshot]) -> Plot:
    marks: list[Mark] = []
    for side in SIDES:
        steps, means = traces.running_mean(own := _side(side, view), "theta1", own.draws.first_row(view.burn_in))
        marks.append(Curve(steps, means[0], colour=_COLOURS[side], label=side))
    mean = target(view.snapshot.runs["A"].params).moments()[0][0]
    if mean is not None and np.isfinite(mean):
        marks.append(Rules("y", [mean], label="exact"))
    return Plot("Running mean of θ₁", marks, traces.step_axis(_side("A", view)), Axis("mean"))


def _cell(rate: Rate | None, unit: float = 1.0) -> str:
    return estimate(rate.value / unit, rate.error / unit) if rate else MISSING


class RacePage(Page[Params]):
    speed = 3000.0
    notes = r"""
Two samplers explore one target from the same start. The paper warns (§6) that samplers must be tuned, and §4
gives the yardstick: n dependent draws are worth

$$\mathrm{ESS} = \frac{n}{\tau}$$

independent ones. Each sampler is scored by its slower coordinate, and only once the statistics trust it.

**ESS per step** measures the moves. **ESS per second** also charges for the work in each step, and is the one
that decides which sampler to use. Tempering pays there for all its rungs, and NUTS for its whole trajectory.

The tuning curve comes from short trial runs at other step sizes. It has gaps where a trial mixed too slowly
to measure. For Gibbs on the normal there is nothing to tune, and the answer is exact:

$$\frac{\mathrm{ESS}}{n} = \frac{1 - \rho^2}{1 + \rho^2}$$
"""

    def panels(self, p: Params) -> Sequence[Panel]:
        second = (
            Panel("correlation", "The price of correlation", _correlation, sheet="Efficiency", heavy=True)
            if settings("A", p).target == "normal"
            else Panel("mean", "Running mean", _running_mean, sheet="Efficiency", heavy=True)
        )
        return (
            *(Panel(s.lower(), f"Sampler {s}", partial(_picture, s), animated=True, click=_click) for s in SIDES),
            Panel("tuning", "Tuning", _tuning, sheet="Efficiency", heavy=True),
            second,
            *(Panel(name, f"Traces of {x}", partial(_trace, name), sheet="Traces") for name, x in COORDINATES.items()),
        )

    def headline(self, view: View[RaceSnapshot]) -> str:
        return "     ".join(f"{side}: {acceptance(run)}." for side, run in view.snapshot.runs.items())

    def readouts(self, view: View[RaceSnapshot]) -> Mapping[str, str]:
        runs = zip(("scale", "rival_scale"), view.snapshot.runs.values(), strict=True)
        tuned = ((name, run) for name, run in runs if not (sampler(run.params).certain or sampler(run.params).adapts))
        return {name: traces.acceptance_readout(run.draws) for name, run in tuned}

    def table(self, view: View[RaceSnapshot]) -> Table:
        rows = []
        for side, score in view.snapshot.scores(view.burn_in).items():
            summary = score.summary
            cells = (
                view.snapshot.title(side), estimate(score.acceptance.mean, score.acceptance.mcse),
                COORDINATES[score.slower], estimate(summary.mean, summary.mcse) if summary.mcse else MISSING,
                number(summary.exact, summary.mcse), _cell(score.per_step), count(score.step_time.value * 1e9),
                _cell(score.per_second, 1e6), summary.status,
            )  # fmt: skip
            rows.append(Row(cells, side, advice(summary), score.per_step is None))
        return Table(_COLUMNS, rows)


PAGE = RacePage()
