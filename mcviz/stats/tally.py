"""The distribution of any number of draws, in bounded memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcviz.stats import classes, passes

DIRECT = 100_000  # Up to this many draws are copied and sorted. More are only read, in compiled passes.
_FEW_CHAINS, _DIRECT_OF_MANY = 8, 2_000_000  # Many chains are short ones, which do not bear being cut into blocks.
_SAMPLE = 4096  # Draws that the grid of a long trace is fitted to.
_GOLDEN = (5**0.5 - 1) / 2  # Its multiples modulo 1 never repeat, and spread evenly.


def sample_rows(rows: int, most: int) -> np.ndarray | slice:
    """At most `most` rows spread over all, at irregular gaps so that a periodic chain cannot alias."""
    if rows <= most:
        return slice(None)
    k = np.arange(most)
    return np.minimum(((k + k * k * _GOLDEN % 1) * (rows / most)).astype(np.intp), rows - 1)


def frozen(chain: np.ndarray) -> np.ndarray:
    """A read-only view: numba would compile each pass again for a writable array."""
    view = chain.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True)
class Tally:
    """Draws sorted into classes, in rising order. Each distinct value of a short trace is its own class;
    those of a long one are about a thousandth as wide as their distance from the median.
    """

    lows: np.ndarray  # The least and greatest draw in each class.
    highs: np.ndarray
    ends: np.ndarray  # How many draws there are up to the end of each.
    pooled: np.ndarray  # And in each.
    codes: np.ndarray  # Short: each draw's class, (chains, draws). Long: each class's place on the grid.
    grid: passes.Grid
    mean: float
    sd: float

    @property
    def is_short(self) -> bool:
        return self.codes.ndim == 2

    def quantiles(self, levels: Sequence[float] | np.ndarray) -> np.ndarray:
        return self.ranked(np.multiply(levels, float(self.ends[-1] - 1)))

    def ranked(self, places: Sequence[float] | np.ndarray) -> np.ndarray:
        """The draws at these places in their sorted order, counted from 0."""
        return classes.ranked(self.lows, self.highs, self.ends, np.ascontiguousarray(places, float))

    def share_below(self, values: np.ndarray) -> np.ndarray:
        """The empirical distribution function."""
        counts = _weave(self.ends - self.pooled, self.ends)
        return np.interp(values, _weave(self.lows, self.highs), counts, left=0) / self.ends[-1]

    def counts(self, chain: np.ndarray) -> np.ndarray:
        """In each class, of one of the chains that it was made from."""
        if self.is_short:
            return np.bincount(self.lows.searchsorted(chain), minlength=len(self.lows))
        counts = np.zeros(2 * passes.SIDE, np.int64)
        passes.count(frozen(chain), self.grid, counts, *np.zeros((2, len(counts))))
        return counts[self.codes]

    def rank_shares(self, chain: np.ndarray, bins: int) -> np.ndarray:
        """The share of one of the chains in each of `bins` equal stretches of the pooled ranks.

        Tied draws are spread evenly over the ranks that they span, so well-mixed chains are flat at 1/bins.
        """
        below, edges = np.r_[0, self.counts(chain).cumsum()], np.linspace(0, self.ends[-1], bins + 1)
        return np.diff(np.interp(edges, np.r_[0, self.ends], below)) / below[-1]


def _weave(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.stack([first, second], axis=1).ravel()


def tally(chains: Sequence[np.ndarray] | np.ndarray) -> Tally | None:
    """The tally of chains of one length, or None if they are empty or any draw is NaN or infinite."""
    size = len(chains) * len(chains[0])
    if not size:
        return None
    short = size <= (DIRECT if len(chains) <= _FEW_CHAINS else _DIRECT_OF_MANY)
    found = _sort(np.array(chains, float, order="C")) if short else _count(chains)
    return found if found and math.isfinite(found.mean) and math.isfinite(found.sd) else None


def _sort(draws: np.ndarray) -> Tally:
    flat, codes = draws.ravel(), np.empty(draws.shape, np.uint32)
    values, ends, pooled, centre, scale, mean, sd = classes.classify(flat, flat.argsort(), codes.ravel())
    return Tally(values, values, ends, pooled, codes, passes.Grid(centre, 0, 0, scale), mean, sd)


@np.errstate(all="ignore")
def _count(chains: Sequence[np.ndarray] | np.ndarray) -> Tally | None:
    rows = sample_rows(len(chains[0]), max(1, _SAMPLE // len(chains)))
    sample = np.concatenate([chain[rows] for chain in chains], dtype=float)
    if not np.isfinite(sample).all():
        return None
    grid = passes.Grid.around(sample)
    counts = np.zeros(2 * passes.SIDE, np.int64)
    lows, highs = np.full(len(counts), np.inf), np.full(len(counts), -np.inf)
    sums = [passes.count(frozen(chain), grid, counts, lows, highs) for chain in chains]
    total, squares = np.sum(sums, axis=0)
    size = len(chains) * len(chains[0])
    sd = np.sqrt(np.maximum(squares - total**2 / size, 0) / (size - 1)) / grid.scale
    used = np.flatnonzero(counts)
    mean = grid.centre + total / size / grid.scale
    return Tally(lows[used], highs[used], counts[used].cumsum(), counts[used], used, grid, float(mean), float(sd))
