"""Marks and plots against the step number, shared by every model."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from mcviz.core.draws import DIVERGENT, Draws
from mcviz.core.trace import DRAWABLE, GappyTrace, Trace
from mcviz.plots.marks import Axis, Curve, Mark, Plot, Rules, Span
from mcviz.plots.outlines import Outline, outline
from mcviz.plots.page import Change, Panel, View
from mcviz.plots.theme import series

_MOST_MARKED = 200  # A drag makes a segment a frame; more lines than this only blot the plot.
MOST_CHAINS = 8  # That are drawn: each has a colour of its own.
_FAR = 2  # Times the range of the kept draws that a trace must span for its start to be left off the scale.
_FAR_BY_DEFAULT = 6  # The same if the burn-in is not of the user's choosing.
_FEWEST_KEPT = 20  # Points, from which that range is known.
_reduced: WeakKeyDictionary[Draws, dict[tuple[str, bool], Trace]] = WeakKeyDictionary()


def rounded_up(steps: float) -> float:
    """At most a tenth more. An axis that grows in such jumps mostly holds still."""
    decade = 10 ** int(np.log10(steps := max(steps, 10)))
    unit = decade // 10 * (1 if steps <= 2 * decade else 2 if steps <= 5 * decade else 5)
    return -(-steps // unit) * unit


def step_axis(view: View, label: str = "step") -> Axis:
    return Axis(label, 1 if view.log_steps else 0, rounded_up(view.snapshot.step), view.log_steps, steps=True)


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


def chain_style(view: View, index: int) -> dict[str, Any]:
    """The colour and words of the index-th chain that is drawn. Beside other runs, all have their run's colour."""
    chains = view.draws.trace.chains
    name = f"{'walker' if view.draws.walkers > 1 else 'chain'} {range(chains)[drawn_chains(chains)][index] + 1}"
    name *= chains > 1
    return {"colour": "c0", "name": name} if view.compared else {"colour": series(index), "label": name, "name": name}


def _fitted(view: View, parts: Sequence[Outline]) -> np.ndarray | None:
    """The range without a far start that is burnt in. On a logarithmic axis the approach is the thing to see."""
    draws, x = view.draws, np.concatenate([part.x for part in parts])
    if view.log_steps or view.whole or not draws.stationary:
        return None
    y = np.concatenate([part.reach for part in parts], axis=-1)
    # The stretch that holds the end of the burn-in reaches back into it.
    after = np.r_[0, x][:-1] > draws.start + draws.burn_in(view.burn_in)
    kept = y[..., after | ((x <= draws.start) & (x > draws.start / 5))]
    if (after | (x <= draws.start)).sum() <= _FEWEST_KEPT or not np.isfinite(kept).any():
        return None
    ends, chosen = np.array([np.nanmin(kept), np.nanmax(kept)]), view.burn_in or draws.segments[-1].warm_up
    return ends if 0 < (_FAR if chosen else _FAR_BY_DEFAULT) * np.ptp(ends) < np.nanmax(y) - np.nanmin(y) else None


def named_curves(view: View, name: str, colour: str = "", label: str = "") -> tuple[list[Curve], str]:
    """`trace_curves`, and what they show."""
    draws, trace, (first, last) = view.draws, _drawn(view, name), visible_rows(view)
    # Earlier segments had other settings, and may be a pin's. Annealing's are one story, unless it is compared.
    apart = draws.stationary or bool(view.pinned and not view.beside)
    start = int(np.clip(draws.start // trace.thin * apart, first, last))
    stretches = [(start, last), *[(first, start)] * (start > first and not view.beside)]
    now, *_ = parts = [outline(view, trace, name, rows, (first, last)) for rows in stretches]
    ends, told = _fitted(view, parts[::-1]), draws.declared[name].label if name in draws.declared else name
    if averaged := max(part.averaged for part in parts):  # Other runs, and a logarithmic axis, have other stretches.
        told += ", local mean" if view.compared or view.log_steps else f", mean of {averaged:,} steps"
    curves = []
    for part in reversed(parts):
        for c in range(trace.chains):
            style = chain_style(view, c)
            style["alpha"] = 1.0 if trace.chains == 1 else 0.7
            style["name"] = ", ".join(filter(None, (label if label and colour else told, style["name"])))
            if part is not now:
                style |= {"colour": "muted", "alpha": 0.55, "label": "earlier settings", "compared": False}
                style["name"] += ", earlier settings"
            elif colour or (label and not style.get("label")):
                style |= {"colour": colour or style["colour"], "label": "" if c else label}
            spread = None if part.spread is None else (part.spread[0, c], part.spread[1, c])
            curves.append(Curve(part.x, part.y[c], 1.0, spread=spread, scales=ends is None, **style))
    return curves if ends is None else [*curves, Curve([draws.step] * 2, ends, 1.0, alpha=0)], told


def trace_curves(view: View, name: str, colour: str = "", label: str = "") -> list[Curve]:
    """Each chain's values, after any earlier segments in grey. Change their heights with `Curve.mapped`.

    A long trace is some of its draws within the lows and highs of all, so no spike is lost. If they are not to set
    the scale, an unseen curve after them does.
    """
    return named_curves(view, name, colour, label)[0]


def running_mean(view: View, name: str, first: int, pooled: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Steps, and each drawn chain's mean of its rows from `first` up to each of them, or many chains' `pooled` mean."""
    trace = _drawn(view, name, pooled)
    low, high = visible_rows(view)
    low = max(low, first) + 1
    if low > high:
        return np.empty(0), np.empty((trace.chains, 0))
    if view.whole:
        means = trace.rows_of(name, slice(first, high)).cumsum(axis=1, dtype=float) / np.arange(1, high - first + 1)
        return trace.steps(np.arange(low - 1, high)), means[:, low - first - 1 :]
    stride = 1 << ((high - low) // 300).bit_length()
    early = np.geomspace(low - first, high - first, 60).astype(np.int64) + first
    ends = np.unique(np.r_[np.arange(low + -low % stride, high, stride), early.clip(low, high), high])
    sums = trace.sums(name, np.r_[first, ends])
    return trace.steps(ends - 1), (sums[:, 1:] - sums[:, :1]) / (ends - first)


def running_estimate(view: View, name: str) -> tuple[np.ndarray, np.ndarray]:
    """As `running_mean`, but at each step what the table said then, so the past holds still as the burn-in grows."""
    draws = view.draws
    if view.burn_in is not None:
        return running_mean(view, name, draws.first_row(view.burn_in))
    steps, means = running_mean(view, name, start := draws.first_row(0))
    if not len(steps):
        return steps, means
    trace, ends = _drawn(view, name, False), steps.astype(np.int64) // draws.trace.thin
    firsts = np.clip((draws.start + (ends * trace.thin - draws.start) * draws.burn_in_percent // 100) // trace.thin,
                     start, ends - 1)  # fmt: skip
    if view.whole:  # The index is for a few hundred sums, not for one at every step.
        dropped = np.pad(trace.rows_of(name, slice(start, firsts[-1])), ((0, 0), (1, 0))).cumsum(axis=1, dtype=float)
        dropped = dropped[:, firsts - start]
    else:
        dropped = trace.sums(name, firsts) - trace.sums(name, np.array([start]))
    return steps, (means * (ends - start) - dropped) / (ends - firsts)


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
    label, (curves, told) = view.draws.declared[name].label, named_curves(view, name)
    marks = [*segment_marks(view), *curves, *exact_line(view, name)]
    return Plot((title or f"Trace of {label}") + chains_remark(view), marks, step_axis(view), Axis(told))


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
