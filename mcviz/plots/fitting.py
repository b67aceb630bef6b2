"""Fitting a sheet to the size that was asked for: how its plots are arranged, and how large its type can be.

Lengths are inches in a drawing whose type has the size TYPE. The file is that drawing, times `Fit.scale`.
"""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcviz.plots.accounts import accounts_of
from mcviz.plots.captions import unbroken
from mcviz.plots.compose import Sheet
from mcviz.plots.figure_options import PIXELS_AN_INCH, TYPE, Size
from mcviz.plots.layout import GRID, Cell, limits
from mcviz.plots.legends import legends
from mcviz.plots.marks import Mark, Plot

CHARACTER = 0.6 * TYPE / 72
CAPTION, HEADING = 0.85, 1.2  # Their type, as multiples of TYPE.
CAPTION_LINE, HEADING_LINE, MARGIN = 0.145, 0.21, 0.06
_LEGEND_LINE = 0.16
_PAGE = 10.5  # The height to which a stack of plots is squeezed, if it can be: about 21 cm in print.
_NARROW = 7.0  # A figure that has only a width, and less than this, has its plots one under another.


class Fit(NamedTuple):
    width: float
    height: float
    scale: float
    cells: Sequence[Cell]
    top: float  # The room for the heading and the sheet's legend, and below the plots for the strip and the caption.
    strip: float
    bottom: float

    @property
    def plots_height(self) -> float:
        return self.height - self.top - self.strip - self.bottom


def _room(width: float, size: float) -> int:
    return max(8, int((width - 2 * MARGIN) / (0.92 * size * CHARACTER)))


def _wrapped(text: str, width: float, size: float) -> list[str]:
    lines = (line for each in unbroken(text).splitlines() for line in textwrap.wrap(each, _room(width, size)))
    return [line.replace("\N{NO-BREAK SPACE}", " ") for line in lines]


def heading(sheet: Sheet, width: float) -> list[str]:
    """A warning stands whatever the caption."""
    return _wrapped(f"{sheet.title * (sheet.options.caption == 'full')}\n{sheet.warning}", width, 1.15 * HEADING)


def caption(sheet: Sheet, width: float) -> list[str]:
    if sheet.options.caption == "short" and sheet.brief:
        return sheet.brief.within(_room(width, CAPTION))
    return _wrapped(sheet.caption, width, CAPTION) if sheet.options.caption != "none" else []


def _natural(sheet: Sheet) -> tuple[float, float]:
    """For the plots, where no size is asked for."""
    if len(sheet.plots) == 1 and not sheet.plots[0].grid:  # It is made of many small plots.
        return 7.6, 6.8
    if len(sheet.plots) == 1:
        return (5.8, 5.4) if sheet.plots[0].equal else (6.6, 4.0)
    if all(plot.equal for plot in sheet.plots) and not any(row for row, *_ in sheet.cells):
        return (10.0, 4.8) if len(sheet.plots) == 2 else (11.0, 11.0 / len(sheet.plots) + 0.3)
    return 11.0, max(6.0, 2.0 * len({row for row, *_ in sheet.cells}))


def _least(plot: Plot) -> tuple[float, float]:
    """The room in which it can still be read."""
    if plot.bare:
        return (3.2, 2.8) if plot.note else (1.7, 1.5)
    return (2.7, 1.55) if plot.grid else (3.6, 3.2)


