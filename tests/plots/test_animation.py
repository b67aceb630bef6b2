import io

import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest

from mcviz import InputError, Run
from mcviz.plots import compose
from mcviz.plots.animation import gif
from mcviz.plots.marks import Image, Plot
from mcviz.plots.theme import LIGHT


def frames(contents):
    with PIL.Image.open(io.BytesIO(contents)) as image:
        assert image.info["loop"] == 0
        return [(np.array(f.convert("RGB")), f.info["duration"]) for f in PIL.ImageSequence.Iterator(image)]


def picture(pixels, caption="", plots=1):
    plot = Plot("Spins", [Image(pixels, (0, 1, 0, 1), ("down", "up"))], equal=True, bare=True)
    return compose.Sheet("", [plot] * plots, [(0, 30 * i, 60, 60 // plots) for i in range(plots)], caption)


def test_frames_show_the_data_in_true_colours_and_hold_still():
    shares = (1, 2, 4)
    sheets = [picture(np.uint8(np.arange(16).reshape(4, 4) < 4 * n), "word " * 12 * n) for n in shares]
    found = frames(gif(sheets, 0.08))
    assert [duration for _, duration in found] == [80, 80, 1500]
    dark = [(pixels == tuple(bytes.fromhex(LIGHT["up"][1:]))).all(axis=2) for pixels, _ in found]
    assert [mask.sum() / dark[-1].sum() for mask in dark] == pytest.approx([0.25, 0.5, 1], abs=0.01)
    assert len({(np.argmax(mask.sum(axis=0) > 50), np.argmax(mask.sum(axis=1) > 200)) for mask in dark}) == 1
    assert all((pixels[0, 0] == 255).all() for pixels, _ in found)


def test_a_recording_during_which_the_panels_change():
    pixels = np.eye(4, dtype=np.uint8)
    assert len(frames(gif([picture(pixels), picture(pixels, plots=2)], 0.1))) == 2


def test_a_single_frame_and_none():
    assert len(frames(gif([compose.sheet(compose.View(Run("two-state").snapshot()), "main")], 0.1))) == 1
    with pytest.raises(InputError, match="at least one frame"):
        gif([], 0.1)


def test_a_huge_checkerboard_stays_a_checkerboard():
    board = np.uint8(np.add.outer(np.arange(2048), np.arange(2048)) % 2)
    (mark,) = picture(board).lightened().plots[0].marks
    assert max(mark.pixels.shape) <= 1024
    assert mark.pixels.mean() == pytest.approx(0.5, abs=1e-3)
