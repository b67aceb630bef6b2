"""Marks and plots against the step number, shared by every model."""

from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from mcviz.core.draws import DIVERGENT, Draws
from mcviz.core.trace import DRAWABLE, GappyTrace, Trace
from mcviz.plots.marks import Axis, Curve, Mark, Plot, Rules, Span
from mcviz.plots.page import Change, Panel, View
from mcviz.plots.theme import series

_MOST_MARKED = 200  # A drag makes a segment a frame; more lines than this only blot the plot.
MOST_CHAINS = 8  # That are drawn: each has a colour of its own.
_FAR = 2  # Times the range of the kept draws that a trace must span for its start to be left off the scale.
_FEWEST_KEPT = 20  # Points, from which that range is known.
_reduced: WeakKeyDictionary[Draws, dict[tuple[str, bool], Trace]] = WeakKeyDictionary()


def step_axis(view: View, label: str = "step") -> Axis:
    """It grows in jumps, so that the picture and its ticks mostly hold still."""
    step = max(view.snapshot.step, 10)
    decade = 10 ** int(np.log10(step))
    high = next(m * decade for m in (1, 1.5, 2, 3, 4, 6, 8, 10) if m * decade >= step)
    return Axis(label, 1 if view.log_steps else 0, high, log=view.log_steps)


def visible_rows(view: View) -> tuple[int, int]:
    trace = view.draws.trace
    if view.zoom is None:
        return 0, trace.rows
    first, last = np.clip(np.array(view.zoom) / trace.thin + (-2, 1), 0, trace.rows)
    return int(first), int(last)


