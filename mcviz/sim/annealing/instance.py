"""A lattice's couplings and fields as whole numbers, so that energies are summed and compared without rounding."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcviz.core.jit import kernel

DECIMALS = 6  # Values with no more decimals than this are held exactly.
_DIVISIBLE = 5040  # So are simple fractions of the smallest value: every number up to 10 divides it.
_BITS = 60  # Σ|J| + Σ|h| stays within this many bits, so twice any sum fits in an int64.
_ROUNDING = 6e-16  # The relative error that a few roundings of a float leave.


@kernel
def _energy(weights: np.ndarray, spins: np.ndarray) -> int:
    """H = −ΣJₛₜxₛxₜ − Σhₛxₛ (§2, §5), with bonds that wrap round.

    `weights` is (3, rows, columns): right, down and field. `spins` is (rows, columns), of ±1.
    """
    total = 0
    for i in range(len(spins)):
        row, below = spins[i], spins[(i + 1) % len(spins)]
        right, down, field = weights[0, i], weights[1, i], weights[2, i]
        beside = row[1:]
        for j in range(len(beside)):
            total -= right[j] * row[j] * beside[j]
        for j in range(len(row)):
            total -= row[j] * (down[j] * below[j] + field[j])
        total -= right[-1] * row[-1] * row[0]
    return total


def _scale(sizes: np.ndarray) -> float:
    """A factor that makes these whole numbers. One that keeps relations like 0.1 + 0.2 = 0.3 is tried first."""
    total = float(sizes.sum())
    finest = 2.0 ** min(_BITS - math.frexp(total)[1], 900)  # The cap keeps it finite for the tiniest values.
    for scale in (10.0**DECIMALS, _DIVISIBLE / float(sizes.min(initial=1e300))):  # There may be no sizes.
        if scale <= finest and (abs(np.rint(sizes * scale) / scale - sizes) <= _ROUNDING * sizes).all():
            return scale
    return finest


@dataclass(frozen=True, eq=False)
class Instance:
    """H = −ΣJxx − Σhx in units of 1/`scale`. Free edges are wrap-around couplings of zero."""

    weights: np.ndarray  # Right, down and field: (3, rows, columns).
    scale: float
    offset: int  # On a periodic lattice one site wide, each site's bond to itself adds a constant.

    @classmethod
    def of(cls, right: np.ndarray, down: np.ndarray, field: np.ndarray, periodic: bool) -> "Instance":
        values = np.stack([right, down, field], dtype=float)
        if not periodic:
            values[0, :, -1] = values[1, -1] = 0
        scale = _scale(abs(values[values != 0]))
        whole = np.rint(values * scale)
        # Half the width is nearly twice the speed. A site's energy is the sum of five weights.
        weights = whole.astype(np.int32 if 5 * abs(whole).max() < 2**31 else np.int64)
        offset = 0
        for bonds, length in zip(weights[:2], weights.shape[:0:-1], strict=True):
            if length == 1:
                offset -= int(bonds.sum(dtype=np.int64))
                bonds[...] = 0
        return cls(weights, scale, offset)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.weights.shape[1:]

    @property
    def sites(self) -> int:
        return self.weights[0].size

    @cached_property
    def has_field(self) -> bool:
        return bool(self.weights[2].any())

    @cached_property
    def wraps(self) -> tuple[bool, bool]:
        """Whether the last row is coupled to the first, and the last column to the first."""
        return bool(self.weights[1, -1].any()), bool(self.weights[0, :, -1].any())

    def bonds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The two sites, numbered row by row, and the weight of every coupling that is not zero."""
        site = np.arange(self.sites, dtype=np.int32).reshape(self.shape)
        others = np.stack([np.roll(site, -1, axis=1), np.roll(site, -1, axis=0)])
        present = self.weights[:2] != 0
        return np.stack([site, site])[present], others[present], self.weights[:2][present].astype(np.int64)

    def energy(self, spins: np.ndarray) -> int:
        return self.offset + _energy(self.weights, spins)

    def energy_per_spin(self, spins: np.ndarray) -> float:
        return float(self.per_spin(self.energy(spins)))

    def per_spin(self, energy: int | np.ndarray) -> np.ndarray:
        """The one way from whole numbers to reported energies. It never reverses their order."""
        return np.divide(energy, self.scale * self.sites)
