"""The matplotlib renderer, for figures that go into papers and slides."""

import io
import os
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from mcviz.core.errors import InputError
from mcviz.files.atomic import write_whole
from mcviz.plots import compose
from mcviz.plots.captions import unbroken
from mcviz.plots.compose import SUFFIXES, Sheet
from mcviz.plots.layout import GRID, limits, scaled
from mcviz.plots.legends import legends
from mcviz.plots.marks import DASHES, Band, Bars, Curve, Image, Label, Mark, Plot, Points, Rules, Shape, Span
from mcviz.plots.page import View
from mcviz.plots.pins import Pin
from mcviz.plots.theme import DARK, LIGHT, Theme
from mcviz.plots.ticks import ticks

_FONT = 10.0  # Points.
_CHARACTER = 0.6 * _FONT / 72  # Inches.
_POINT = 0.75  # Points to a pixel of the window.
_SYMBOLS = {
    "dot": "o",
    "ring": "o",
    "cross": "x",
    "diamond": "D",
    "square": "s",
    "triangle": "^",
    "wedge": "v",
    "star": "*",
}
SETTINGS = {"text.parse_math": False, "pdf.fonttype": 42, "font.size": _FONT, "svg.hashsalt": "mcviz"}


class _ScaledText(Text):
    """Its size is in the data's units, whose length is known only once the figure is laid out."""

    units: float

    def draw(self, renderer: RendererBase) -> None:
        (_, low), (_, high) = self.get_transform().transform([(0, 0), (0, self.units)])
        self.set_fontsize(abs(high - low) / renderer.points_to_pixels(1.0))
        super().draw(renderer)


def _style(mark: Mark, theme: Theme) -> dict[str, Any]:
    style: dict[str, Any] = {"color": to_rgba(theme[mark.colour], mark.alpha)}
    if isinstance(mark, Curve | Rules):
        style |= {"linewidth": mark.width * _POINT, "linestyle": (0, DASHES[mark.dashed]) if mark.dashed else "-"}
    return style


def _marker(mark: Points) -> dict[str, Any]:
    stroked = mark.symbol in ("ring", "cross")
    look = {"markerfacecolor": "none", "markeredgewidth": 1.2} if stroked else {"markeredgewidth": 0}
    size = mark.size * _POINT * {"diamond": 0.8, "triangle": 1.2, "wedge": 1.2, "star": 1.6}.get(mark.symbol, 1)
    return {"marker": _SYMBOLS[mark.symbol], "linestyle": "none", "markersize": size, **look}


def _swatch(mark: Mark, theme: Theme) -> Line2D | Patch:
    if isinstance(mark, Points):
        return Line2D([], [], **_marker(replace(mark, size=min(max(mark.size, 5), 9))), **_style(mark, theme))
    if isinstance(mark, Curve | Rules):
        return Line2D([], [], **_style(replace(mark, width=max(mark.width, 1.5)), theme))
    return Patch(linewidth=0, **_style(mark, theme))


def _draw_points(axes: Axes, mark: Points, plot: Plot, style: dict[str, Any]) -> Any:
    x, y = scaled(mark.x, plot.x), scaled(mark.y, plot.y)
    if mark.x_bars is not None:
        axes.hlines(y, scaled(mark.x_bars[0], plot.x), scaled(mark.x_bars[1], plot.x), linewidth=1.1, **style)
    if mark.y_bars is not None:
        axes.vlines(x, scaled(mark.y_bars[0], plot.y), scaled(mark.y_bars[1], plot.y), linewidth=1.1, **style)
    return axes.plot(x, y, **_marker(mark), **style)


