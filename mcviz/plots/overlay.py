"""Several runs on one plot. Colour then says which run, and the style of a line or a symbol says what it shows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from mcviz.plots.marks import DASHES, SHAPES, Axis, Bars, Curve, Image, Mark, Plot, Points, Span
from mcviz.plots.sharing import on_one_scale, with_common_answers
from mcviz.plots.theme import PINS, RUNS

_GIVING_WAY = ("c7", "c1", "c7", "c4")  # For what is not the run's own, if a pin has taken its colour.
_JAGGED = 100  # Points of a thin line, beyond which dashes are lost in it. It is made paler instead.


def _cover(axes: Sequence[Axis]) -> Axis:
    lows = [axis.low for axis in axes if axis.low is not None]
    highs = [axis.high for axis in axes if axis.high is not None]
    if lows and highs and lows[0] > highs[0]:
        return replace(axes[0], low=max(lows), high=min(highs))
    low, high = min(lows) if len(lows) == len(axes) else None, max(highs) if len(highs) == len(axes) else None
    return replace(axes[0], low=low, high=high)


def _own(plot: Plot) -> list[Mark]:
    """What shows the run. A dashed exact level stays dark, or it would be lost on the trace that it runs through."""
    drawn = (mark for mark in plot.marks if mark.compared and mark.alpha and mark.colour != "muted")
    return [mark for mark in drawn if mark.colour != "exact" or not getattr(mark, "dashed", False)]


def _crowded(plot: Plot) -> bool:
    """Whether it has series that only their colours tell apart."""
    colours: dict[object, str] = {}
    for mark in _own(plot):
        look = (
            (mark.dashed, mark.width > 1, mark.width > 2.5)
            if isinstance(mark, Curve)
            else getattr(mark, "symbol", None)
        )
        if look and colours.setdefault(look, mark.colour) != mark.colour:
            return True
    return False


def _series(plot: Plot) -> dict[str, str]:
    """A name for each colour of the run's own marks, by which it is matched in the other runs."""
    own = _own(plot)
    return {
        colour: min((mark.label for mark in own if mark.colour == colour and mark.label), key=len, default=colour)
        for colour in dict.fromkeys(mark.colour for mark in own)
    }


def _styled(mark: Mark, style: int) -> Mark:
    if isinstance(mark, Curve) and mark.width <= 1 and len(mark.x) > _JAGGED:
        return replace(mark, alpha=mark.alpha / (1 + style))
    if isinstance(mark, Curve):
        return replace(mark, dashed=style % len(DASHES))
    if isinstance(mark, Points) and mark.symbol in SHAPES:
        return replace(mark, symbol=SHAPES[style % len(SHAPES)])
    return mark


def _pinned(plot: Plot, run: int, styles: Mapping[str, int], known: Collection[str]) -> list[Mark]:
    """Only what the current run lacks keeps its entry in the legend."""
    names, marks = _series(plot), []
    for mark in (mark for mark in plot.marks if mark.compared):
        if (name := names.get(mark.colour, "")) in styles:
            mark = _styled(mark, styles[name])
        if isinstance(mark, Bars):  # Filled bars would hide each other.
            mark = replace(mark, outline=True, alpha=1.0)
        elif isinstance(mark, Curve) and mark.colour == "exact":
            mark = replace(mark, width=min(mark.width, 1.5))
        label = "" if mark.label in known or isinstance(mark, Bars) else mark.label
        marks.append(replace(mark, colour=RUNS[run], run=run, label=label, name=mark.name or mark.label))
    return marks


def overlay(plot: Plot, pinned: Sequence[Plot | None], labels: Sequence[str]) -> Plot:
    """`plot` with each pinned run's marks in that run's colour. `labels` name the runs, the current one first."""
    alike = {
        run: other
        for run, other in enumerate(pinned, 1)
        if other and (other.x.log, other.y.log) == (plot.x.log, plot.y.log) and any(m.compared for m in other.marks)
    }
    if alike:
        plot, *rest = with_common_answers(on_one_scale([plot, *alike.values()]))
        alike = dict(zip(alike, rest, strict=True))
    plots, names = [plot, *alike.values()], _series(plot) if alike else {}
    every = dict.fromkeys(name for each in plots for name in _series(each).values())
    styles = {name: i for i, name in enumerate(every)} if alike and any(map(_crowded, plots)) else {}
    taken, mine = dict(zip(PINS[: len(pinned)], _GIVING_WAY, strict=False)), _own(plot)
    ground, front = list[Mark](), list[Mark]()
    for mark in plot.marks:
        if mark.colour in names and (mark in mine or mark.colour != "exact"):
            mark = replace(_styled(mark, styles[names[mark.colour]]) if styles else mark, colour=RUNS[0])
        elif mark.colour in taken:
            mark = replace(mark, colour=taken[mark.colour])
        behind = isinstance(mark, Span | Bars) or ((isinstance(mark, Image) or mark.alpha < 1) and not mark.compared)
        (ground if behind and alike else front).append(mark)
    if not alike:
        return replace(plot, marks=front)
    # A later run may go on from an earlier one, and must not cover it.
    known = {mark.label for mark in plot.marks}
    others = [mark for run in reversed(alike) for mark in _pinned(alike[run], run, styles, known)]
    marks = sorted([*ground, *others, *front], key=lambda mark: not isinstance(mark, Image))
    runs = {run: labels[run] for run in (0, *alike)}
    x, y = _cover([each.x for each in plots]), _cover([each.y for each in plots])
    return replace(plot, marks=marks, x=x, y=y, message="", runs=runs)
