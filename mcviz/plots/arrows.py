"""The curved arrows of state diagrams. Points are complex numbers."""

import numpy as np

from mcviz.plots.marks import Curve, Mark, Shape

CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 49))  # Enough points to look round.
ALONG = np.linspace(0, 1, 33)  # Likewise, along an arrow.


def bezier(points: np.ndarray) -> np.ndarray:
    """The cubic curve of four control points."""
    t = ALONG
    return points @ [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]


def arrow(route: np.ndarray, head: float, width: float, colour: str, alpha: float = 1.0) -> list[Mark]:
    """Its `head` is so long, in the diagram's units."""
    heading = (route[-1] - route[-4]) / abs(route[-1] - route[-4])
    tip = route[-1] + heading * head * np.array([0, -1 + 0.425j, -1 - 0.425j])
    shaft = route[abs(route - route[-1]) > 0.65 * head]
    return [
        Curve(shaft.real, shaft.imag, width, colour=colour, alpha=alpha, compared=False),
        Shape(tip.real, tip.imag, colour=colour, alpha=alpha, compared=False),
    ]
