"""A run's picture as a looping GIF for slides."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import matplotlib
import numpy as np
import PIL.Image

from mcviz.core.errors import InputError
from mcviz.plots.accounts import accounts_of
from mcviz.plots.compose import Sheet
from mcviz.plots.figure import SETTINGS, draw, laid_out
from mcviz.plots.figure_files import pixels
from mcviz.plots.figure_options import PIXELS_AN_INCH, FigureOptions
from mcviz.plots.fitting import Fit, fit
from mcviz.plots.theme import DARK, LIGHT

_DPI = 110  # Where no size is asked for. A whole sheet is then 1,210 pixels wide.
_WIDEST = 1920  # Pixels, for a size that is given in centimetres.
_HOLD = 1.5  # Seconds for which the last frame stays before the loop starts again.
_CLEAR = 255  # The palette's entry for a transparent background.


def _dpi(options: FigureOptions) -> float:
    size = options.figure_size
    return (
        _DPI if not size.width else size.dpi if size.dpi == PIXELS_AN_INCH else min(size.dpi, 300, _WIDEST / size.width)
    )


def _frames(sheets: Sequence[Sheet], fitted: Fit) -> Iterator[PIL.Image.Image]:
    """Sheets with the same panels, laid out once: that is most of the cost, and the axes then hold still."""
    # Tick labels change most at the start.
    samples = {id(sheet): sheet for sheet in (*sheets[:2], sheets[len(sheets) // 3], sheets[-1])}.values()
    corners = np.array([[axes.get_position(True).extents for axes in laid_out(each, fitted).axes] for each in samples])
    lows, highs = corners[..., :2].max(axis=0), corners[..., 2:].min(axis=0)
    for sheet in sheets:
        figure = draw(sheet, fitted)
        figure.set_layout_engine("none")
        for axes, low, high in zip(figure.axes, lows, highs, strict=True):
            axes.set_position((*low, *(high - low)))
        yield pixels(figure, fitted.scale * _dpi(sheet.options))


def _flat(frame: PIL.Image.Image, paper: str) -> PIL.Image.Image:
    """A GIF's pixel is clear or solid, so soft edges are blended with the theme's paper."""
    return PIL.Image.alpha_composite(PIL.Image.new("RGBA", frame.size, paper), frame).convert("RGB")


def _palette(samples: Sequence[PIL.Image.Image]) -> tuple[PIL.Image.Image, bytes]:
    """An image to match colours with, and the palette that its entries then get."""
    sample = PIL.Image.fromarray(np.vstack([np.asarray(each) for each in samples]))
    rarest_first = sorted(sample.getcolors(sample.width * sample.height) or [])
    colours = np.array([colour for _, colour in rarest_first], np.uint8)
    swatch = PIL.Image.fromarray(colours[None])
    rough = swatch.quantize(_CLEAR, PIL.Image.Quantize.MAXCOVERAGE)
    # Pillow matches colours only roughly, so each entry becomes the commonest that maps to it: white stays white.
    palette = np.array(rough.getpalette(), np.uint8).reshape(-1, 3)
    palette[np.asarray(swatch.quantize(palette=rough, dither=PIL.Image.Dither.NONE))[0]] = colours
    return rough, palette.tobytes().ljust(3 * 256, b"\1")


def _fits(sheets: Sequence[Sheet]) -> list[tuple[list[Sheet], Fit]]:
    """Each stretch of frames that have the same panels, with a layout that has room for its longest words."""
    found = []
    for _, group in groupby(sheets, lambda sheet: sheet.cells):
        alike = list(group)
        wordiest = max(alike, key=lambda sheet: len(sheet.caption) + len(sheet.warning))
        explained = next((sheet for sheet in reversed(alike) if accounts_of(sheet.plots)), alike[-1])
        found.append((alike, fit(replace(wordiest, plots=explained.plots))))
    width, height, scale, *_ = max((each for _, each in found), key=lambda each: each.height * each.scale)
    return [(alike, each._replace(width=width, height=height, scale=scale)) for alike, each in found]


def gif(sheets: Sequence[Sheet], seconds_per_frame: float, tick: Callable[[], object] = lambda: None) -> bytes:
    """The contents of a GIF file with a frame for each sheet. `tick` is called as each is drawn."""
    if not sheets:
        raise InputError("an animation needs at least one frame")
    options, stretches, frames = sheets[-1].options, _fits([sheet.lightened() for sheet in sheets]), []
    paper, dpi = (DARK if options.dark else LIGHT)["paper"], stretches[0][1].scale * _dpi(options)
    every = [(sheet, fitted) for alike, fitted in stretches for sheet in alike]
    with matplotlib.rc_context(SETTINGS):  # type: ignore[arg-type]
        # One palette and no dithering: what does not move keeps its pixels, and so is stored only once.
        samples = (draw(*every[i]) for i in set(np.linspace(0, len(every) - 1, 4).astype(int)))
        rough, palette = _palette([_flat(pixels(figure, dpi), paper) for figure in samples])
        for frame in (frame for stretch in stretches for frame in _frames(*stretch)):
            frames.append(indexed := _flat(frame, paper).quantize(palette=rough, dither=PIL.Image.Dither.NONE))
            indexed.putpalette(palette)
            if options.transparent:
                indexed.paste(_CLEAR, mask=frame.getchannel("A").point(lambda alpha: 255 * (alpha < 24)))
            tick()
    first, *rest = frames
    each = max(20, round(100 * seconds_per_frame) * 10)  # GIF counts in hundredths, and players slow down 0 and 1.
    contents = io.BytesIO()
    durations = [each] * len(rest) + [max(each, round(1000 * _HOLD))]
    clear = {"transparency": _CLEAR, "disposal": 2} if options.transparent else {}
    first.save(
        contents, "GIF", save_all=True, append_images=rest, duration=durations if rest else each, loop=0,
        comment=sheets[-1].source, **clear,
    )  # fmt: skip
    return contents.getvalue()
