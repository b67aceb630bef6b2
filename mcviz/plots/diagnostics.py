"""Views of the quantity selected in the table, for any draws. Five make the sheet that all stationary ones get."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from math import ceil
from typing import Any

import numpy as np

from mcviz.core.draws import Exact
from mcviz.core.spec import Z95
from mcviz.plots import traces
from mcviz.plots.choosing import leader, selected
from mcviz.plots.histogram import height_axis, histogram_marks
from mcviz.plots.marks import Axis, Band, Bars, Curve, Mark, Plot, Points, Rules
from mcviz.plots.page import Panel, View
from mcviz.plots.theme import series
from mcviz.stats import Summary, report
from mcviz.stats.mixing import autocorrelation, halves
from mcviz.stats.tally import DIRECT, tally

SHEET = "Diagnostics"
_LANES = 4  # Traces that are stacked in one plot.
_FILL = 0.76  # The share of its lane that a trace fills.
_NAME = 16  # Characters of a lane's name.
_NO_DRAWS = "No finite draws after burn-in yet."
_FLAT = "The value has not moved."


def _known(view: View, name: str) -> tuple[Summary, Exact | None]:
    return view.summary.get(name, Summary()), (view.exact or {}).get(name)


@np.errstate(invalid="ignore")  # Chains from files may hold infinities.
def selected_trace(view: View) -> Plot:
    return traces.trace_plot(view, selected(view).name)


def _reach(curves: Sequence[Curve]) -> tuple[float, float] | None:
    values = np.concatenate([[], *(y for curve in curves if curve.scales for y in curve.spread or [curve.y])])
    return (float(values.min()), float(values.max())) if (values := values[np.isfinite(values)]).size else None


def _lane(curves: Sequence[Curve], ends: tuple[float, float], floor: float) -> tuple[list[Mark], dict[float, str]]:
    """One quantity's traces, scaled to stand on `floor`, and the ticks of their least and greatest values."""
    low, high = ends
    if low == high:
        floor += _FILL / 2
    scale = _FILL / (high - low) if high - low > 1e-300 else 0.0
    ticks = {floor + (value - low) * scale: report.number(value, high - low) for value in ends}

    def fitted(y: np.ndarray) -> np.ndarray:
        """A far start runs along the edge of its lane, and not through the others."""
        return floor + ((y - low) * scale).clip(-0.04, _FILL + 0.04)

    return [replace(curve.mapped(fitted), real=(curve.x, curve.y)) for curve in curves], ticks


def _lane_name(label: str) -> str:
    """The elements of an array differ at the end."""
    return label if len(label) <= _NAME else f"{label[: _NAME - 7]}…{label[-6:]}"


