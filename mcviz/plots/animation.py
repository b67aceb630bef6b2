"""A run's picture as a looping GIF for slides."""

import io
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import matplotlib
import numpy as np
import PIL.Image
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from mcviz.core.errors import InputError
from mcviz.plots.compose import Sheet
from mcviz.plots.figure import SETTINGS, draw

_DPI = 110  # A whole sheet is then 1,210 pixels wide.
_HOLD = 1.5  # Seconds for which the last frame stays before the loop starts again.


def _draw(sheet: Sheet, inches: np.ndarray) -> Figure:
    figure = draw(sheet)
    FigureCanvasAgg(figure)
    figure.set(size_inches=inches, dpi=_DPI)
    return figure


def _frames(sheets: Sequence[Sheet], inches: np.ndarray) -> Iterator[PIL.Image.Image]:
    """Sheets with the same panels, laid out once: that is most of the cost, and the axes then hold still."""
    boxes, caption_top = [], 0.0
    # Tick labels change most at the start.
    samples = (*sheets[:2], sheets[len(sheets) // 3], _wordiest(sheets), sheets[-1])
    for sheet in {id(sheet): sheet for sheet in samples}.values():
        figure = _draw(sheet, inches)
        figure.draw_without_rendering()
        boxes.append([axes.get_position(original=True).extents for axes in figure.axes])
        caption_top = max(caption_top, figure.texts[-1].get_window_extent().y1 / figure.bbox.height)
    corners = np.array(boxes)
    lows, highs = corners[..., :2].max(axis=0), corners[..., 2:].min(axis=0)
    for sheet in sheets:
        figure = _draw(sheet, inches)
        figure.set_layout_engine("none")
        for axes, low, high in zip(figure.axes, lows, highs, strict=True):
            axes.set_position((*low, *(high - low)))
        for text in figure.texts:  # The heading, if there is one, and the caption.
            text.set(y=caption_top if text is figure.texts[-1] else 0.992, verticalalignment="top")
        figure.canvas.draw()
        yield PIL.Image.fromarray(np.asarray(figure.canvas.buffer_rgba())[..., :3])  # type: ignore[attr-defined]


def _wordiest(sheets: Sequence[Sheet]) -> Sheet:
    return max(sheets, key=lambda sheet: len(sheet.caption) + len(sheet.warning))


def _indexed(frames: Sequence[PIL.Image.Image]) -> Iterator[PIL.Image.Image]:
    """One palette and no dithering: what does not move keeps its pixels, and so is stored only once."""
    some = np.linspace(0, len(frames) - 1, 5).astype(int)
    sample = PIL.Image.fromarray(np.vstack([np.asarray(frames[i]) for i in some]))
    rarest_first = sorted(sample.getcolors(sample.width * sample.height) or [])
    colours = np.array([colour for _, colour in rarest_first], np.uint8)
    swatch = PIL.Image.fromarray(colours[None])
    rough = swatch.quantize(255, PIL.Image.Quantize.MAXCOVERAGE)
    # Pillow matches colours only roughly, so each entry becomes the commonest that maps to it: white stays white.
    palette = np.array(rough.getpalette(), np.uint8).reshape(-1, 3)
    palette[np.asarray(swatch.quantize(palette=rough, dither=PIL.Image.Dither.NONE))[0]] = colours
    for frame in frames:
        indexed = frame.quantize(palette=rough, dither=PIL.Image.Dither.NONE)
        indexed.putpalette(palette.tobytes())
        yield indexed


def gif(sheets: Sequence[Sheet], seconds_per_frame: float, tick: Callable[[], object] = lambda: None) -> bytes:
    """The contents of a GIF file with a frame for each sheet. `tick` is called as each is drawn."""
    if not sheets:
        raise InputError("an animation needs at least one frame")
    frames = []
    with matplotlib.rc_context(SETTINGS):  # type: ignore[arg-type]
        inches = draw(_wordiest(sheets)).get_size_inches()
        for _, alike in groupby(map(Sheet.lightened, sheets), lambda sheet: sheet.cells):
            for frame in _frames(list(alike), inches):
                frames.append(frame)
                tick()
    first, *rest = _indexed(frames)
    each = max(20, round(100 * seconds_per_frame) * 10)  # GIF counts in hundredths, and players slow down 0 and 1.
    contents = io.BytesIO()
    durations = [each] * len(rest) + [max(each, round(1000 * _HOLD))]
    first.save(contents, "GIF", save_all=True, append_images=rest, duration=durations if rest else each, loop=0)
    return contents.getvalue()
