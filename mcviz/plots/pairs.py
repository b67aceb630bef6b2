"""Quantities against each other, with contours and divergences: one pair, or several as a corner plot."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mcviz.core.draws import DIVERGENT
from mcviz.core.errors import listed
from mcviz.plots import choosing, traces
from mcviz.plots.marks import Axis, Curve, Label, Mark, Plot, Points, Rules, Shape
from mcviz.plots.page import View
from mcviz.plots.samples import NO_DRAWS, rows_shown, sample
from mcviz.plots.smoothing import Ends, contours, density, ends_of
from mcviz.plots.theme import series
from mcviz.plots.ticks import ticks
from mcviz.stats.tally import sample_rows

MOST_PARTNERS, _USUAL_PARTNERS = 5, 2
_DRAWS, _LIVE_DRAWS = 20_000, 4000  # Behind the contours: given time, and in a frame.
_POINTS = 2400  # That are drawn for one pair.
_SHARES = (0.5, 0.9)
_FEWEST, _FEWEST_LEVELS = 100, 20  # Draws and distinct values, below which contours would be noise.
_SEARCHED = 4096  # The latest rows, in which a frame looks for divergences.
_GAP = 0.04  # On each side of a cell of the corner plot.
_JITTER = 0.2  # Of the distance between levels, so that draws on one level do not hide each other.


class _Layout(NamedTuple):
    names: Sequence[str]
    ends: Sequence[Ends] = ()  # Of each quantity in a corner plot.


def _divergent(view: View, names: Sequence[str]) -> np.ndarray:
    """The quantities at the latest divergent transitions."""
    trace = view.draws.trace
    if DIVERGENT not in trace or view.beside:
        return np.empty((len(names), 0))
    first = max(rows_shown(view)[0], 0 if view.thorough else trace.rows - _SEARCHED)
    chains, rows = (each[-_POINTS:] for each in np.nonzero(trace[DIVERGENT][:, first:] == 1))
    return np.array([trace[name][chains, rows + first] for name in names], float)


def _spacings(view: View, names: Sequence[str]) -> list[float]:
    return [getattr(view.draws.declared.get(name), "spacing", None) or 0 for name in names]


def _jittered(view: View, names: Sequence[str], values: np.ndarray) -> np.ndarray:
    spacings = _spacings(view, names)
    noise = np.random.default_rng(0).uniform(-_JITTER, _JITTER, values.shape[::-1]).T if any(spacings) else 0
    return values + noise * np.array(spacings)[:, None]


def _cloud(view: View, xy: np.ndarray, loose: np.ndarray, points: int, size: float) -> list[Points | Curve]:
    """`loose` are the same draws, jittered. Beside a pinned run, colours tell runs apart and not chains."""
    chains, compared = view.draws.trace.chains, view.compared
    groups = chains if points == _POINTS and chains <= traces.MOST_CHAINS and not compared else 1
    rows = slice(None) if view.whole else sample_rows(xy.shape[1] // groups, points // groups // (1 + compared))
    parts = np.concatenate([loose, xy]).reshape(4, groups, -1)[:, :, rows]
    alpha = 0.45 if groups > 1 else 0.3
    marks: list[Points | Curve] = [
        Points(x, y, size, colour=series(c), alpha=alpha, scales=False, label=f"chain {c + 1}" * (groups > 1),
               name="draws" * (groups == 1), real=(true_x, true_y))
        for c, (x, y, true_x, true_y) in enumerate(zip(*parts, strict=True))
    ]  # fmt: skip
    good = xy[:, ~np.isnan(xy).any(axis=0)]
    if good.shape[1] >= _FEWEST and all(len(np.unique(own)) >= _FEWEST_LEVELS for own in good):
        x, y = contours(good[0], good[1], _SHARES)
        colour, width, label = ("c0", 1.8, "") if compared else ("ink", 1.2, "contours of 50, 90%")
        marks.append(Curve(x, y, width, colour=colour, label=label, name="contours of 50, 90%", scales=False))
    return marks


def _crosses(x: np.ndarray, y: np.ndarray, size: float) -> list[Points]:
    return [Points(x, y, size, "cross", colour="alarm", label="divergent", compared=False)] * bool(x.size)


def _pair(view: View, names: Sequence[str], values: np.ndarray, title: str) -> Plot:
    loose = _jittered(view, names, values)
    marks: list[Mark] = [*_cloud(view, values, loose, _POINTS, 4)]
    marks += [Rules("x", ends_of(loose[:1]), alpha=0), Rules("y", ends_of(loose[1:]), alpha=0)]
    x, y = _divergent(view, names)
    across, up = (Axis(choosing.label(view, name)) for name in names)
    return Plot(title, [*marks, *_crosses(x, y, 7)], across, up, layout=_Layout(names))


def _placed(values: np.ndarray | Sequence[float], ends: Ends, cell: int) -> np.ndarray:
    """Values as positions in the corner plot. Those that fall outside their cell are left out."""
    share = (np.asarray(values, float) - ends[0]) / (ends[1] - ends[0])
    return np.where((share >= 0) & (share <= 1), cell + _GAP + share * (1 - 2 * _GAP), np.nan)


def _box(column: int, row: int) -> Shape:
    x, y = np.array([[_GAP, 1 - _GAP, 1 - _GAP, _GAP], [_GAP, _GAP, 1 - _GAP, 1 - _GAP]])
    return Shape(x + column, y + row, colour="muted", alpha=0.09, compared=False)


def _axis(layout: _Layout, cells: Sequence[int | None]) -> Axis:
    found: dict[float, str] = {}
    for ends, cell in zip(layout.ends, cells, strict=True):
        margin = 0.1 * (ends[1] - ends[0])  # Ticks keep clear of those of the next cell.
        own = ticks(Axis(), (ends[0] + margin, ends[1] - margin), 0, False)
        for at, text in own[:: max(len(own) - 1, 1)] if cell is not None else ():
            found[float(_placed([at], ends, cell or 0)[0])] = text
    return Axis("", 0, len(cells), ticks=dict(sorted(found.items())))


def _corner(view: View, names: Sequence[str], values: np.ndarray, title: str) -> Plot:
    loose, crosses, count = _jittered(view, names, values), _divergent(view, names), len(names)
    pinned = [sample(other, names, _DRAWS).values for other in view.pinned]
    # A divergence far out in a tail is the very thing to see.
    reach = [[loose[i], *(other[i] for other in pinned), crosses[i].repeat(1000 // (crosses.shape[1] or 1) + 1)]
             for i in range(count)]  # fmt: skip
    layout = view.layout or _Layout(names, tuple(map(ends_of, reach)))
    rows, marks = range(count - 1, -1, -1), list[Mark]()
    for i, name in enumerate(names):
        x, y = density(loose[i])
        height = rows[i] + _GAP + 0.66 * y / y.max(initial=1e-300)
        told = f"density of {choosing.label(view, name)}"
        marks += [_box(i, rows[i]), Curve(_placed(x, layout.ends[i], i), height, 1.8, real=(x, y), name=told)]
        marks.append(Label(i + 0.5, rows[i] + 1 - _GAP, choosing.label(view, name)[:32], anchor=(0.5, 1)))
    for i, j in combinations(range(count), 2):
        own = _cloud(view, values[[i, j]], loose[[i, j]], 2 * _POINTS // count, 3)
        marks.append(_box(i, rows[j]))
        for mark in (*own, *_crosses(crosses[i], crosses[j], 5)):
            x, y = _placed(mark.x, layout.ends[i], i), _placed(mark.y, layout.ends[j], rows[j])
            told = f"{choosing.label(view, names[j])} against {choosing.label(view, names[i])}"
            told += f", {mark.name or mark.label}"
            marks.append(replace(mark, x=x, y=y, real=mark.real or (mark.x, mark.y), name=told))
    across, up = _axis(layout, range(count)), _axis(layout, [None, *rows[1:]])
    return Plot(
        title,
        marks,
        replace(across, label="each quantity is named where its row and column meet"),
        up,
        layout=layout,
        grid=False,
    )


def pairs(view: View, usual: Sequence[str] | None = None) -> Plot:
    """The selected quantity against those that the user has named, or else the `usual` ones."""
    lead = choosing.leader(view)
    chosen, unknown = choosing.partners(lead, MOST_PARTNERS)
    others = chosen or (choosing.neighbours(lead, _USUAL_PARTNERS) if usual is None else usual)
    names = view.layout.names if view.layout else (choosing.selected(lead).name, *others)
    if len(names) < 2:
        return Plot("Pairs", message="There is only one quantity. Derive another to set against it.")
    values, remark = sample(view, names, 1 << 30 if view.whole else _DRAWS if view.thorough else _LIVE_DRAWS)
    title = " against ".join(choosing.label(lead, name) for name in names[::-1]) if len(names) == 2 else "Pairs"
    # Levels that lie closer than the points are wide are not seen to be jittered.
    coarse = any(
        20 * spacing > np.ptp(ends_of([own]))
        for spacing, own in zip(_spacings(view, names), values, strict=True)
        if spacing
    )
    title += " (jittered)" * coarse + remark + f" (there is no {listed(unknown)})" * bool(unknown)
    if np.isnan(values).all():
        return Plot(title, message=NO_DRAWS)
    return (_pair if len(names) == 2 else _corner)(view, names, values, title)