def stacked_traces(view: View) -> Plot:
    """The selected quantity with its neighbours in the table, one above the other."""
    lead = leader(view)
    names = [quantity.name for quantity in lead.draws.quantities]
    if len(names) == 1:
        return traces.trace_plot(view, names[0]) if names[0] in view.draws.declared else Plot("Traces")
    first = max(0, min(names.index(selected(lead).name) // _LANES * _LANES, len(names) - _LANES))
    shown = names[first : first + _LANES]
    marks, layout = traces.segment_marks(view), []
    ticks: dict[float, str] = {}
    lanes, averaged = {}, False
    for lane, name in enumerate(reversed(shown)):
        label = lead.draws.declared[name].label
        own, told = traces.named_curves(view, name) if name in view.draws.declared else ([], label)
        others = (replace(v, beside=view, log_steps=view.log_steps, zoom=view.zoom) for v in view.pinned)
        pinned = (traces.trace_curves(other, name) for other in others if name in other.draws.declared)
        layout.append(view.layout[lane] if view.layout else _reach([*own, *chain(*pinned)]))
        curves, named = _lane(own, layout[-1], lane + (1 - _FILL) / 2) if layout[-1] else ([], {})
        marks += curves
        ticks |= named
        lanes[lane + 0.5] = _lane_name(label if told == label else f"mean {label}")
        averaged |= told != label
    title = "Traces" if shown == names else f"Traces of quantities {first + 1} to {first + _LANES} of {len(names):,}"
    x = traces.step_axis(view, "step (two-valued ones as local means)" if averaged else "step")
    y = Axis("", 0, len(shown), ticks=ticks, lanes=lanes)
    return Plot(title + traces.chains_remark(view), marks, x, y, layout=layout)


@np.errstate(invalid="ignore")
def running_mean(view: View) -> Plot:
    recorded, quantity = view.draws, selected(view)
    summary, _ = _known(view, quantity.name)
    first = recorded.first_row(view.burn_in)
    steps, means = traces.running_mean(view, quantity.name, first)
    chains = recorded.trace.chains
    pooled = (means if len(means) == chains else traces.running_mean(view, quantity.name, first, True)[1]).mean(axis=0)
    rows = steps / recorded.trace.thin - first
    # The first few means swing wildly, and would flatten the rest if they set the scale.
    settled = rows >= 0.05 * rows.max(initial=0)
    marks = traces.segment_marks(view)
    reach = [means[:, settled].ravel(), pooled[settled]]
    if summary.mcse:
        error = Z95 * summary.mcse * np.sqrt(summary.draws / (rows * chains))
        marks.append(Band(steps, pooled - error, pooled + error, label="95%", scales=False))
        reach += [(pooled - error)[settled], (pooled + error)[settled]]
    if len(means) > 1:
        alpha = 0.35 if view.compared else 0.7
        marks += [Curve(steps, own, 1, alpha=alpha, scales=False, compared=False, **traces.chain_style(view, c))
                  for c, own in enumerate(means)]  # fmt: skip
    colour, label = ("c0", "") if len(means) == 1 or view.compared else ("ink", "all chains")
    marks.append(Curve(steps, pooled, colour=colour, label=label, name="running mean", scales=False))
    if (values := np.concatenate(reach)).size:
        marks.append(Points(steps[[-1, -1]], [values.min(), values.max()], alpha=0))
    marks += traces.exact_line(view, quantity.name)
    title = "Running mean" + traces.chains_remark(view).replace("(", "(all, and ")
    return Plot(title, marks, traces.step_axis(view), Axis(f"mean of {quantity.label}"))


def histogram(view: View) -> Plot:
    quantity = selected(view)
    _, exact = _known(view, quantity.name)
    law = exact.law() if exact and exact.law else None
    marks = histogram_marks(view.draws.kept(quantity.name, view.burn_in), law, quantity.spacing)
    height = replace(height_axis(law, quantity.spacing), low=None)
    return Plot("Histogram", marks, Axis(quantity.label), height, message="" if marks else _NO_DRAWS)


def _autocorrelation(view: View) -> Plot:
    quantity, thin = selected(view), view.draws.trace.thin
    summary, exact = _known(view, quantity.name)
    draws = view.draws.kept(quantity.name, view.burn_in)
    # Of an ensemble, a few chains whole: the tail ends of all would each have their own mean taken out.
    draws = draws[:: max(1, min(len(draws) // traces.MOST_CHAINS, draws.size // DIRECT))]
    # A power of two, so that the axis holds still while τ wavers.
    wanted = 1 << ceil(np.log2(max(16, 2.5 * summary.tau / thin))) if summary.tau else draws.shape[1]
    found = autocorrelation(draws, min(wanted, draws.shape[1] // 2))
    x, y = Axis("lag in steps"), Axis("autocorrelation", high=1.1)
    if found is None:
        return Plot("Autocorrelation", (), x, y, message=_FLAT if summary.sd == 0 else "Too few draws yet.")
    lags, values = found[0] * thin, found[1]
    half = 0.35 * (lags[1] - lags[0]) if len(lags) > 1 else 0.35
    marks: list[Mark] = [Bars(lags - half, lags + half, values, label="observed", real=(lags, values))]
    if exact and exact.autocorrelation and exact.sd != 0:
        marks.append(Curve(lags, exact.autocorrelation(lags), 1.5, colour="exact", label="exact"))
    return Plot("Autocorrelation", marks, x, y)


def _ranks(view: View) -> Plot:
    draws = view.draws.kept(selected(view).name, view.burn_in)
    alone = len(draws) == 1  # One chain's ranks are always even, so its halves are compared.
    found = tally(chains := halves(draws) if alone else draws)
    title = f"Rank plot{traces.chains_remark(view)}"
    x, y = Axis("rank among all draws, %", 0, 100), Axis("count ÷ expected", 0)
    if found is None or not found.sd:
        return Plot(title, (), x, y, message=_FLAT if found else _NO_DRAWS)
    bins = 20 if draws.shape[1] >= 1000 else 10
    edges = np.linspace(0, 100, bins + 1).repeat(2)[1:-1]
    marks: list[Mark] = []
    for c, own in enumerate(chains[traces.drawn_chains(len(chains))]):
        style: dict[str, Any] = (
            {"colour": series(c), "label": ("1st half", "2nd half")[c]} if alone else traces.chain_style(view, c)
        )
        marks.append(Curve(edges, bins * found.rank_shares(own, bins).repeat(2), 1.5, **style))
    marks += [Rules("y", [1], 1), Rules("y", [2], alpha=0, compared=False)]
    return Plot(title, marks, x, y)


_PANELS = (
    Panel("trace", "Trace", selected_trace, sheet=SHEET, drags=traces.BURN_IN_DRAG),
    Panel("running-mean", "Running mean", running_mean, sheet=SHEET, drags=traces.BURN_IN_DRAG),
    Panel("histogram", "Histogram", histogram, sheet=SHEET, heavy=True),
    Panel("autocorrelation", "Autocorrelation", _autocorrelation, sheet=SHEET, heavy=True),
    Panel("ranks", "Rank plot", _ranks, sheet=SHEET, heavy=True),
)
PANELS = tuple(replace(panel, general=True) for panel in _PANELS)
