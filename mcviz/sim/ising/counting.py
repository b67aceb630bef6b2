"""Small lattices, solved for any temperature and field by counting their states with a transfer matrix."""

from functools import lru_cache

import numpy as np

LARGEST = {"periodic": 6, "free": 8}  # Each takes about half a second to count, once.


def _unlike(row: np.ndarray | int, size: int, periodic: bool) -> np.ndarray:
    """Unlike bonds within a row whose spins are the bits of a number."""
    return np.bitwise_count((row ^ (row >> 1 | (row & 1) << size - 1)) % (1 << size - (not periodic)))


def _add_rows(counts: np.ndarray, size: int, periodic: bool) -> np.ndarray:
    """Extend counts[latest row, unlike bonds, spins up] from one row to all, replacing a spin at a time."""
    for _ in range(size - 1):
        for column in range(size):
            _, bonds, ups = counts.shape
            old = counts.reshape(-1, 2, 1 << column, bonds, ups)
            new = np.zeros((*old.shape[:3], bonds + 1, ups + 1))
            for spin in (0, 1):
                new[:, spin, :, :-1, spin : ups + spin] = old[:, spin]
                new[:, spin, :, 1:, spin : ups + spin] += old[:, 1 - spin]
            counts = new.reshape(-1, bonds + 1, ups + 1)
        counts = _shifted(counts, _unlike(np.arange(1 << size), size, periodic), size)
    return counts


def _shifted(counts: np.ndarray, extra: np.ndarray, most: int) -> np.ndarray:
    """Give each row's states that many more unlike bonds."""
    rows, bonds, ups = counts.shape
    moved = np.zeros((rows, bonds + most, ups))
    for row, shift in enumerate(extra.tolist()):
        moved[row, shift : bonds + shift] = counts[row]
    return moved


@lru_cache(maxsize=16)
def count_states(size: int, periodic: bool) -> np.ndarray:
    """How many states have each number of unlike bonds (first axis) and of spins up (second axis)."""
    rows = np.arange(1 << size)
    first = np.zeros((len(rows), size + 1, size + 1))
    first[rows, _unlike(rows, size, periodic), np.bitwise_count(rows)] = 1
    if not periodic:
        return _add_rows(first, size, periodic).sum(axis=0)
    # The last row must meet the first, so each first row is followed alone. Its rotations count the same.
    necklaces = np.min([(rows >> turn | rows << size - turn) % len(rows) for turn in range(size)], axis=0)
    total = np.zeros((2 * size**2 + 1, size**2 + 1))
    for row, rotations in zip(*np.unique(necklaces, return_counts=True), strict=True):
        counts = _add_rows(first * (rows == row)[:, None, None], size, periodic)
        total += rotations * _shifted(counts, np.bitwise_count(rows ^ row), size).sum(axis=0)
    return total


def joint_law(
    size: int, periodic: bool, temperature: float, field: float, coupling: int = 1, only: int | None = None
) -> tuple[np.ndarray, ...]:
    """Every possible pair of energy and magnetisation per spin, and its probability. `only` fixes the spins up."""
    counts = count_states(size, periodic)
    unlike, ups = np.nonzero(counts if only is None else counts * (np.arange(size**2 + 1) == only))
    sites = size**2
    magnet = 2 * ups - sites
    energy = coupling * (2 * unlike - 2 * size * (size - (not periodic))) - field * magnet
    weights = counts[unlike, ups] * np.exp((energy.min() - energy) / temperature)
    return energy / sites, magnet / sites, weights / weights.sum()
