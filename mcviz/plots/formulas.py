"""Typesetting the formulas in a page's notes."""

import io
import re
from collections.abc import Sequence


def split(notes: str) -> list[str]:
    """Stretches of Markdown, alternating with the formulas between them."""
    return [part.strip() for part in re.split(r"^\$\$(.+)\$\$$", notes, flags=re.MULTILINE)]


def typeset(formulas: Sequence[str], colour: str, pixels: float) -> list[bytes]:
    """A transparent PNG of each formula, in type `pixels` high."""
    from matplotlib.figure import Figure

    pictures = []
    for formula in formulas:
        figure, picture = Figure(), io.BytesIO()
        figure.text(0, 0, f"${formula}$".replace(r"\frac", r"\dfrac"), color=colour, size=pixels, math_fontfamily="cm")
        figure.savefig(picture, format="png", dpi=72, transparent=True, bbox_inches="tight", pad_inches=0.04)
        pictures.append(picture.getvalue())
    return pictures
