"""The kernels that change a tour. Each move is reversible with respect to exp(−L/T)."""

import math
from typing import NamedTuple

import numpy as np

from mcviz.core.jit import inline, kernel
from mcviz.sim import sfc
from mcviz.sim.tour.distances import Distances, distance
from mcviz.sim.tour.neighbours import TICKETS, Neighbours, rank_of

U = np.uint32
_REVERSED = 64  # Reversing so many cities takes as long as a proposal, and is charged to the budget as one.


class Move(NamedTuple):
    """A 2-opt proposal: the roads ab and cd were to give way to ac and bd. It was accepted if u < ratio."""

    a: int
    b: int
    c: int
    d: int
    change: float  # Of the length.
    correction: float  # Hastings's: q(a, b)/q(a, c).
    ratio: float
    u: float  # Zero if the new roads are the old ones, so that there was nothing to decide.

    @classmethod
    def of(cls, latest: np.ndarray) -> "Move":
        return cls(*latest[:4].astype(int).tolist(), *latest[4:].tolist())


class Route(NamedTuple):
    """A tour that is being changed. Its entries are unsigned, and adding 0 to one makes it signed for numba."""

    order: np.ndarray  # The cities by position.
    place: np.ndarray  # The positions by city.
    stream: np.ndarray
    latest: np.ndarray  # The fields of the last `Move`.

    @classmethod
    def of(cls, order: np.ndarray, stream: np.ndarray, latest: np.ndarray) -> "Route":
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        return cls(order, place, stream, latest)

    @classmethod
    def start(cls, tour: np.ndarray, rng: np.random.Generator) -> "Route":
        return cls.of(tour.astype(np.uint32), sfc.seed_streams(rng, 1), np.zeros(len(Move._fields)))


@inline
def _word(stream: np.ndarray) -> np.uint64:
    """64 random bits."""
    word, a, b, c, counter = sfc.next_word(*sfc.load(stream))
    sfc.store(stream, (a, b, c, counter))
    return word


