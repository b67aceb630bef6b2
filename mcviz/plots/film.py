"""The frames of an animation, as the window and the command line both collect them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mcviz.core.errors import InputError
from mcviz.plots import compose
from mcviz.plots.figure_options import PIXELS_AN_INCH, FigureOptions
from mcviz.plots.marks import Plot, Zoom
from mcviz.plots.page import Panel, View
from mcviz.plots.pins import Pin

MOST_RECORDED = 150  # Frames, after which the window stops by itself.
_MOST_PIXELS = 2.1e9  # Of all frames together, which are held at a byte each. A thousand slides just fit.


def check_length(options: FigureOptions, frames: int) -> None:
    width, height, dpi, text = options.figure_size
    if width and dpi == PIXELS_AN_INCH and frames * width * (height or width) * dpi**2 > _MOST_PIXELS:
        raise InputError(f"{frames:,} frames of {text} pixels would not fit in memory: choose a smaller size")


class Film:
    def __init__(self, options: FigureOptions, most: int) -> None:
        check_length(options, most)
        self._options = options
        self._sheets: list[compose.Sheet] = []
        self._last: tuple[View, Sequence[Panel], Sequence[Pin], FigureOptions, Mapping[str, Zoom]] | None = None

    def __len__(self) -> int:
        return len(self._sheets)

    def add(
        self, view: View, panels: Sequence[Panel], pins: Sequence[Pin], plots: Sequence[Plot] | None = None,
        zooms: Mapping[str, Zoom] | None = None,
    ) -> None:  # fmt: skip
        """One more frame. It is quick if the `plots` are built already."""
        plots = compose.built(view, panels, pins, zooms) if plots is None else plots
        self._sheets.append(compose.captioned(view, panels, plots, pins, self._options).lightened())
        self._last = view, panels, pins, self._options, zooms or {}

    def sheets(self) -> list[compose.Sheet]:
        """For `animation.gif`. The last has the metadata, whose events cover all the others."""
        return [*self._sheets[:-1], replace(self._sheets[-1], source=compose.source(*self._last))] if self._last else []
