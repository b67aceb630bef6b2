"""A plot as plain data. pyqtgraph draws it live and matplotlib draws it for export.

Coordinates are the data's own, also on logarithmic axes. Colours are roles from `theme`. Text is plain
Unicode and is never read as markup. A mark with a label has an entry in the legend.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

import numpy as np

Numbers = np.ndarray | Sequence[float]
Zoom = tuple[tuple[float, float] | None, tuple[float, float] | None]  # The ends of x and y, where the user set them.
Logs = tuple[bool | None, bool | None]  # Whether x and y are logarithmic, where the user has chosen.
Symbol = Literal["dot", "diamond", "square", "triangle", "wedge", "star", "ring", "cross"]
SHAPES: Sequence[Symbol] = ("dot", "diamond", "square", "triangle", "wedge", "star")  # To tell series apart.
# The same for lines: the lengths of dashes and gaps, in line widths. A line's `dashed` is an index, so True is plain.
DASHES: Sequence[Sequence[float]] = ((), (4, 2.5), (1, 1.5), (5, 1.5, 1, 1.5), (9, 2.5), (5, 1.5, 1, 1.5, 1, 1.5))


@dataclass(frozen=True, eq=False)
class Mark:
    _: KW_ONLY
    colour: str = "c0"
    label: str = ""
    alpha: float = 1.0
    scales: bool = True  # Whether automatic axis ranges make room for it.
    compared: bool = True  # Whether a pinned run shows its own copy of it.
    name: str = ""  # What it is called under the mouse and in a CSV, if not by its label.
    run: int = 0  # Whose it is: the current run's, or a pin's, from 1.
    real: tuple[Numbers, Numbers] | None = None  # Its true x and y, if it is jittered, fitted to a lane or a picture.


@dataclass(frozen=True, eq=False)
class Curve(Mark):
    """A line, broken at NaN. Lines wider than 1 are slow to draw: keep them under about 500 points."""

    x: Numbers
    y: Numbers
    width: float = 2.0
    dashed: int = False
    _: KW_ONLY
    spread: tuple[Numbers, Numbers] | None = None  # The lows and highs of what it skips, shaded behind it.

    def mapped(self, change: Callable[[np.ndarray], np.ndarray]) -> "Curve":
        """With `change` made to all its heights."""
        y, *spread = (change(np.asarray(each)) for each in (self.y, *(self.spread or ())))
        return replace(self, y=y, spread=(spread[0], spread[1]) if spread else None)

    def shade(self) -> "Band | None":
        alpha = (0.12 if self.run else 0.27) * self.alpha**2  # Several lie one over another.
        return self.spread and Band(self.x, *self.spread, colour=self.colour, alpha=alpha)


@dataclass(frozen=True, eq=False)
class Band(Mark):
    x: Numbers
    low: Numbers
    high: Numbers
    _: KW_ONLY
    alpha: float = 0.25


@dataclass(frozen=True, eq=False)
class Shape(Mark):
    """A filled polygon."""

    x: Numbers
    y: Numbers


@dataclass(frozen=True, eq=False)
class Points(Mark):
    """Symbols `size` pixels across, with optional error bars given as (low ends, high ends)."""

    x: Numbers
    y: Numbers
    size: float = 6.0
    symbol: Symbol = "dot"
    x_bars: tuple[Numbers, Numbers] | None = None
    y_bars: tuple[Numbers, Numbers] | None = None


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    """Bars from `left` to `right`, rising from zero."""

    left: Numbers
    right: Numbers
    height: Numbers
    _: KW_ONLY
    alpha: float = 0.55
    outline: bool = False  # Only their tops are drawn.

    def tops(self) -> Curve:
        x, y = np.stack([self.left, self.right], axis=1).ravel(), np.repeat(self.height, 2)
        if len(self.height) <= 10 and (x[2::2] > x[1:-1:2]).all():  # A few levels, with nothing between them.
            x, y = (np.insert(each.astype(float), slice(2, None, 2), np.nan) for each in (x, y))
        return Curve(x, y, 1.0, colour=self.colour, alpha=self.alpha)


@dataclass(frozen=True, eq=False)
class Rules(Mark):
    """Lines right across the plot, where `axis` has the values `at`. `drag` names the panel's handler."""

    axis: Literal["x", "y"]
    at: Numbers
    width: float = 1.5
    dashed: int = True
    drag: str = ""
    _: KW_ONLY
    colour: str = "exact"