def _draw_image(axes: Axes, mark: Image, plot: Plot, theme: Theme, zorder: float) -> Any:
    if mark.palette:
        table = to_rgba_array([theme[role] for role in mark.palette], mark.alpha)
    else:
        table = to_rgba_array([theme[mark.colour]] * 256, np.linspace(0, mark.alpha, 256))
    pixels = (255 * table).round().astype(np.uint8).take(mark.pixels, axis=0, mode="clip")
    # "none" embeds the very pixels in SVG and PDF.
    interpolation = "bilinear" if mark.smooth else "none"
    (left, right), (bottom, top) = scaled(mark.extent[:2], plot.x), scaled(mark.extent[2:], plot.y)
    axes.imshow(pixels, extent=(left, right, bottom, top), aspect="auto", interpolation=interpolation, zorder=zorder)


def _draw(axes: Axes, mark: Mark, plot: Plot, theme: Theme, zorder: float) -> Any:
    style: dict[str, Any] = _style(mark, theme) | {"zorder": zorder}
    match mark:
        case Curve():
            if spread := mark.shade():
                _draw(axes, spread, plot, theme, zorder)
            return axes.plot(scaled(mark.x, plot.x), scaled(mark.y, plot.y), **style)[0]
        case Band():
            edges = scaled(mark.low, plot.y), scaled(mark.high, plot.y)
            return axes.fill_between(scaled(mark.x, plot.x), *edges, linewidth=0, **style)
        case Shape():
            return axes.fill(scaled(mark.x, plot.x), scaled(mark.y, plot.y), linewidth=0, **style)[0]
        case Points():
            return _draw_points(axes, mark, plot, style)
        case Bars() if mark.outline:
            return _draw(axes, mark.tops(), plot, theme, zorder)
        case Bars():
            x = np.stack([scaled(mark.left, plot.x), scaled(mark.right, plot.x)], axis=1).repeat(2)
            y = scaled(np.outer(mark.height, [0, 1, 1, 0]).ravel(), plot.y)
            return axes.fill(x, y, linewidth=0, **style)[0]
        case Rules() if mark.axis == "x":
            return axes.vlines(scaled(mark.at, plot.x), 0, 1, transform=axes.get_xaxis_transform(), **style)
        case Rules():
            return axes.hlines(scaled(mark.at, plot.y), 0, 1, transform=axes.get_yaxis_transform(), **style)
        case Span():
            shade, axis = (axes.axvspan, plot.x) if mark.axis == "x" else (axes.axhspan, plot.y)
            return shade(*scaled([mark.low, mark.high], axis), linewidth=0, **style)
        case Image():
            return _draw_image(axes, mark, plot, theme, zorder)
        case Label():
            at = (mark.x, mark.y) if mark.fixed else (scaled([mark.x], plot.x)[0], scaled([mark.y], plot.y)[0])
            if mark.fixed:
                backing = {"facecolor": theme["paper"], "alpha": 0.85, "linewidth": 0}
                style |= {"transform": axes.transAxes, "bbox": backing}
            style["ha"] = ("left", "center", "right")[round(2 * mark.anchor[0])]
            style["va"] = ("bottom", "center", "top")[round(2 * mark.anchor[1])]
            if mark.scaled:
                text = _ScaledText(at[0], at[1], mark.text, in_layout=False, **style)
                text.units = mark.size
                return axes.add_artist(text)
            return axes.text(at[0], at[1], mark.text, size=_FONT * mark.size * 0.9, clip_on=True, ma="left", **style)


def _draw_axes(axes: Axes, plot: Plot, theme: Theme, inches: tuple[float, float]) -> None:
    for which, axis, drawn, set_ends, length in (
        ("x", plot.x, axes.xaxis, axes.set_xlim, inches[0]),
        ("y", plot.y, axes.yaxis, axes.set_ylim, inches[1]),
    ):
        ends = limits(plot, which)
        found = [] if plot.bare or not plot.marks else ticks(axis, ends, 0.8 * length / _CHARACTER, which == "x")
        drawn.set_ticks([at for at, _ in found], [text for _, text in found])
        set_ends(*ends)
        axes.set(**{f"{which}label": "" if plot.bare else axis.label})
        drawn.label.set_color(theme["ink"])
    axes.set(facecolor=theme["paper"], aspect="equal" if plot.equal else "auto", axisbelow=True)
    axes.tick_params(colors=theme["muted"], labelcolor=theme["ink"], labelsize=0.9 * _FONT, length=3)
    if plot.grid:
        axes.grid(color=theme["grid"], linewidth=0.6)
    pictured = plot.bare and any(isinstance(mark, Image) for mark in plot.marks)
    for side, spine in axes.spines.items():
        spine.set(color=theme["muted"], linewidth=0.7, zorder=9)
        spine.set_visible(pictured or (side in ("left", "bottom") and not plot.bare))


