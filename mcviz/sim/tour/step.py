"""One step of the annealer: which moves it makes, and how many of each."""

from typing import NamedTuple

import numpy as np

from mcviz.sim.tour.distances import MATRIX, Distances, between, matrix
from mcviz.sim.tour.moves import two_opt, worms
from mcviz.sim.tour.neighbours import Neighbours, neighbours_of

_PLAIN_SHARE = 0.15  # Of the proposals that are plain 2-opt moves, when there are worms too.
_PATIENCE = 8  # A worm's proposals for each city.
_STEADY_WORMS = 16  # For each `effort` of `_PATIENCE` proposals a city: about what the budget buys while cooling.
_RARITY = 3, 12  # A road of no length is freed with probability exp(−r), for some r between these.
_MOST_FREED = 400


class Route(NamedTuple):
    order: np.ndarray  # The cities by position.
    place: np.ndarray  # The positions by city.
    stream: np.ndarray
    latest: np.ndarray  # The last 2-opt move.


def shake(
    distances: Distances, lists: Neighbours, route: Route, beta: float, effort: int, steady: bool
) -> float:  # fmt: skip
    """Worms and then plain 2-opt moves, about `effort` proposals in all. Returns the share of the latter accepted.

    Stopping worms when a budget is spent would favour the tours from which they are long. So at a `steady`
    temperature, where the law must be exact, their number is fixed instead.
    """
    order, place, stream, latest = route
    plain, patience = max(1, int(_PLAIN_SHARE * effort)), _PATIENCE * len(order)
    count, budget = (max(1, _STEADY_WORMS * effort // patience), 2**62) if steady else (2**62, effort - plain)
    worms(distances, lists, order, place, stream, beta, count, budget, patience)
    return two_opt(distances, lists, order, place, stream, beta, plain, latest) / plain


def regroup(
    distances: Distances, route: Route, rng: np.random.Generator, temperature: float, effort: int, steady: bool
) -> None:  # fmt: skip
    """Move whole stretches of the tour, and so whole clusters of cities, as if each were one city.

    A road of length d is freed with probability p(d), which is 1 for long ones, and the rest are frozen. Given
    those, the stretches between them are joined with the law Π p(d) exp(−d/T) (as in Edwards and Sokal, 1988).
    That is a smaller salesman's problem on the stretches' ends, with distances d − T log p(d).
    """
    order, n = route.order, len(route.order)
    highest = temperature * rng.uniform(*_RARITY)
    long = highest * rng.uniform(0.7, 2) ** 2

    def surcharge(lengths: np.ndarray) -> np.ndarray:
        return np.maximum(long - lengths, 0) * (highest / long)

    lengths = between(distances, np.roll(order, 1), order)
    starts = np.flatnonzero(temperature * rng.standard_exponential(n) >= surcharge(lengths))
    if not 3 <= len(starts) <= min(_MOST_FREED, 0.6 * n):  # Too few to reorder, or too many to gain by it.
        return
    sizes = np.diff(starts, append=starts[0] + n)
    ends = np.c_[starts, starts + sizes - 1].ravel()  # Positions: a stretch's first, and then its last.
    table, own = matrix(distances, order[ends % n]), np.arange(len(ends), dtype=np.uint32)
    table += surcharge(table)
    table[own, own ^ 1] = -np.inf  # Never cut.
    small, coarse = Distances(MATRIX, table), Route(own.copy(), own.copy(), route.stream, route.latest.copy())
    shake(small, neighbours_of(small, quick=True)[0], coarse, 1 / temperature, effort * len(starts), steady)
    entered = coarse.order[int(coarse.order[0] ^ coarse.order[1] != 1) :: 2]
    sizes = sizes[entered // 2]
    along = np.arange(n) - (sizes.cumsum() - sizes).repeat(sizes)
    order[:] = order[(ends[entered].repeat(sizes) + np.where(entered % 2, -1, 1).repeat(sizes) * along) % n]
    route.place[order] = np.arange(n)
