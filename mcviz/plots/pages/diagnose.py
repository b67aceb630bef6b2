"""The page for the user's own chains: their traces, and whether more steps still buy more information."""

from collections.abc import Sequence

import numpy as np

from mcviz.plots import choosing, diagnostics, traces
from mcviz.plots.marks import Axis, Curve, Mark, Plot, Points, Rules
from mcviz.plots.page import Advice, Button, Change, Page, Panel, View
from mcviz.stats import summarise
from mcviz.stats.length import WANTED_ESS, better_burn_in
from mcviz.studies.diagnose import Params

_SHEET = "Length"
_LENGTHS = 8  # At which the ESS is worked out.
_EMPTY = "Open files of chains, or drop them here:\nfrom Stan, PyMC, emcee, JAGS or Cobaya, or any table of numbers."


def _traces(view: View) -> Plot:
    return diagnostics.stacked_traces(view) if view.draws.quantities else Plot("Traces", bare=True, message=_EMPTY)


def _growth(view: View) -> Plot:
    title, x, y = "ESS: a straight rise when mixed", Axis("steps used in each chain", 0), Axis("ESS", 0)
    recorded = view.draws
    if not recorded.quantities:
        return Plot(title, (), x, y, message="No chains yet.")
    draws = recorded.kept(choosing.selected(view).name, view.burn_in)
    lengths = np.arange(1, _LENGTHS + 1) * draws.shape[1] // _LENGTHS
    lengths = lengths[[0, 1, 3, 7]] if len(draws) > traces.MOST_CHAINS else lengths  # Each is slow.
    summaries = [summarise(draws[:, :length]) for length in lengths]
    if summaries[-1].ess_bulk is None:
        return Plot(title, (), x, y, message=f"No ESS: {summaries[-1].status}.")
    marks: list[Mark] = []
    bulk, tail = [one.ess_bulk for one in summaries], [one.ess_tail for one in summaries]
    for found, colour, label in ((bulk, "c0", "bulk"), (tail, "c1", "tail")):
        sizes = np.array(found, float)
        steps, sizes = lengths[~np.isnan(sizes)] * recorded.trace.thin, sizes[~np.isnan(sizes)]
        marks += [Curve(steps, sizes, colour=colour, label=label), Points(steps, sizes, 5, colour=colour)]
    return Plot(title, [*marks, Rules("y", [WANTED_ESS], label=f"{WANTED_ESS}: enough", compared=False)], x, y)


def _mean(view: View) -> Plot:
    if not view.draws.quantities:
        return Plot("Running mean", (), Axis("step"), Axis("mean"), message="No chains yet.")
    return diagnostics.running_mean(view)


def _drop_burn_in(view: View) -> Change | None:
    better = better_burn_in(view.draws, view.burn_in)
    return Change({"burn_in": better}) if better else None


class DiagnosePage(Page[Params]):
    opening = "healthy"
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

    def panels(self, p: Params) -> Sequence[Panel]:
        return (
            Panel("traces", "Traces", _traces, drags=traces.BURN_IN_DRAG, by_name=True),
            Panel("mean", "Running mean", _mean, sheet=_SHEET, drags=traces.BURN_IN_DRAG, general=True),
            Panel("ess", "ESS against length", _growth, sheet=_SHEET, heavy=True, general=True),
        )

    def headline(self, view: View) -> str:
        trace, count = view.draws.trace, len(view.draws.quantities)
        if not count and view.params.files:
            return "Following the files: there are no draws yet."
        if not count:
            return "No chains are open. Choose files, or try an example."
        chains = "1 chain" if trace.chains == 1 else f"{trace.chains} chains"
        chains = f"{trace.chains:,} walkers" if view.draws.walkers > 1 else chains
        quantities = "1 quantity" if count == 1 else f"{count:,} quantities"
        return f"{chains} of {trace.rows:,} draws, {quantities}"

    def advice(self, view: View) -> Sequence[Advice]:
        """The verdict has it, and there are no steps to take here."""
        return ()

    def buttons(self, p: Params) -> Sequence[Button]:
        return [Button("Drop the burn-in", "Leave out the approach from a far start, if there is one.", _drop_burn_in)]


PAGE = DiagnosePage()
