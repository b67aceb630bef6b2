"""Pinned runs: laid over the current run's plots and table, and named by what differs."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten

from mcviz.core.spec import Snapshot
from mcviz.files.saved import Contents
from mcviz.plots.captions import differences
from mcviz.plots.marks import Axis, Bars, Curve, Image, Mark, Plot, Rules, Span
from mcviz.plots.page import Panel, View
from mcviz.stats.report import Column, Table

COLOURS = ("c3", "c2", "c5", "c6")  # Those least like the blue and orange of the current run come first.
_GIVING_WAY = ("c4", "c7", "c0", "c0")  # For a chain of the current run whose colour a pin has taken.
MOST_PINS = len(COLOURS)
_LONGEST_NAME = 48  # Characters. A caption has the settings in full.


class Pin:
    """A view that no longer changes, so each of its plots is built once."""

    def __init__(self, view: View, panels: Sequence[Panel]) -> None:
        self.view = view
        self.conclusions = view.snapshot.conclusions(view.burn_in)
        self.contents: Contents | None = None  # Its experiment, for a page that may be saved.
        self.nbytes = 0  # The memory that it holds.
        self.saved = False
        self._panels = {panel.key: panel for panel in panels}
        self._plots: dict[str, tuple[object, Plot]] = {}

    def plot(self, key: str, like: View) -> Plot | None:
        """Its own version of a panel, looked at in the same way as `like`."""
        draws, live = self.view.snapshot.draws, like.snapshot
        # Another model may list its quantities in another order, so even the first is asked for by name.
        quantity = like.quantity or next(iter(live.draws.trace if live.draws else ()), None)
        if not (panel := self._panels.get(key)):
            return None
        if draws and quantity and not (panel.by_name or quantity in self.view.summary or quantity in draws.trace):
            return None
        fixed = [live.params[d.name] for d in live.spec.declared(live.params) if panel.by_name and d.effect != "live"]
        setting = (quantity, like.log_steps, like.zoom, fixed)
        cached = self._plots.get(key)
        if cached is None or cached[0] != setting:
            view = replace(self.view, quantity=quantity, log_steps=like.log_steps, zoom=like.zoom, beside=like)
            cached = self._plots[key] = (setting, panel.build(view))
        return cached[1]


def names(current: Snapshot, pins: Sequence[Pin]) -> list[str]:
    """A name for the current run and for each pinned one."""
    differing = differences([current, *(pin.view.snapshot for pin in pins)])
    told = [shorten(name, _LONGEST_NAME, placeholder=" …") for name in differing]
    fallback = ["now", *(f"pin {i + 1}" for i in range(len(pins)))]
    return [
        name
        if name and told.count(name) == 1 and not name.startswith("thin =")
        else ": ".join(filter(None, (other, name)))
        for name, other in zip(told, fallback, strict=True)
    ]


def _cover(axes: Sequence[Axis]) -> Axis:
    lows = [axis.low for axis in axes if axis.low is not None]
    highs = [axis.high for axis in axes if axis.high is not None]
    if lows and highs and lows[0] > highs[0]:
        return replace(axes[0], low=max(lows), high=min(highs))
    low, high = min(lows) if len(lows) == len(axes) else None, max(highs) if len(highs) == len(axes) else None
    return replace(axes[0], low=low, high=high)


def _is_data(mark: Mark) -> bool:
    return mark.compared and mark.colour not in ("exact", "muted") and not isinstance(mark, Rules | Span)


def _named(marks: Sequence[Mark], name: str) -> list[Mark]:
    """Put the run's name on the mark that stands for it: its first in the leading colour."""
    data = [mark for mark in marks if _is_data(mark)]
    chosen = min(data, key=lambda mark: (mark.colour != "c0", not mark.label), default=None)
    return [replace(m, label=f"{m.label}: {name}" if m.label else name) if m is chosen else m for m in marks]


def _recoloured(mark: Mark, colour: str) -> Mark:
    if isinstance(mark, Curve) and mark.colour == "exact":
        mark = replace(mark, dashed=True, width=1.5)
    return replace(mark, colour=colour, alpha=mark.alpha * (0.6 if isinstance(mark, Bars) else 0.9))


def overlay(plot: Plot, pinned: Sequence[Plot | None], labels: Sequence[str]) -> Plot:
    """`plot` with each pinned run's marks in that run's colour."""
    behind: list[Mark] = []
    plots = [plot]
    for other, colour, name in zip(pinned, COLOURS, labels[1:], strict=False):
        if other and (other.x.log, other.y.log) == (plot.x.log, plot.y.log):
            marks = _named([replace(mark, label="") for mark in other.marks if mark.compared], name)
            behind += [_recoloured(mark, colour) for mark in marks]
            plots.append(other)
    if not behind:
        return plot
    taken = dict(zip(COLOURS[: len(pinned)], _GIVING_WAY, strict=False))
    own = [replace(m, colour=taken[m.colour]) if m.colour in taken else m for m in _named(plot.marks, labels[0])]
    ground = [mark for mark in own if isinstance(mark, Image | Span) or (mark.alpha < 1 and not mark.compared)]
    marks = [*ground, *behind, *(mark for mark in own if mark not in ground)]
    return replace(plot, marks=marks, x=_cover([p.x for p in plots]), y=_cover([p.y for p in plots]), message="")


def stack(tables: Sequence[Table], labels: Sequence[str]) -> Table:
    """One table, in which each quantity's rows from all the runs stand together."""
    if len(tables) == 1:
        return tables[0]
    rows = [
        replace(row, cells=(row.cells[0], name, *row.cells[1:]))
        for table, name in zip(tables, labels, strict=True)
        if table.columns == tables[0].columns
        for row in table.rows
    ]
    order = {key: i for i, key in enumerate(dict.fromkeys(row.key for row in rows))}
    first, *rest = tables[0].columns
    run = Column("run", "What sets this run apart from the others.", False, max(map(len, labels)))
    return Table((first, run, *rest), sorted(rows, key=lambda row: order[row.key]))
