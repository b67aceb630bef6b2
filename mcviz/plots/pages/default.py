"""The page of a model that has none of its own, such as one from outside the package."""

from collections.abc import Sequence

from mcviz.core.params import Values
from mcviz.core.transition import Transition
from mcviz.plots import choosing, diagnostics, traces
from mcviz.plots.accounts import moved, short, told
from mcviz.plots.marks import Account, Plot
from mcviz.plots.page import Page, Panel, View


def _explain(view: View, made: Transition, plot: Plot) -> Plot:
    """How such a model moves is not known, only where to: for the selected quantity and the first others."""
    draws, chosen, lines = view.draws, choosing.selected(view), []
    recorded = view.snapshot.spec.columns(made.params)
    for each in [q for q in sorted(draws.quantities, key=lambda q: q is not chosen) if q.name in recorded][:3]:
        new = float(made.rows[0, recorded.index(each.name)])
        known = draws.trace.thin == 1 and made.step > draws.start + 1
        lines.append(f"{each.label} {moved(draws.trace[each.name][0, -2], new) if known else f'is {short(new, 4)}'}")
    return told(plot, Account(f"Step {made.step:,}", lines), 1.0)


class DefaultPage(Page[Values]):
    speed = 500.0
    notes = """
The traces show each quantity against the step. Click a row of the table to see that quantity's running mean,
histogram and diagnostics. Moving a slider starts a new segment, and the statistics begin again with it.
"""

    def panels(self, p: Values) -> Sequence[Panel]:
        return (
            Panel("traces", "Traces", diagnostics.stacked_traces, drags=traces.BURN_IN_DRAG, by_name=True,
                  explain=_explain),
            Panel("mean", "Running mean", diagnostics.running_mean, sheet="Overview", drags=traces.BURN_IN_DRAG,
                  general=True),
            Panel("law", "Histogram", diagnostics.histogram, sheet="Overview", heavy=True, general=True),
        )  # fmt: skip


PAGE = DefaultPage()