def _tiled(count: int, columns: int) -> list[Cell]:
    high, wide = GRID // math.ceil(count / columns), GRID // columns
    return [(i // columns * high, i % columns * wide, high, wide) for i in range(count)]


def legend_rows(entries: Sequence[Mark], inches: float) -> tuple[list[str], int]:
    """The labels, cut to a plot's width, and how many rows they need."""
    room = int((inches - 0.6) / (0.8 * CHARACTER))
    most = max(8, room - 5)
    labels = [mark.label if len(mark.label) <= most else f"{mark.label[: most - 1]}…" for mark in entries]
    lengths = [len(label) + 4.5 for label in labels]
    return labels, next((r for r in range(1, len(labels)) if _legend_width(lengths, r) <= room), len(labels))


def _legend_width(lengths: Sequence[float], rows: int) -> float:
    return sum(max(column) for column in np.array_split(lengths, -(-len(lengths) // rows)))


def _legends(sheet: Sheet, cells: Sequence[Cell], width: float) -> float:
    """The height that the plots' own take."""
    rows: dict[float, int] = {}
    for entries, (row, _, _, wide) in zip(legends(sheet.plots).own, cells, strict=True):
        rows[row] = max(rows.get(row, 0), legend_rows(entries, width * wide / GRID)[1])
    return _LEGEND_LINE * sum(rows.values())


def _around(sheet: Sheet, width: float) -> tuple[float, float, float]:
    top, bottom = HEADING_LINE * len(heading(sheet, width)), CAPTION_LINE * len(caption(sheet, width))
    top += _LEGEND_LINE * legend_rows(legends(sheet.plots).shared, width + 0.4)[1]
    strip = max(0.6, width / 8) if accounts_of(sheet.plots) else 0.0
    return top + 1.5 * MARGIN * bool(top), strip, bottom + MARGIN * bool(bottom)


def _largest_scale(sheet: Sheet, cells: Sequence[Cell], width: float, height: float, scale: float) -> float:
    """Up to `scale`, at which every plot has the room that it needs in a file of this size."""
    needs = np.array([_least(plot) for plot in sheet.plots]) * GRID / np.array(cells)[:, [3, 2]]
    across, down = needs.max(axis=0).tolist()
    scale = min(scale, width / across)
    while down + _legends(sheet, cells, width / scale) + sum(_around(sheet, width / scale)) > height / scale:
        scale *= 0.97
    return scale


def _shape(plot: Plot) -> float:
    """Its height for a width of 1."""
    if not plot.equal:
        return 0.55 if plot.grid else 0.95
    across, down = (abs(high - low) for low, high in (limits(plot, which) for which in "xy"))
    return min(0.1 + 0.85 * down / across, 1.2) + 0.1 * bool(plot.note)


def _stacked(sheet: Sheet, width: float) -> tuple[Sequence[Cell], float]:
    """Cells one under another, or two abreast if they fit, and the height that they need."""
    count = len(sheet.plots)
    columns = 2 if count > 1 and all(2 * _least(plot)[0] <= width for plot in sheet.plots) else 1
    each = width / columns
    tall = [max(_shape(plot) * each, _least(plot)[1]) for plot in sheet.plots]
    rows = [max(tall[i : i + columns]) for i in range(0, count, columns)]
    rows = [max(row * min(1, _PAGE / sum(rows)), min(row, 1.7)) for row in rows]
    edges = np.round(np.cumsum([0, *rows]) / sum(rows) * GRID).astype(int).tolist()
    wide = GRID // columns
    cells = [(edges[r], c * wide, edges[r + 1] - edges[r], wide) for r, c in (divmod(i, columns) for i in range(count))]
    return cells, sum(rows) + 0.35 * (count == 1)


def _usual_type(size: Size) -> float:
    """Points: 8 for what fits a printed page, and 18 on a slide. Pixels are for a screen, however few they are."""
    if not size.width:
        return TYPE
    printed = size.width < 7.5 and size.dpi != PIXELS_AN_INCH
    return 8.0 if printed else max(6.0, min(1.35 * size.width, 3 * (size.height or math.inf)))


def fit(sheet: Sheet) -> Fit:
    size, points, cells = sheet.options.figure_size, sheet.options.type_size, sheet.cells
    width, height = _natural(sheet)
    scale = (points or _usual_type(size)) / TYPE
    if size.width and size.height:
        options = [cells, *(_tiled(len(cells), n) for n in (1, 2, 3, 4) if n <= len(cells))]
        scales = [_largest_scale(sheet, each, size.width, size.height, scale) for each in options]
        best = int(np.argmax([1.3 * scales[0], *scales[1:]]))  # The window's arrangement, unless another is far better.
        scale = scale if points else scales[best]
        return Fit(size.width / scale, size.height / scale, scale, options[best], *_around(sheet, size.width / scale))
    if size.width:
        scale = scale if points else _largest_scale(sheet, _tiled(len(cells), 1), size.width, math.inf, scale)
        width, height = size.width / scale, height / width * size.width / scale
        if width < _NARROW or _largest_scale(sheet, cells, size.width, math.inf, scale) < scale:
            cells, height = _stacked(sheet, width)
    else:
        width, height = max(width / scale, 3.0), max(height / scale, 2.0)
    height = max(height, *(_least(plot)[1] * GRID / cell[2] for plot, cell in zip(sheet.plots, cells, strict=True)))
    around = _around(sheet, width)
    return Fit(width, height + _legends(sheet, cells, width) + sum(around), scale, cells, *around)
