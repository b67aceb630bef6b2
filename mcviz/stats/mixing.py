"""How well chains mix: effective sample sizes, R̂ and autocorrelation, from arviz-stats.

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021). A long trace reaches
arviz as the means of contiguous blocks. They have the same overall mean as the draws, and so the same error.
"""

from dataclasses import dataclass
from math import log10, sqrt
from typing import Any, NamedTuple

import numpy as np
import scipy

from mcviz.stats import passes
from mcviz.stats.tally import DIRECT, Tally, frozen

BLOCKS = 1 << 14  # A long trace is averaged into about twice this many blocks in all.
_COARSE = 256  # Blocks in a half-chain that are enough for a sluggish one.
_SLUGGISH = 20  # The ESS of a half-chain below which it is so, and too short anyway.
_TAILS = (0.05, 0.95)  # The quantiles of the tail ESS.
_FLAT = 1e-24  # A variance below this share of the draws' own is rounding error.


def _arviz() -> Any:
    from arviz_stats.base import array_stats  # It takes most of a second.

    return array_stats


def halves(draws: np.ndarray) -> list[np.ndarray]:
    """The first and last half of every chain, as views."""
    half = draws.shape[1] // 2
    return [*draws[:, :half], *draws[:, draws.shape[1] - half :]]


@dataclass(frozen=True)
class Series:
    """A function of the draws in each half-chain, as the means of blocks of `width` draws."""

    means: np.ndarray  # (half-chains, blocks)
    width: int
    variance: float  # Of single draws, over all half-chains.

    @property
    def size(self) -> int:
        return self.means.size * self.width

    def _merged(self, blocks: int) -> "Series":
        pieces, length = self.means.shape
        means = self.means[:, : length - length % blocks].reshape(pieces, -1, blocks).mean(axis=2)
        return Series(means, self.width * blocks, self.variance)

    def ess(self) -> float:
        """As in arviz, it is at most size × log₁₀ size."""
        spread = float(self.means.var())
        most = self.size * log10(self.size)
        if spread <= _FLAT * self.variance:
            return most
        if self.means.shape[1] >= 4 * _COARSE:  # Long enough for merging to save time.
            # arviz sums the lags in a Python loop, which takes seconds if they never die away.
            coarse = self._merged(self.means.shape[1] // _COARSE)
            if (ess := coarse.ess()) < _SLUGGISH * len(self.means):
                return ess
        blocks = float(_arviz().ess(self.means / sqrt(spread), method="identity"))
        return min(blocks * self.variance / spread, most)

    def uncapped_ess(self) -> float:
        """Strongly antithetic chains beat arviz's cap. In the means of blocks, most of the cancelling is done."""
        ess, (pieces, length) = self.ess(), self.means.shape
        if ess < 0.999 * self.size * log10(self.size) or length < 16:  # Not at the cap, or too short for blocks.
            return ess
        blocks = self._merged(2 * round(length ** (1 / 3) / 2)).means  # An even width, near the cube root.
        spread = float(blocks.var())
        # One draw more or less moves a chain's mean by about sd / length, which no cancellation removes.
        most = 2 * self.size**2 / pieces
        if spread <= _FLAT * self.variance:
            return most
        return min(Series(blocks, 1, spread).ess() * self.variance / spread, most)

    def rhat(self) -> float:
        between = float(self.means.mean(axis=1).var())
        within = self.variance - between
        if within <= 1e-12 * self.variance:  # Only rounding error is left: each half-chain is flat.
            return np.inf if self.variance else 0.0
        if self.width == 1:
            return float(_arviz().rhat(self.means, method="identity"))
        return sqrt(1 + between / within * len(self.means) / (len(self.means) - 1))

    def stretches(self) -> "Series":
        """In 16 or more equal stretches, as if each were a half-chain."""
        pieces, length = self.means.shape
        cuts = -(-16 // pieces)
        return Series(self.means[:, : length - length % cuts].reshape(pieces * cuts, -1), self.width, self.variance)

    def coarser(self) -> "Series":
        """In wider blocks, which even out an oscillation that would cut the sum over lags short."""
        return self._merged(max(1, min(16, self.means.shape[1] // 30)))

    def ess_within(self) -> float:
        """What one half-chain is worth if the differences between them are ignored."""
        centres = self.means.mean(axis=1, keepdims=True)
        return Series(self.means - centres, self.width, self.variance - float(centres.var())).ess() / len(centres)


class Views(NamedTuple):
    """The draws as each diagnostic sees them."""

    plain: Series
    ranked: Series  # Normal scores of the ranks.
    folded: Series  # The same, of the distances from the median.
    lower: Series  # Whether a draw is at or below the 5% quantile.
    upper: Series  # Likewise for 95%.


def _scores(counts: np.ndarray) -> np.ndarray:
    """The normal score of each class's average rank, with the offsets of Blom (1958)."""
    ranks = counts.cumsum() - (counts - 1) / 2
    return scipy.special.ndtri((ranks - 3 / 8) / (counts.sum() + 1 / 4))


def _table(found: Tally, counts: np.ndarray) -> np.ndarray:
    """The ranked, folded, lower and upper value of each class, when `counts` of them are in the halves."""
    values = found.lows + (found.highs - found.lows) / 2
    ends = counts.cumsum()
    median = values[ends.searchsorted([(ends[-1] + 1) // 2, ends[-1] // 2 + 1])].mean()
    distance = np.unique(abs(values - median), return_inverse=True)[1]
    folded = _scores(np.bincount(distance, counts))[distance]
    # Where a quantile is the greatest level nothing lies above it, so that level is itself the tail.
    tails = [(found.lows <= cut) & (found.lows < found.lows[-1]) for cut in found.quantiles(_TAILS)]
    return np.stack([_scores(counts), folded, *tails], axis=1)


def views(draws: np.ndarray, found: Tally) -> Views:
    """A short trace draw by draw. A long one in blocks, about 16 or more to a half-chain however many there are."""
    if draws.size <= DIRECT:
        codes = np.array(halves(found.codes))
        table = _table(found, np.bincount(codes.ravel(), minlength=len(found.lows)))
        columns = (found.lows - found.grid.centre) * found.grid.scale, *table.T
        return Views(*(Series(values, 1, float(values.var())) for values in (column[codes] for column in columns)))
    parts = halves(draws)
    width = 2 * -(-len(parts[0]) // max(16, 2 * BLOCKS // len(parts)))  # Even, so that alternation cancels.
    table, counts = _table(found, found.pooled), found.pooled
    on_grid = np.zeros((2 * passes.SIDE, 4))
    on_grid[found.codes] = table
    sums = np.empty((len(parts), 5, len(parts[0]) // width))
    for part, out in zip(parts, sums, strict=True):
        passes.block_sums(frozen(part), found.grid, on_grid, width, out)
    variances = np.average((table - np.average(table, axis=0, weights=counts)) ** 2, axis=0, weights=counts)
    variances = np.r_[(found.sd * found.grid.scale) ** 2, variances]
    return Views(*(Series(sums[:, i] / width, width, float(variance)) for i, variance in enumerate(variances)))


def autocorrelation(draws: np.ndarray, reach: int, points: int = 60) -> tuple[np.ndarray, np.ndarray] | None:
    """Up to about `points` lags from 0 to `reach`, and the chains' autocorrelation there. None if they are flat.

    Lags that are multiples of k are those of every k-th draw, so a long trace needs only a bounded part,
    though at least 4 draws for each lag. k is odd, so that an alternating chain still alternates.
    """
    stride = (reach // points) | 1
    part = np.array(draws[:, ::stride][:, -max(DIRECT // len(draws), 4 * points) :], float)
    with np.errstate(all="ignore"):
        part = part - part[:, :1]
        part *= passes.unit(abs(part).max(initial=0))
    if part.shape[1] < 4 or not np.isfinite(part).all() or not part.any():
        return None
    covariance = _arviz().autocov(part, axis=1).mean(axis=0)[: reach // stride + 1]
    return np.arange(len(covariance)) * stride, covariance / covariance[0]
