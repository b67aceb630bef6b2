"""A lattice cut into 8×8 tiles, each one word: site (row, column) of a tile is bit 8 × row + column."""

import numpy as np


def pack(spins: np.ndarray) -> np.ndarray:
    """The tiles in reading order. Places beyond the lattice are 0."""
    bits = np.packbits(spins, axis=1, bitorder="little")
    rows, across = bits.shape
    whole = np.zeros((-(-rows // 8) * 8, across), np.uint8)
    whole[:rows] = bits
    return whole.reshape(-1, 8, across).transpose(0, 2, 1).copy().reshape(-1).view(np.uint64)


def toggle(tiles: np.ndarray, spins: np.ndarray, digit: int = 0) -> None:
    """Flip a binary digit of the spins that are set in `tiles`. Only their rows are touched, so few cost little."""
    across = -(-spins.shape[1] // 8)
    bands = np.flatnonzero(tiles.reshape(-1, across).any(axis=1))
    if len(bands):
        first, last = bands[0], bands[-1] + 1
        part = spins[8 * first : 8 * last]
        bits = tiles.view(np.uint8).reshape(-1, across, 8)[first:last].transpose(0, 2, 1).reshape(-1, across)
        flips = np.unpackbits(bits[: len(part)], axis=1, count=spins.shape[1], bitorder="little")
        part ^= flips * np.uint8(1 << digit) if digit else flips
