"""A lattice of spins as a picture: on screen, and as a PNG with one pixel a site."""

import os
from collections.abc import Sequence

import numpy as np

from mcviz.files.atomic import replacing
from mcviz.plots.marks import Axis, Image, Plot

SPINS = ("down", "up")
HIGHLIGHTED = (*SPINS, "highlight", "highlight-dark")  # For spins to which 2 has been added.
COLOURS = ("c0", "c1", "c2", "c3", "down", "up", "c6", "c5", "c7", "muted")  # Of the Potts model.
_SPIN = dict(zip(HIGHLIGHTED, (-1, 1, -1, 1), strict=True))


def spins_plot(spins: np.ndarray, title: str, palette: Sequence[str] = SPINS) -> Plot:
    """uint8 values index `palette`; in other arrays, positive is up. A site's x is its column, its y rows − row."""
    rows, columns = spins.shape
    pixels = spins if spins.dtype == np.uint8 else (spins > 0).view(np.uint8)
    x, y = Axis("", 0, columns), Axis("", 0, rows)
    levels = [_SPIN.get(role, i) for i, role in enumerate(palette)] if palette[0] == SPINS[0] else range(len(palette))
    levels = range(1, len(palette) + 1) if palette is COLOURS else levels  # As the explained moves number them.
    return Plot(title, [Image(pixels, (0, columns, 0, rows), palette, levels=levels)], x, y, equal=True, bare=True)


def write_png(spins: np.ndarray, path: str | os.PathLike[str]) -> None:
    """Positive values are black and the rest white, as in the paper."""
    from PIL import Image as Picture

    with replacing(path) as file:
        Picture.fromarray(spins <= 0).save(file, "PNG")
