"""The page for the user's own chains: their traces, and whether more steps still buy more information."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcviz.core.params import Values
from mcviz.plots import diagnostics, traces
from mcviz.plots.marks import Axis, Curve, Label, Mark, Plot, Points, Rules
from mcviz.plots.page import Button, Change, Page, Panel, View
from mcviz.stats import report, summarise
from mcviz.studies.diagnose.snapshot import ChainsSnapshot
from mcviz.studies.diagnose.verdict import WANTED_ESS, better_burn_in

_SHEET = "Length"
_LANES = 4
_FILL = 0.76  # The share of its lane that a trace fills.
_LENGTHS = 8
_EMPTY = "Open files of chains, or drop them here:\nmcviz or CmdStan CSV, CODA, or any table of numbers."


def _lane(view: View[ChainsSnapshot], name: str, floor: float) -> tuple[list[Mark], dict[float, str]]:
    """One quantity's traces, scaled to stand on `floor`, and the ticks of their least and greatest values."""
    curves = traces.trace_curves(view, name)
    values = np.concatenate([curve.y for curve in curves])
    if not (values := values[np.isfinite(values)]).size:
        return [], {}
    low, high = float(values.min()), float(values.max())
    if low == high:
        floor += _FILL / 2
    scale = _FILL / (high - low) if high - low > 1e-300 else 0.0
    ticks = {floor + (value - low) * scale: report.number(value, high - low) for value in (low, high)}
    return [replace(c, y=floor + (np.asarray(c.y) - low) * scale, compared=False) for c in curves], ticks


def _traces(view: View[ChainsSnapshot]) -> Plot:
    """The selected quantity with its neighbours in the table, one above the other."""
    names = list(view.snapshot.trace)
    if not names:
        return Plot("Traces", bare=True, message=_EMPTY)
    if len(names) == 1:
        return traces.trace_plot(view, names[0])
    first = max(0, min(names.index(diagnostics.selected(view).name) // _LANES * _LANES, len(names) - _LANES))
    shown = names[first : first + _LANES]
    marks = traces.segment_marks(view)
    ticks: dict[float, str] = {}
    for lane, name in enumerate(reversed(shown)):
        curves, own = _lane(view, name, lane + 0.04)
        marks += [*curves, Label(0.5, (lane + 0.9) / len(shown), name[:60], fixed=True)]
        ticks |= own
    title = "Traces" if shown == names else f"Traces of quantities {first + 1} to {first + _LANES} of {len(names):,}"
    return Plot(title, marks, traces.step_axis(view), Axis("", 0, len(shown), ticks=ticks))


def _growth(view: View[ChainsSnapshot]) -> Plot:
    title, x, y = "ESS: a straight rise when mixed", Axis("steps used in each chain", 0), Axis("ESS", 0)
    run = view.snapshot
    if not run.quantities:
        return Plot(title, (), x, y, message="No chains yet.")
    draws = run.draws(diagnostics.selected(view).name, view.burn_in)
    lengths = np.arange(1, _LENGTHS + 1) * draws.shape[1] // _LENGTHS
    summaries = [summarise(draws[:, :length]) for length in lengths]
    if summaries[-1].ess_bulk is None:
        return Plot(title, (), x, y, message=f"No ESS: {summaries[-1].status}.")
    marks: list[Mark] = []
    for field, colour, label in (("ess_bulk", "c0", "bulk"), ("ess_tail", "c1", "tail")):
        sizes = np.array([getattr(summary, field) for summary in summaries], float)
        steps, sizes = lengths[~np.isnan(sizes)] * run.trace.thin, sizes[~np.isnan(sizes)]
        marks += [Curve(steps, sizes, colour=colour, label=label), Points(steps, sizes, 5, colour=colour)]
    return Plot(title, [*marks, Rules("y", [WANTED_ESS], label=f"{WANTED_ESS}: enough", compared=False)], x, y)


def _mean(view: View[ChainsSnapshot]) -> Plot:
    if not view.snapshot.quantities:
        return Plot("Running mean", (), Axis("step"), Axis("mean"), message="No chains yet.")
    return diagnostics.running_mean(view)


def _drop_burn_in(view: View[ChainsSnapshot]) -> Change | None:
    better = better_burn_in(view.snapshot, view.snapshot.burn_in(view.burn_in))
    return Change({"burn_in": better}) if better else None


class DiagnosePage(Page):
    notes = r"""
Open the output of your own sampler, and it gets the statistics of any run here. The verdict says whether it
ran long enough and, if not, what to do. Nothing is left out as burn-in until you ask: drag the handle at the
left of the traces, or press *Drop the burn-in*.

Successive draws are correlated, so n of them tell only as much as ESS independent ones (§4 of the paper):

$$\mathrm{ESS} = n / \tau \qquad \mathrm{MCSE} = \mathrm{sd} / \sqrt{\mathrm{ESS}}$$

A chain that has mixed gains ESS in proportion to its length. At 400, the error of the mean is a twentieth of
the sd. R̂ compares the halves of all the chains, and tends to 1 when they agree.

No diagnostic can see a region that no chain has visited. Run several chains from starts far apart, and open
their files together.
"""

    def panels(self, p: Values) -> Sequence[Panel]:
        return (
            Panel("traces", "Traces", _traces, drags=traces.BURN_IN_DRAG),
            Panel("mean", "Running mean", _mean, sheet=_SHEET, drags=traces.BURN_IN_DRAG),
            Panel("ess", "ESS against length", _growth, sheet=_SHEET, heavy=True),
        )

    def headline(self, view: View[ChainsSnapshot]) -> str:
        trace = view.snapshot.trace
        if not len(trace):
            return "No chains are open. Choose files, or try an example."
        chains = "1 chain" if trace.chains == 1 else f"{trace.chains} chains"
        quantities = "1 quantity" if len(trace) == 1 else f"{len(trace):,} quantities"
        return f"{chains} of {trace.rows:,} draws, {quantities}"

    def buttons(self, p: Values) -> Sequence[Button]:
        return [Button("Drop the burn-in", "Leave out the approach from a far start, if there is one.", _drop_burn_in)]


PAGE = DiagnosePage()