@inline
def _below(word: np.uint64, count: int) -> int:
    """From the word's upper half."""
    return np.int64(((word >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))  # type: ignore[return-value]


@inline
def _side(word: np.uint64) -> int:
    """A direction along the tour, from the word's second bit."""
    return np.int64(word & np.uint64(2)) - 1  # type: ignore[return-value]


@inline
def _uniform(word: np.uint64) -> float:
    """Strictly between 0 and 1, from the word's lower half."""
    return (np.int64(word & np.uint64(2**32 - 1)) + 0.5) / 2**32


@inline
def _beside(order: np.ndarray, place: np.ndarray, city: int, side: int) -> int:
    """The next city in the direction `side`, which is ±1."""
    at, n = place[U(city)] + side, len(order)
    return np.int64(order[U(0 if at == n else n - 1 if at < 0 else at)])  # type: ignore[return-value]


@inline
def _hopeless(rise: float, odds: float) -> bool:
    """Whether exp(rise) surely exceeds `odds`, by exp(x) ≥ (1 + x/8)⁸. It spares most moves the exponential."""
    least = max(0.0, 1 + rise / 8)
    least *= least
    least *= least
    return least * least > odds


@kernel
def _reverse(order: np.ndarray, place: np.ndarray, first: int, last: int) -> bool:
    """Reverse the positions from `first` on to `last`, round the end if need be, or else all the others if they are
    fewer. The tour is the same either way; it returns whether it took the others. A second call undoes it.
    """
    n = len(order)
    count = last - first + 1 + (n if last < first else 0)
    others = 2 * count > n
    if others:
        first, last, count = last + 1, first - 1, n - count
    swaps = count // 2
    while swaps:
        first, last = 0 if first == n else first, n - 1 if last < 0 else last
        stretch = min(swaps, n - first, last + 1)
        for k in range(stretch):
            i, j = U(first + k), U(last - k)
            a, b = order[i], order[j]
            order[i], order[j], place[b], place[a] = b, a, i, j
        first, last, swaps = first + stretch, last - stretch, swaps - stretch
    return others


@inline
def _span(place: np.ndarray, start: int, end: int, side: int) -> tuple[int, int]:
    """The first and last positions of the stretch that runs from `start` to `end` in the direction `side`."""
    i, j = place[U(start)] + 0, place[U(end)] + 0
    return (i, j) if side > 0 else (j, i)


@kernel
def two_opt(distances: Distances, lists: Neighbours, route: Route, beta: float, count: int) -> int:
    """`count` Metropolis-Hastings moves, of which it returns how many were accepted. β is 1/T.

    A city a and a direction are uniform, and c is drawn with probability q(a, c), by its rank among a's neighbours.
    With b after a and d after c, the roads ab and cd give way to ac and bd. Drawing b for a would undo that, so the
    move is accepted if u < exp(−βΔL) q(a, b)/q(a, c). The route keeps the last one.
    """
    (rule, table), (near, tolls, reach, ranks, chances) = distances, lists
    (order, place, stream, latest), (n, k) = route, near.shape
    accepted = 0
    for left in range(count - 1, -1, -1):
        word, other = _word(stream), _word(stream)
        a, side, rank = _below(word, n), _side(word), ranks[(word >> np.uint64(2)) % U(TICKETS)]
        c = near[U(a), rank] + 0 if rank < k else _below(other, n)
        b, d, u = _beside(order, place, a, side), _beside(order, place, c, side), _uniform(other)
        if c in (a, b) or d == a:  # The tour would be the same.
            if not left:
                latest[:] = 0.0
                latest[0], latest[1], latest[2], latest[3] = a, b, c, d
            continue
        old, new = distance(rule, table, a, b), distance(rule, table, a, c)
        change = (new + distance(rule, table, b, d)) - (old + distance(rule, table, c, d))
        forth = chances[rank if rank < k else rank_of(near, reach, a, c, new - tolls[c])]
        if left and _hopeless(beta * change, chances[0] / (forth * u)):
            continue
        back = chances[rank_of(near, reach, a, b, old - tolls[b])]
        ratio = math.exp(-beta * change) * back / forth
        if u < ratio:
            first, last = _span(place, b, c, side)
            _reverse(order, place, first, last)
            accepted += 1
        if not left:
            latest[0], latest[1], latest[2], latest[3] = a, b, c, d
            latest[4], latest[5], latest[6], latest[7] = change, back / forth, ratio, u
    return accepted


@kernel
def worms(
    distances: Distances, lists: Neighbours, route: Route, beta: float, count: int, budget: int, patience: int
) -> int:
    """Up to `count` chains of 2-opt moves, begun while fewer than `budget` proposals have been made. Returns those.

    A road is cut, which leaves a path from a head to a tail. The head joins a neighbour c, the road that led on to
    c is cut, and its loose end is the new head; joining the tail closes the tour. Each of these is a
    Metropolis-Hastings move for the law exp(−β(L + both ends' tolls))/max q on paths and exp(−βL) on tours.
    A chain that is still open after `patience` proposals is undone. Its reverse would be just as long, so the
    move from tour to tour is reversible.
    """
    (rule, table), (near, tolls, reach, ranks, chances) = distances, lists
    (order, place, stream, _), (n, k) = route, near.shape
    undo, spent = np.empty((patience, 2), np.int32), 0
    while count and spent < budget:
        word, count, spent = _word(stream), count - 1, spent + 1
        tail, side = _below(word, n), _side(word)
        head = _beside(order, place, tail, side)
        cut = distance(rule, table, head, tail) - tolls[tail]
        ratio = math.exp(beta * (cut - tolls[head])) * chances[rank_of(near, reach, head, tail, cut)] / chances[0]
        if _uniform(_word(stream)) >= ratio:
            continue
        made = 0
        for _ in range(patience):
            word, spent = _word(stream), spent + 1
            rank, u = ranks[(word >> np.uint64(32)) % U(TICKETS)], _uniform(word)
            c = near[U(head), rank] + 0 if rank < k else _below(_word(stream), n)
            loose = _beside(order, place, c, -side)
            if c == head or loose == head:
                continue
            joined = distance(rule, table, head, c) - tolls[U(c)]
            forth = chances[rank if rank < k else rank_of(near, reach, head, c, joined)]
            if c == tail:
                if u * forth < math.exp(-beta * (joined - tolls[head])) * chances[0]:
                    made = 0
                    break
                continue
            cut = distance(rule, table, loose, c) - tolls[U(c)]
            rise = beta * ((joined - tolls[U(head)]) - (cut - tolls[U(loose)]))
            if _hopeless(rise, chances[0] / (forth * u)):
                continue
            if u * forth < math.exp(-rise) * chances[rank_of(near, reach, loose, c, cut)]:
                first, last = _span(place, head, loose, side)
                spent += min(abs(last - first), n - abs(last - first)) // _REVERSED
                undo[made, 0], undo[made, 1] = first, last
                made += -1 if made and undo[made - 1, 0] == first and undo[made - 1, 1] == last else 1
                head, side = loose, -side if _reverse(order, place, first, last) else side
        for i in range(made - 1, -1, -1):
            _reverse(order, place, undo[i, 0] + 0, undo[i, 1] + 0)
    return spent
