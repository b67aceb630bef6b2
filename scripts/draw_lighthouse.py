"""Draw the picture that annealing restores by default: `python scripts/draw_lighthouse.py`.

It has broad shapes, which restoration recovers, and thin ones, which show what too weak a field costs.
"""

import numpy as np
from PIL import Image, ImageDraw

from mcviz.files.pictures import BUNDLED

DARK, LIGHT = 0, 1
image = Image.new("1", (1024, 768), LIGHT)
draw = ImageDraw.Draw(image)


def tower(top: float, bottom: float, inset: float = 0) -> list[tuple[float, float]]:
    """The outline of the tapering tower between two heights."""
    above, below = (48 + (y - 220) * 0.11 - inset for y in (top, bottom))
    return [(250 - above, top), (250 + above, top), (250 + below, bottom), (250 - below, bottom)]


def wave(level: float, left: float, right: float, height: float) -> list[tuple[float, float]]:
    return [(x, level + height * np.sin(x / 24)) for x in np.linspace(left, right, 300)]


draw.polygon([*wave(625, 0, 1024, 9), (1024, 768), (0, 768)], DARK)
for level, left, right in ((680, 470, 700), (690, 790, 980), (730, 90, 360), (735, 600, 850)):
    draw.polygon(wave(level - 9, left, right, 7) + wave(level + 9, right, left, 7), LIGHT)
draw.polygon([(30, 640), (80, 570), (140, 545), (360, 545), (420, 585), (480, 640)], DARK)

draw.polygon(tower(220, 550), DARK)
for top in (270, 370, 470):
    draw.polygon(tower(top, top + 50, 18), LIGHT)
draw.rectangle((176, 200, 324, 226), DARK)
draw.rectangle((204, 130, 296, 200), DARK)
draw.rectangle((224, 148, 276, 196), LIGHT)
draw.polygon([(184, 132), (250, 64), (316, 132)], DARK)
for tip in (70, 170, 270):
    near = 170 + (tip - 170) * 0.25
    draw.polygon([(345, near - 7), (560, tip - 19), (560, tip + 19), (345, near + 7)], DARK)

draw.ellipse((820, 50, 970, 200), DARK)
draw.ellipse((782, 30, 912, 160), LIGHT)
for x, y in ((660, 130), (930, 310)):
    draw.line([(x - 52, y), (x - 26, y - 18), (x, y + 8), (x + 26, y - 18), (x + 52, y)], DARK, 15, "curve")

draw.polygon([(610, 540), (890, 540), (845, 595), (655, 595)], DARK)
draw.polygon([(735, 270), (735, 518), (615, 518)], DARK)
draw.polygon([(757, 320), (757, 518), (865, 518)], DARK)

image.save(BUNDLED, optimize=True)
