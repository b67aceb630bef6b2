"""Drawing marks with matplotlib."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from mcviz.plots.figure_options import TYPE
from mcviz.plots.layout import scaled
from mcviz.plots.marks import DASHES, Band, Bars, Curve, Image, Label, Mark, Plot, Points, Rules, Shape, Span
from mcviz.plots.theme import Theme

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


class _ScaledText(Text):
    """Its size is in the data's units, whose length is known only once the figure is laid out."""

    units: float

    def draw(self, renderer: RendererBase) -> None:
        (_, low), (_, high) = self.get_transform().transform([(0, 0), (0, self.units)])
        self.set_fontsize(abs(high - low) / renderer.points_to_pixels(1.0))
        super().draw(renderer)


class _SlidingText(Text):
    """As on screen, it slides into its plot sooner than be cut off. If it is wider than that, it shrinks."""

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes
        place, room = self.get_transform(), self.axes.bbox
        if room.contains(*place.transform(self.get_position())):
            self.set_fontsize(float(self.get_fontsize()) * min(1, room.width / (self.get_window_extent().width + 1)))
            own = self.get_window_extent(renderer)
            self.set_transform(place + Affine2D().translate(max(room.x0 - own.x0, min(room.x1 - own.x1, 0)), 0))
        super().draw(renderer)
        self.set_transform(place)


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


def swatch(mark: Mark, theme: Theme) -> Line2D | Patch:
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


def draw_mark(axes: Axes, mark: Mark, plot: Plot, theme: Theme, zorder: float) -> Any:
    style: dict[str, Any] = _style(mark, theme) | {"zorder": zorder}
    match mark:
        case Curve():
            if spread := mark.shade():
                draw_mark(axes, spread, plot, theme, zorder)
            return axes.plot(scaled(mark.x, plot.x), scaled(mark.y, plot.y), **style)[0]
        case Band():
            edges = scaled(mark.low, plot.y), scaled(mark.high, plot.y)
            return axes.fill_between(scaled(mark.x, plot.x), *edges, linewidth=0, **style)
        case Shape():
            return axes.fill(scaled(mark.x, plot.x), scaled(mark.y, plot.y), linewidth=0, **style)[0]
        case Points():
            return _draw_points(axes, mark, plot, style)
        case Bars() if mark.outline:
            return draw_mark(axes, mark.tops(), plot, theme, zorder)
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
            style |= {"size": TYPE * mark.size * 0.9, "clip_on": True, "ma": "left", "in_layout": False}
            return axes.add_artist(_SlidingText(at[0], at[1], mark.text, **style))
