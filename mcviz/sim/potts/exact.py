"""The Potts model's transition on the square lattice (Baxter, 1973), and small tori, solved by counting states."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mcviz.core.jit import kernel

MOST_CONTINUOUS = 4  # With more colours the transition is of first order.
# γ/ν, β/ν and ν.
EXPONENTS = {2: (7 / 4, 1 / 8, 1.0), 3: (26 / 15, 2 / 15, 5 / 6), 4: (7 / 4, 1 / 8, 2 / 3)}
_TERMS = np.arange(1, 200)  # Of series that fall as exp(−2nθ), with θ at least 0.48.


def critical(q: int) -> float:
    return 1 / math.log(1 + math.sqrt(q))


class Coexistence(NamedTuple):
    """The two phases of the infinite lattice at a first-order T_c."""

    ordered: float  # Their energies per site.
    disordered: float
    length: float  # The disordered phase's correlation length, to within a few percent.

    @property
    def latent_heat(self) -> float:
        return self.disordered - self.ordered


@lru_cache
def coexistence(q: int) -> Coexistence | None:
    if q <= MOST_CONTINUOUS:
        return None
    theta, middle = math.acosh(math.sqrt(q) / 2), 1 + 1 / math.sqrt(q)
    half_jump = middle * math.tanh(theta / 2) * float(np.prod(np.tanh(_TERMS * theta) ** 2))
    return Coexistence(-middle - half_jump, half_jump - middle, math.sqrt(2) / 16 * math.exp(math.pi**2 / 2 / theta))


def countable(q: int, size: int) -> bool:
    """Whether the states can be counted in about a tenth of a second."""
    return size <= 3 or (size == 4 and q <= 3)


@kernel
def _count(q: int, earlier: np.ndarray, counts: np.ndarray) -> None:
    """Add every state to counts[equal pairs, sites of the commonest colour].

    Colours are used in order, so one partition of the sites into k colours stands for q!/(q − k)! states.
    earlier[s, t] is the number of bonds between site s and a site t before it.
    """
    sites = len(earlier)
    colour, used, equal = np.zeros((3, sites + 1), np.int64)  # The last two are of the sites before each.
    held, ways = np.zeros(q + 1, np.int64), np.ones(q + 1)
    for k in range(q):
        ways[k + 1] = ways[k] * (q - k)
    site = 0
    while site >= 0:
        if site == sites or colour[site] > min(used[site], q - 1):
            if site == sites:
                counts[equal[site], held.max()] += ways[used[site]]
            site -= 1
            held[colour[site]] -= 1
            colour[site] += 1
            continue
        held[colour[site]] += 1
        equal[site + 1], used[site + 1], colour[site + 1] = equal[site], max(used[site], colour[site] + 1), 0
        for other in range(site):
            equal[site + 1] += earlier[site, other] * (colour[other] == colour[site])
        site += 1


@lru_cache(maxsize=16)
def count_states(q: int, size: int) -> np.ndarray:
    sites = np.arange(size**2).reshape(size, size)
    bonds, counts = np.zeros((size**2, size**2), np.int64), np.zeros((2 * size**2 + 1, size**2 + 1))
    for axis in (0, 1):
        bonds[sites, np.roll(sites, 1, axis)] += 1
    _count(q, bonds + bonds.T, counts)
    return counts


def order_of(commonest: np.ndarray, q: int, size: int) -> np.ndarray:
    return (q * commonest - size**2) / ((q - 1) * size**2)


def joint_law(q: int, size: int, temperature: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every possible pair of energy and order, and its probability."""
    counts = count_states(q, size)
    equal, commonest = np.nonzero(counts)
    weights = counts[equal, commonest] * np.exp((equal - equal.max()) / temperature)
    return -equal / size**2, order_of(commonest, q, size), weights / weights.sum()
