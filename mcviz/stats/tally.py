"""The distribution of any number of draws, in bounded memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcviz.stats import passes

DIRECT = 100_000  # Up to this many draws are copied and sorted. More are only read, in compiled passes.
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
    counts: np.ndarray  # (chains, classes)
    codes: np.ndarray  # Short: each draw's class. Long: each class's place on the grid.
    grid: passes.Grid
    mean: float
    sd: float

    @cached_property
    def pooled(self) -> np.ndarray:
        return self.counts.sum(axis=0)

    def quantiles(self, levels: Sequence[float] | np.ndarray) -> np.ndarray:
        ends = self.pooled.cumsum()
        return np.interp(np.multiply(levels, ends[-1] - 1), _weave(ends - self.pooled, ends - 1), self._values)

    def share_below(self, values: np.ndarray) -> np.ndarray:
        """The empirical distribution function."""
        ends = self.pooled.cumsum()
        return np.interp(values, self._values, _weave(ends - self.pooled, ends), left=0) / ends[-1]

    def rank_shares(self, bins: int) -> np.ndarray:
        """The share of each chain in each of `bins` equal stretches of the pooled ranks.

        Tied draws are spread evenly over the ranks that they span, so well-mixed chains are flat at 1/bins.
        """
        below = np.pad(self.counts.cumsum(axis=1), ((0, 0), (1, 0)))
        ranks = below.sum(axis=0)
        edges = np.linspace(0, ranks[-1], bins + 1)
        return np.array([np.diff(np.interp(edges, ranks, own)) / own[-1] for own in below])

    @property
    def _values(self) -> np.ndarray:
        return _weave(self.lows, self.highs)


def _weave(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.stack([first, second], axis=1).ravel()


def tally(chains: Sequence[np.ndarray] | np.ndarray) -> Tally | None:
    """The tally of chains of one length, or None if they are empty or any draw is NaN or infinite."""
    size = len(chains) * len(chains[0])
    if not size:
        return None
    with np.errstate(all="ignore"):
        found = _sort(np.array(chains, float)) if size <= DIRECT else _count(chains)
    return found if found and np.isfinite([found.mean, found.sd]).all() else None


def _sort(draws: np.ndarray) -> Tally:
    values, codes = np.unique(draws, return_inverse=True)
    codes = codes.reshape(draws.shape)
    counts = np.array([np.bincount(chain, minlength=len(values)) for chain in codes])
    grid = passes.Grid(values[len(values) // 2], 0, 0, passes.unit(values[-1] - values[0]))
    offsets = (draws - grid.centre) * grid.scale
    sd = offsets.std(ddof=1) / grid.scale if draws.size > 1 else 0.0
    return Tally(values, values, counts, codes, grid, float(grid.centre + offsets.mean() / grid.scale), float(sd))


def _count(chains: Sequence[np.ndarray] | np.ndarray) -> Tally | None:
    rows = sample_rows(len(chains[0]), max(1, _SAMPLE // len(chains)))
    sample = np.concatenate([chain[rows] for chain in chains], dtype=float)
    if not np.isfinite(sample).all():
        return None
    grid = passes.Grid.around(sample)
    counts = np.zeros((len(chains), 2 * passes.SIDE), np.int64)
    lows, highs = np.full(counts.shape[1], np.inf), np.full(counts.shape[1], -np.inf)
    sums = [passes.count(frozen(chain), grid, own, lows, highs) for chain, own in zip(chains, counts, strict=True)]
    total, squares = np.sum(sums, axis=0)
    size = len(chains) * len(chains[0])
    sd = np.sqrt(np.maximum(squares - total**2 / size, 0) / (size - 1)) / grid.scale
    used = np.flatnonzero(counts.any(axis=0))
    mean = grid.centre + total / size / grid.scale
    return Tally(lows[used], highs[used], counts[:, used], used, grid, float(mean), float(sd))