def _draw_legend(axes: Axes, entries: Sequence[Mark], theme: Theme, inches: float, **place: Any) -> int:
    """Returns how many rows it takes."""
    labels, rows = _legend(entries, inches)
    if entries:
        axes.legend(
            [_swatch(mark, theme) for mark in entries], labels, ncols=-(-len(entries) // rows), frameon=False,
            fontsize=0.85 * _FONT, labelcolor=theme["ink"], borderpad=0, borderaxespad=0.35,
            handlelength=1.8, handletextpad=0.45, columnspacing=0.9, labelspacing=0.25, **place,
        )  # fmt: skip
    return rows


def _draw_plot(axes: Axes, plot: Plot, entries: Sequence[Mark], theme: Theme, inches: tuple[float, float]) -> None:
    for i, mark in enumerate(plot.marks):
        _draw(axes, mark, plot, theme, 2 + i / len(plot.marks))
    width = min(inches) if plot.equal and not plot.bare else inches[0]
    _draw_axes(axes, plot, theme, (width, inches[1]))
    rows = _draw_legend(axes, entries, theme, inches[0], loc="lower left", bbox_to_anchor=(0, 1))
    title = textwrap.fill(plot.title, max(12, int(inches[0] / (1.15 * _CHARACTER))))
    axes.set_title(title, loc="left", color=theme["ink"], size=1.05 * _FONT, weight="bold", pad=6 + 11.5 * rows)
    if plot.note:
        lines = (textwrap.fill(line, int(inches[0] / (0.85 * _CHARACTER))) for line in plot.note.splitlines())
        axes.set_xlabel("\n".join(lines), loc="left", ma="left", size=0.85 * _FONT, color=theme["ink"])
        # A narrow diagram must keep the width of its cell, or the note and the legend would start in mid-air.
        (left, right), tall = axes.get_xlim(), abs(np.diff(axes.get_ylim())[0])
        spare = max(0.0, tall * inches[0] / (0.85 * inches[1]) - (right - left)) / 2
        axes.set_xlim(left - spare, right + spare)
    if plot.message:
        message = textwrap.fill(plot.message, max(12, int(0.75 * inches[0] / _CHARACTER)))
        axes.text(0.5, 0.5, message, transform=axes.transAxes, ha="center", va="center", color=theme["muted"])


def _legend(entries: Sequence[Mark], inches: float) -> tuple[list[str], int]:
    """The labels, cut to a plot's width, and how many rows they need."""
    room = int((inches - 0.6) / (0.8 * _CHARACTER))
    most = max(8, room - 5)
    labels = [mark.label if len(mark.label) <= most else f"{mark.label[: most - 1]}…" for mark in entries]
    lengths = [len(label) + 4.5 for label in labels]
    return labels, next((r for r in range(1, len(labels)) if _legend_width(lengths, r) <= room), len(labels))


def _legend_width(lengths: Sequence[float], rows: int) -> float:
    return sum(max(column) for column in np.array_split(lengths, -(-len(lengths) // rows)))


def _size(sheet: Sheet) -> tuple[float, float]:
    """Inches for the plots."""
    if len(sheet.plots) == 1 and not sheet.plots[0].grid:  # It is made of many small plots.
        return 7.6, 6.8
    if len(sheet.plots) == 1:
        return (5.8, 5.4) if sheet.plots[0].equal else (6.6, 4.0)
    if all(plot.equal for plot in sheet.plots) and not any(row for row, *_ in sheet.cells):
        return (10.0, 4.8) if len(sheet.plots) == 2 else (11.0, 11.0 / len(sheet.plots) + 0.3)
    return 11.0, 6.0


def draw(sheet: Sheet) -> Figure:
    theme = DARK if sheet.dark else LIGHT
    width, height = _size(sheet)

    def wrap(text: str, scale: float) -> str:
        room = int((width - 0.3) / (0.9 * scale * _CHARACTER))
        lines = unbroken(text).splitlines()
        return "\n".join(textwrap.fill(line, room) for line in lines).replace("\N{NO-BREAK SPACE}", " ")

    caption = wrap(sheet.caption, 0.85)
    heading = wrap("\n".join(filter(None, (sheet.title, sheet.warning))), 1.35)
    extra = 0.15 * len(caption.splitlines()) + 0.22 * len(heading.splitlines())
    shared, own = legends(sheet.plots)
    extra += (top := 0.17 * _legend(shared, width)[1])
    for edge in sorted({row for row, *_ in sheet.cells}):  # Long legends make the figure taller, not the plots shorter.
        beside = [(entries, cell) for entries, cell in zip(own, sheet.cells, strict=True) if cell[0] == edge]
        extra += 0.16 * max([0, *(_legend(entries, width * cell[3] / GRID)[1] - 2 for entries, cell in beside)])
    figure = Figure((width, height + extra), facecolor=theme["paper"], layout="constrained")
    # Constrained layout slows with the number of grid lines, so keep only those that cells use.
    rows = sorted({edge for r, _, n, _ in sheet.cells for edge in (r, r + n)})
    columns = sorted({edge for _, c, _, n in sheet.cells for edge in (c, c + n)})
    rows[:0] = [-top / height * GRID / 2] * bool(shared)  # The sheet's legend has a row above the plots.
    grid = figure.add_gridspec(
        len(rows) - 1, len(columns) - 1, height_ratios=np.diff(rows), width_ratios=np.diff(columns),
        hspace=0.05, wspace=0.04,
    )  # fmt: skip
    for plot, entries, (r, c, high, wide) in zip(sheet.plots, own, sheet.cells, strict=True):
        place = grid[rows.index(r) : rows.index(r + high), columns.index(c) : columns.index(c + wide)]
        _draw_plot(figure.add_subplot(place), plot, entries, theme, (width * wide / GRID, height * high / GRID))
    if shared:
        (strip := figure.add_subplot(grid[0, :])).set_axis_off()
        _draw_legend(strip, shared, theme, width, loc="center left")
    if heading:
        colour = theme["bad" if sheet.warning else "ink"]
        figure.suptitle(heading, x=0.01, ha="left", color=colour, size=1.2 * _FONT, weight="bold")
    figure.supxlabel(caption, x=0.01, ha="left", color=theme["ink"], size=0.85 * _FONT)
    return figure


def render(sheet: Sheet, suffix: str = ".png", dpi: float = 200) -> bytes:
    """The figure as the contents of a file."""
    if suffix.lower() not in SUFFIXES:
        raise InputError(f"a figure's name must end in {', '.join(SUFFIXES)}")
    contents = io.BytesIO()
    with matplotlib.rc_context(SETTINGS):  # type: ignore[arg-type]
        draw(sheet).savefig(contents, format=suffix.lower()[1:], dpi=dpi)
    return contents.getvalue()


def save_figure(
    path: str | os.PathLike[str], view: View, which: str | None = None, pins: Sequence[Pin] = (), dark: bool = False
) -> None:
    """Write the whole tab, or the sheet or panel named by `which`."""
    write_whole(path, render(compose.sheet(view, which, pins, dark, findings=True), Path(path).suffix))
