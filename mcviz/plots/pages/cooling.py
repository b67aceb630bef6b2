"""The page that compares cooling rates: gap to the minimum and success rate against steps."""

from collections.abc import Callable, Sequence

import numpy as np

from mcviz.core.spec import Z95
from mcviz.plots.marks import Axis, Band, Curve, Mark, Plot, Points
from mcviz.plots.page import Page, Panel, View
from mcviz.plots.theme import series
from mcviz.stats import report
from mcviz.stats.report import Column, Row, Table
from mcviz.studies.cooling import CoolingSnapshot, Outcome, Params

CoolingView = View[CoolingSnapshot]
_COLUMNS = (
    Column("rate", "Each step multiplies the temperature by this.", False),
    Column("steps", "The length of each run."),
    Column("runs", "How many runs have finished.", width=5),
    Column("mean gap per spin", "How far a run's best energy ends above the target, and its standard error.", width=20),
    Column("success", "The share of the runs that reached the target."),
    Column("95% interval", "Wilson's interval for the probability of success.", width=14),
)


def _target(view: CoolingView) -> str:
    study = view.snapshot
    return "the best found" if study.step and study.optimum is None else "the minimum"


def _plot(view: CoolingView, title: str, draw: Callable[[Outcome, str], list[Mark]], x: str, y: Axis) -> Plot:
    outcomes = view.snapshot.outcomes
    if not outcomes:
        return Plot(title, message="Press Start to run the comparison." if draw is _gap_marks else "No runs yet.")
    marks = [mark for outcome in outcomes for mark in draw(outcome, series(view.params.rates.index(outcome.rate)))]
    return Plot(title, marks, Axis(x, log=True), y)


def _gap_marks(outcome: Outcome, colour: str) -> list[Mark]:
    steps, gap, error = outcome.steps, outcome.gap, Z95 * outcome.gap_mcse
    known = ~np.isnan(error)
    return [
        Band(steps[known], (gap - error)[known], (gap + error)[known], colour=colour, scales=False, compared=False),
        Curve(steps, gap, colour=colour, label=f"r = {outcome.rate}"),
        Points(steps[-1:], gap[-1:], 9, colour=colour),
    ]


def _success_marks(outcome: Outcome, colour: str) -> list[Mark]:
    steps, share, (low, high) = outcome.steps, 100 * outcome.success, outcome.success_interval
    return [
        Curve(steps, share, colour=colour, label=f"r = {outcome.rate}"),
        Points(steps[-1:], share[-1:], 9, y_bars=(100 * low[-1:], 100 * high[-1:]), colour=colour),
    ]


def _gap(view: CoolingView) -> Plot:
    title = f"Mean gap to {_target(view)}, with 95% band"
    return _plot(view, title, _gap_marks, "step", Axis("gap per spin", log=True))


def _success(view: CoolingView) -> Plot:
    return _plot(view, f"Runs that have reached {_target(view)}", _success_marks, "step", Axis("success, %", -4, 104))


def _runs(view: CoolingView) -> Plot:
    """A column for each rate, in which the runs are spread out only so that all can be seen."""
    title, outcomes = "Where each run ended", view.snapshot.outcomes
    if not outcomes:
        return Plot(title, message="No runs yet.")
    every = sorted({rate for each in (view, *view.pinned) for rate in each.params.rates})
    rates, studies = view.layout or (every, 1 + len(view.pinned))
    marks = []
    for outcome in outcomes:
        gaps = outcome.gaps[: None if view.whole else 200, -1]
        across = (view.place + 0.1 + 0.8 * ((0.5 + np.arange(len(gaps)) * 0.618) % 1)) / studies - 0.5
        colour = "c0" if view.compared else series(view.params.rates.index(outcome.rate))
        x, real = rates.index(outcome.rate) + 0.7 * across, (np.full(len(gaps), outcome.rate), gaps)
        marks.append(Points(x, gaps, 4, colour=colour, alpha=0.6, name=f"{outcome.steps[-1]:,} steps", real=real))
    axis = Axis("cooling rate r", -0.5, len(rates) - 0.5, ticks={i: str(rate) for i, rate in enumerate(rates)})
    return Plot(title, marks, axis, Axis("gap per spin"), layout=(rates, studies))


class CoolingPage(Page[Params]):
    opening = "random-field"
    notes = r"""
One run of annealing proves little: it may have been lucky. Here many seeds anneal the same problem at each
geometric rate r (§5 of the paper), all from T₀ down to the same final temperature:

$$T_n = r^n\,T_0$$

Cooling by a factor F therefore costs about

$$n = \frac{\log F}{1 - r}$$

steps. The gap is how far a run's best energy so far lies above the exact minimum, and a run succeeds when
it is zero. Slower cooling does better, but on a large problem the gap closes very slowly.
"""

    def panels(self, p: Params) -> Sequence[Panel]:
        return (
            Panel("gap", "Gap against steps", _gap, heavy=True),
            Panel("success", "Success against steps", _success, sheet="Runs", heavy=True),
            Panel("ends", "Where each run ended", _runs, sheet="Runs", heavy=True),
        )

    def headline(self, view: CoolingView) -> str:
        study = view.snapshot
        done = f"{study.step:,} of {len(study.jobs):,} runs finished."
        if study.step and study.optimum is None:
            return f"{done} No exact minimum is available, so runs are held to the best energy that any found."
        return done

    def table(self, view: CoolingView) -> Table:
        rows = []
        for rate, steps, runs, gap, mcse, share, low, high in zip(*view.snapshot.columns().values(), strict=True):
            chances = f"{share:.1%}", f"{low:.1%} to {high:.1%}"
            rows.append(Row((str(rate), f"{steps:,}", f"{runs:,}", report.estimate(gap, mcse), *chances), str(rate)))
        return Table(_COLUMNS, rows)


PAGE = CoolingPage()
