"""Stepping a finite chain by inversion: one uniform number u picks the state in whose share of the row it falls."""

from typing import NamedTuple

import numpy as np

from mcviz.core.jit import kernel
from mcviz.sim.sfc import load, next_word, store

ONE = 2**53  # u is an integer below this.
_STATES = 1 << 10  # A state fits in the ten bits that u leaves free.


class Lookup(NamedTuple):
    """Chen and Asau's guide table, which spares nearly every step a search of the row."""

    ends: np.ndarray  # (states, most moves): for each possible move, 2¹⁰ × the u at which its share ends + its state.
    guide: np.ndarray  # (states, 2^bits): by u's top bits, the next state, or 2¹⁰ + the move to search from.
    bits: int


@kernel
def _fill(matrix: np.ndarray, ends: np.ndarray, guide: np.ndarray) -> None:
    """Fill a `Lookup` for `matrix` (n, n). A move of probability zero is not in it, so rounding never makes one."""
    width, states = ONE // guide.shape[1], np.uint64(_STATES)
    for i in range(len(matrix)):
        total, count = 0.0, 0
        for j in range(len(matrix)):
            if matrix[i, j] > 0:
                total += matrix[i, j]
                ends[i, count] = np.uint64(min(total, 1.0) * ONE) * states + np.uint64(j)
                count += 1
        ends[i, count - 1] = np.uint64(ONE) * states + ends[i, count - 1] % states
        move = 0
        for cell in range(guide.shape[1]):
            while ends[i, move] // states <= np.uint64(cell * width):
                move += 1
            settled = ends[i, move] // states >= np.uint64((cell + 1) * width)
            guide[i, cell] = np.int64(ends[i, move] % states) if settled else _STATES + move


def lookup(matrix: np.ndarray) -> Lookup:
    moves = int(np.count_nonzero(matrix, axis=1).max())
    bits = 10
    made = Lookup(np.zeros((len(matrix), moves), np.uint64), np.empty((len(matrix), 1 << bits), np.uint16), bits)
    _fill(matrix, made.ends, made.guide)
    return made


@kernel
def walk(last: np.ndarray, stream: np.ndarray, ends: np.ndarray, guide: np.ndarray, bits: int, out: np.ndarray) -> None:
    """One step for each of `out` (steps,), which gets the state from 1: the first j with u < 2⁵³ Σₖ≤ⱼ P(x, k).

    `last` (3,) holds the state, the one before and the u between them. It and `stream` (4, 1) are updated.
    """
    a, b, c, counter = load(stream)
    now, before, u = np.uint64(last[0]), np.uint64(last[1]), np.uint64(last[2])
    shift, states = np.uint64(53 - bits), np.uint64(_STATES)
    for i in range(len(out)):
        word, a, b, c, counter = next_word(a, b, c, counter)
        u, before = word >> np.uint64(11), now
        now = np.uint64(guide[before, u >> shift])
        if now >= states:
            move, key = now - states, (u + np.uint64(1)) * states
            while ends[before, move] < key:
                move += np.uint64(1)
            now = ends[before, move] % states
        out[i] = now + np.uint64(1)
    last[0], last[1], last[2] = now, before, u
    store(stream, (a, b, c, counter))


@kernel
def count_visits(states: np.ndarray, counts: np.ndarray) -> None:
    """Add to `counts` (n,) the visits in `states` (rows,), which are numbered from 1. Any other is passed over."""
    for state in states:
        if 0 < state <= len(counts):
            counts[state - 1] += 1
