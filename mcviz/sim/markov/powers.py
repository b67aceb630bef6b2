"""The exact law after any number of steps, by repeated squaring, and the mixing time."""

from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from typing import NamedTuple

import numpy as np

from mcviz.core.blas import on_one_thread

MOST_SQUARINGS = 200  # So times up to 10⁶⁰ are found.
_NEGLIGIBLE = 1e-150  # Even over such times. Products of smaller numbers are subnormal, and slow.
_MIXED = 0.25 + 1e-13  # The usual threshold, with room for the rounding of a tie.
_KEPT, _KEPT_BYTES = 24, 32 << 20  # The least number of powers that the search keeps, and the room for more.
_FINE = 4  # The times that are tabulated are 2⁴ to a doubling.
_SMALL = 128  # States, up to which the worst start is followed at all of those times, and not only at doublings.
_CONVERGED = 1e-3  # The distance at which the table ends.


def _tidied(matrix: np.ndarray) -> np.ndarray:
    """Rescaling the rows keeps an error in their sums from doubling with each squaring."""
    matrix = np.where(matrix < _NEGLIGIBLE, 0, matrix)
    return matrix / matrix.sum(axis=1, keepdims=True)


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    with on_one_thread() if len(right) > _SMALL else nullcontext():  # A frame must not wait its turn for a small one.
        return left @ right


def squares(matrix: np.ndarray) -> Iterator[np.ndarray]:
    """P, P², P⁴, … Nothing is subtracted, so small entries keep their relative accuracy."""
    while True:
        yield (matrix := _tidied(matrix))
        matrix = _product(matrix, matrix)


def propagated(matrix: np.ndarray, row: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """row × Pⁿ for each n of `steps`."""
    rows = np.tile(row, (len(steps), 1))
    for bit, power in enumerate(islice(squares(matrix), int(steps.max(initial=0)).bit_length())):
        chosen = steps >> bit & 1 == 1
        rows[chosen] = _product(rows[chosen], power)
    return rows


def distance(laws: np.ndarray, limit: np.ndarray) -> float:
    """In total variation, of one law or the furthest of several."""
    return float(abs(laws - limit).sum(axis=-1).max()) / 2


def mixing_time(matrix: np.ndarray, law: np.ndarray) -> int | None:
    """The first n at which every row of Pⁿ is within 1/4 of `law`. That distance never rises, so bisection finds it."""
    if 1 - law.min() <= _MIXED:
        return 0
    kept: deque[tuple[int, np.ndarray]] = deque(maxlen=max(_KEPT, _KEPT_BYTES // matrix.nbytes))
    for bit, power in enumerate(islice(squares(matrix), MOST_SQUARINGS)):
        if distance(power, law) <= _MIXED:
            break
        kept.append((1 << bit, power))
    else:
        return None
    if not kept:
        return 1
    steps, unmixed = kept.pop()
    more = 1
    while kept:
        more, power = kept.pop()
        if distance(later := _product(unmixed, power), law) > _MIXED:
            steps, unmixed = steps + more, later
    return steps + more


class Approach(NamedTuple):
    steps: np.ndarray  # Every one at first, and then further apart.
    laws: np.ndarray  # After each of those, from one start.
    own: np.ndarray  # Their distances from that start's limit.
    worst: np.ndarray  # The greatest of any start's from its own limit. NaN where it was not worked out.


def approach(matrix: np.ndarray, limits: np.ndarray, start: int, until: float) -> Approach:
    """Until the laws have converged, or else up to about step `until`. `limits` has a row for each start."""
    small = len(matrix) <= _SMALL
    now = np.eye(len(matrix))[slice(None) if small else [start]]
    steps, laws, worst = [0], [now[start * small]], [distance(np.eye(len(matrix)), limits)]
    recent: deque[np.ndarray] = deque(maxlen=_FINE + 2)
    for bit, power in enumerate(islice(squares(matrix), MOST_SQUARINGS)):
        recent.append(power)
        while steps[-1] < 1 << bit:
            now = _product(now, recent[0])
            steps.append(steps[-1] + (1 << bit + 1 - len(recent)))
            laws.append(now[start * small].copy())
            worst.append(distance(now, limits) if small else np.nan)
        worst[-1] = distance(power, limits)
        if bit >= 3 and (worst[-1] < _CONVERGED or steps[-1] >= until):
            break
    own = abs(np.array(laws) - limits[start]).sum(axis=1) / 2
    return Approach(np.array(steps, float), np.array(laws), own, np.array(worst))
