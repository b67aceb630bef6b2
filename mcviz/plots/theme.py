"""One colour-blind-safe palette, after Okabe and Ito, in a light and a dark version."""

from collections.abc import Mapping

Theme = Mapping[str, str]

_SERIES = 8  # Colours for chains, sizes and runs.
PINS = ("c3", "c2", "c5", "c6")  # Those least like the blue and orange of the current run come first.
RUNS = ("c0", *PINS)
# Spins keep their colours in both themes: white is −1, as in the paper.
_SPINS = {"down": "#ffffff", "up": "#070b11", "highlight": "#c97f00", "highlight-dark": "#b85200"}


def _theme(series: str, **roles: str) -> Theme:
    return {f"c{i}": colour for i, colour in enumerate(series.split())} | _SPINS | roles


LIGHT = _theme(
    "#0072b2 #bd7c00 #009a70 #c9629d #2492cf #d55e00 #7a5fc7 #8c8420",
    paper="#ffffff", window="#f1f3f6", ink="#1b2430", muted="#667180", grid="#e1e5eb",
    exact="#1b2430", good="#007f5c", bad="#c24a00", alarm="#c4001f",
)  # fmt: skip
DARK = _theme(
    "#56b4e9 #f0a830 #2fc79a #e295c0 #8f9dff #f47b3c #b9a2f5 #e6dc55",
    paper="#171c24", window="#212833", ink="#e7ebf0", muted="#9aa5b4", grid="#323b48",
    exact="#e7ebf0", good="#2fc79a", bad="#ff8f52", alarm="#ff5a6a",
)  # fmt: skip


def series(index: int) -> str:
    """The role of the index-th chain, size or run."""
    return f"c{index % _SERIES}"
