"""The page of a model that has none of its own, such as one from outside the package."""

from collections.abc import Sequence

from mcviz.core.params import Values
from mcviz.plots import diagnostics, traces
from mcviz.plots.page import Page, Panel


class DefaultPage(Page[Values]):
    speed = 500.0
    notes = """
The traces show each quantity against the step. Click a row of the table to see that quantity's running mean,
histogram and diagnostics. Moving a slider starts a new segment, and the statistics begin again with it.
"""

    def panels(self, p: Values) -> Sequence[Panel]:
        return (
            Panel("traces", "Traces", diagnostics.stacked_traces, drags=traces.BURN_IN_DRAG, by_name=True),
            Panel("mean", "Running mean", diagnostics.running_mean, sheet="Overview", drags=traces.BURN_IN_DRAG,
                  general=True),
            Panel("law", "Histogram", diagnostics.histogram, sheet="Overview", heavy=True, general=True),
        )  # fmt: skip


PAGE = DefaultPage()
