"""The chain's state, in which every sampler reports its proposals as data, and the verdict of equation (4)."""

from typing import NamedTuple

import numpy as np

from mcviz.core.jit import inline

KEPT = 32  # Moves remembered.
MOST_LEAPS = 100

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


class State(NamedTuple):
    point: np.ndarray
    made: np.ndarray  # Moves since the chain was last placed, or its sampler changed.
    moves: np.ndarray  # Move k is in row k mod KEPT, with the fields of `Move` in order.
    trajectory: np.ndarray  # The latest step's leapfrog positions.


def new_state() -> State:
    return State(np.zeros(2), np.zeros(1, np.int64), np.zeros((KEPT, 12)), np.zeros((MOST_LEAPS + 1, 2)))


def recent(moves: np.ndarray, count: int, most: int) -> list[Move]:
    """The latest moves, oldest first."""
    rows = moves[np.arange(max(0, count - most), count) % KEPT]
    points = np.ascontiguousarray(rows[:, :8]).view(complex).tolist()
    return [Move._make((*four, *row[8:11].tolist(), bool(row[11]))) for four, row in zip(points, rows, strict=True)]


@inline
def report(
    moves: np.ndarray, k: int, origin: Pair, proposal: Pair, centre: Pair, spread: Pair,
    log_target: float, log_hastings: float, log_u: float, accepted: bool,
) -> None:  # fmt: skip
    i = k & (KEPT - 1)
    moves[i, 0], moves[i, 1] = origin
    moves[i, 2], moves[i, 3] = proposal
    moves[i, 4], moves[i, 5] = centre
    moves[i, 6], moves[i, 7] = spread
    moves[i, 8], moves[i, 9], moves[i, 10], moves[i, 11] = log_target, log_hastings, log_u, accepted


@inline
def judge(
    moves: np.ndarray, k: int, origin: Pair, proposal: Pair, centre: Pair, spread: Pair,
    log_target: float, log_hastings: float, log_u: float,
) -> bool:  # fmt: skip
    """Equation (4): accept if u is at most the ratio. An undefined ratio rejects."""
    accepted = log_u <= log_target + log_hastings
    report(moves, k, origin, proposal, centre, spread, log_target, log_hastings, log_u, accepted)
    return accepted