def drawn_chains(chains: int) -> slice:
    """Of an ensemble, a few that are spread over it."""
    stride = max(chains // MOST_CHAINS, 1)
    return slice(0, stride * MOST_CHAINS, stride)


def chains_remark(view: View) -> str:
    chains, kind = view.draws.trace.chains, "walkers" if view.draws.walkers > 1 else "chains"
    return f" ({MOST_CHAINS} of {chains:,} {kind})" * (chains > MOST_CHAINS)


def _drawn(view: View, name: str, pooled: bool = False) -> Trace:
    """Of many chains, a trace of the few that are drawn, or of the mean of all. It is made once."""
    trace = view.draws.trace
    if trace.chains <= MOST_CHAINS:
        return trace
    made = _reduced.setdefault(view.draws, {})
    if (name, pooled) not in made:
        column = trace[name]
        known = abs(column) < DRAWABLE
        with np.errstate(invalid="ignore"):
            mean = column.sum(axis=0, where=known, keepdims=True) / known.sum(axis=0)
        for own, key in ((column[drawn_chains(trace.chains)], False), (mean, True)):
            made[name, key] = GappyTrace({name: 0}, own[:, :, None], trace.thin)
    return made[name, pooled]


def _fitted(view: View, x: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """The range without a far start, if the user has dropped that or the sampler was adapting in it.

    The default burn-in is left in, as is everything on a logarithmic axis: there the approach is the thing to see.
    """
    draws = view.draws
    dropped = draws.start + draws.burn_in(view.burn_in or 0)
    kept = y[:, (x > dropped) | (x <= draws.start)]
    if view.log_steps or not (x > dropped).sum() > _FEWEST_KEPT or not np.isfinite(kept).any():
        return None
    ends = np.array([np.nanmin(kept), np.nanmax(kept)])
    return ends if 0 < _FAR * np.ptp(ends) < np.nanmax(y) - np.nanmin(y) else None


def trace_curves(view: View, name: str, colour: str = "", label: str = "") -> list[Curve]:
    """Each chain's values. A long trace is drawn as its lows and highs, so no spike is lost.

    If they are not to set the scale, an unseen curve after them does.
    """
    trace = _drawn(view, name)
    first, last = visible_rows(view)
    cuts = [first, last]
    if view.log_steps:
        cuts[1:1] = [4**k for k in range(3, 25) if first < 4**k < last]
    bins = max(100, 500 // max(len(cuts) - 1, (trace.chains + 1) // 2))
    parts = [trace.envelope(name, a, b, bins) for a, b in pairwise(cuts)]
    rows, lows, highs = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    x, y = trace.steps(rows), lows
    if len(rows) < last - first:
        x, y = x.repeat(2), np.stack([lows, highs], axis=2).reshape(trace.chains, -1)
    alpha, ends = 1.0 if trace.chains == 1 else 0.7, _fitted(view, x, y)
    curves = [
        Curve(x, y[c], 1.0, colour=colour or series(c), label="" if c else label, alpha=alpha, scales=ends is None)
        for c in range(trace.chains)
    ]
    return curves if ends is None else [*curves, Curve(x[[0, -1]], ends, 1.0, alpha=0)]


def running_mean(view: View, name: str, first: int, pooled: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Steps, and each drawn chain's mean of its rows from `first` up to each of them, or many chains' `pooled` mean."""
    trace = _drawn(view, name, pooled)
    low, high = visible_rows(view)
    low = max(low, first) + 1
    if low > high:
        return np.empty(0), np.empty((trace.chains, 0))
    stride = 1 << ((high - low) // 300).bit_length()
    early = np.geomspace(low - first, high - first, 60).astype(np.int64) + first
    ends = np.unique(np.r_[np.arange(low + -low % stride, high, stride), early.clip(low, high), high])
    sums = trace.sums(name, np.r_[first, ends])
    return trace.steps(ends - 1), (sums[:, 1:] - sums[:, :1]) / (ends - first)


def segment_marks(view: View) -> list[Mark]:
    """Where settings changed or the sampler diverged, and the burn-in with its handle."""
    draws = view.draws
    marks: list[Mark] = []
    if changes := [segment.start for segment in draws.segments[1:][-_MOST_MARKED:]]:
        marks.append(Rules("x", changes, 1.0, False, colour="muted", alpha=0.35, scales=False, compared=False))
    if DIVERGENT in draws.trace:
        rows, _, highs = draws.trace.envelope(DIVERGENT, *visible_rows(view))
        if len(at := draws.trace.steps(rows[(highs > 0).any(axis=0)])):
            marks.append(Rules("x", at, 1.0, False, colour="bad", alpha=0.4, label="divergent", compared=False))
    if draws.stationary and draws.step:
        start = draws.start
        end = start + draws.burn_in(view.burn_in)
        adapted = start + min(draws.segments[-1].warm_up, draws.length)
        if adapted > start:
            marks.append(Span("x", start, adapted, colour="c1", label="adaptation"))
        marks.append(Span("x", adapted, end, label="burn-in" if end > adapted else ""))
        marks.append(Rules("x", [end], 1.5, False, "burn_in", colour="muted", scales=False, compared=False))
    return marks


def exact_line(view: View, name: str, label: str = "exact") -> list[Mark]:
    """The exact mean, over the current segment only: it says nothing about earlier ones."""
    if not view.exact or name not in view.exact or not np.isfinite(view.exact[name].mean):
        return []
    axis = step_axis(view)
    x = np.array([max(view.draws.start, axis.low or 0), axis.high], float)
    return [Curve(x, [view.exact[name].mean] * 2, 1.5, dashed=True, colour="exact", label=label)]


def trace_plot(view: View, name: str, title: str = "") -> Plot:
    label = view.draws.declared[name].label
    marks = [*segment_marks(view), *trace_curves(view, name), *exact_line(view, name)]
    return Plot((title or f"Trace of {label}") + chains_remark(view), marks, step_axis(view), Axis(label))


def accepted(draws: Draws) -> tuple[float, int]:
    """The mean acceptance since the settings last changed, and the number of rows behind it."""
    trace = draws.trace
    ends = np.array([draws.first_row(0), trace.rows])
    rows = int(ends[1] - ends[0]) * trace.chains
    return float(np.diff(trace.sums("acceptance", ends)).sum()) / rows if rows else 0.0, rows


def acceptance_readout(draws: Draws) -> str:
    share, rows = accepted(draws)
    return f"{share:.1%} accepted" if rows else "no proposals yet"


def _drag_burn_in(view: View, step: float) -> Change:
    return Change({"burn_in": max(0, round(step) - view.draws.start)})


BURN_IN_DRAG = {"burn_in": _drag_burn_in}


def trace_panel(name: str, title: str, sheet: str = "Traces") -> Panel:
    def build(view: View) -> Plot:
        return (
            trace_plot(view, name, title) if name in view.draws.declared else Plot(title)
        )  # A pinned file may lack it.

    return Panel(name, title, build, sheet=sheet, drags=BURN_IN_DRAG, general=True)
