"""A chain's recorded moves in the plane, read back for the picture."""

from typing import NamedTuple

import numpy as np

KEPT = 32  # Moves remembered.
MOST_LEAPS = 100  # Both set the shapes of a saved state.

Pair = tuple[float, float]


class Move(NamedTuple):
    """One proposal and its fate. Points are complex numbers, θ₁ + iθ₂."""

    origin: complex
    proposal: complex
    centre: complex  # Of a normal proposal, or of a slice's bracket.
    spread: complex  # Its standard deviations, or the bracket's half-width; zero along an axis that is held.
    log_target: float  # log P(proposal)/P(origin)
    log_hastings: float  # log q(origin | proposal)/q(proposal | origin), as applied.
    log_u: float  # Of the uniform draw: for the verdict, or for a slice's height.
    accepted: bool

    @property
    def end(self) -> complex:
        return self.proposal if self.accepted else self.origin


def recent(moves: np.ndarray, count: int, most: int) -> list[Move]:
    """The latest moves, oldest first."""
    rows = moves[np.arange(max(0, count - most), count) % KEPT]
    points = np.ascontiguousarray(rows[:, :8]).view(complex).tolist()  # Four points, then the verdict.
    return [Move._make((*four, *row[8:11].tolist(), bool(row[11]))) for four, row in zip(points, rows, strict=True)]