@dataclass(frozen=True, eq=False)
class Span(Mark):
    """Shading right across the plot, where `axis` is between `low` and `high`."""

    axis: Literal["x", "y"]
    low: float
    high: float
    _: KW_ONLY
    colour: str = "muted"
    alpha: float = 0.18
    scales: bool = False
    compared: bool = False


@dataclass(frozen=True, eq=False)
class Image(Mark):
    """uint8 pixels, row 0 at the top, filling `extent` (left, right, bottom, top).

    With `palette`, pixel value i has the i-th colour. Without, the value is the opacity of `colour`.
    """

    pixels: np.ndarray
    extent: tuple[float, float, float, float]
    palette: Sequence[str] = ()
    smooth: bool = False
    _: KW_ONLY
    levels: Numbers = ()  # What each pixel value of a palette stands for, if not for itself.
    compared: bool = False


@dataclass(frozen=True, eq=False)
class Label(Mark):
    """Text, which may have several lines. `anchor` is the point of the text, from (0, 0) at its bottom left
    to (1, 1), that lies at (x, y). A `fixed` label is placed in those units of the plot, on a plain backing.
    The `size` of a `scaled` one is in the units of the y axis, so that it grows with the diagram that it is part of.
    """

    x: float
    y: float
    text: str
    size: float = 1.0
    anchor: tuple[float, float] = (0.5, 0.5)
    fixed: bool = False
    _: KW_ONLY
    scaled: bool = False
    colour: str = "ink"
    compared: bool = False


@dataclass(frozen=True)
class Axis:
    """An end that is None is found from the marks. With low above high the axis runs backwards."""

    label: str = ""
    low: float | None = None
    high: float | None = None
    log: bool = False
    ticks: Mapping[float, str] | None = None
    lanes: Mapping[float, str] | None = None  # Names among the `ticks`, which alone are kept where room is short.
    steps: bool = False  # It counts steps, and its plot is built anew to suit a logarithmic scale.
    spacing: float = 0.0  # If its heights are the probabilities of levels, how far apart those are.


@dataclass(frozen=True, eq=False)
class Account:
    """One move in words, for the strip that `accounts.py` draws under the plots."""

    heading: str
    lines: Sequence[str]  # Up to three, of about 56 characters: the proposal, its chance and the verdict.
    colour: str = "ink"  # Of the verdict.
    draw: tuple[float, float] | None = None  # The uniform number, and the chance that it was compared with.
    inset: Sequence[Mark] = ()  # A diagram, with y from 0 to 1 and x from 0 to `inset_width`.
    inset_width: float = 0.0
    shown: int = 3  # How many of the lines have appeared so far.


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    marks: Sequence[Mark] = ()
    x: Axis = Axis()
    y: Axis = Axis()
    equal: bool = False  # One unit is as long on both axes.
    bare: bool = False  # No axes: a diagram or a picture.
    message: str = ""  # Shown in the middle, to say why there is nothing to see.
    note: str = ""  # A few lines under a bare plot, wrapped to its width.
    grid: bool = True
    layout: object = None  # What a pinned run's copy must share with it, such as its rows or the scales of its parts.
    account: Account | None = None  # Of the move that it shows.
    runs: Mapping[int, str] = field(default_factory=dict)  # If it has pinned runs, the name of each `Mark.run`.

    def axis(self, which: str) -> Axis:
        return self.x if which == "x" else self.y

    def zoomed(self, zoom: Zoom) -> "Plot":
        x, y = (replace(a, low=at[0], high=at[1]) if at else a for a, at in zip((self.x, self.y), zoom, strict=True))
        return replace(self, x=x, y=y) if any(zoom) else self
