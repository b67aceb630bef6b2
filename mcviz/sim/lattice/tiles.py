"""A lattice cut into 8×8 tiles, each one word: site (row, column) of a tile is bit 8 × row + column."""

import numpy as np


def pack(spins: np.ndarray) -> np.ndarray:
    """The tiles in reading order. Places beyond the lattice are 0."""
    bits = np.packbits(spins, axis=1, bitorder="little")
    rows, across = bits.shape
    whole = np.zeros((-(-rows // 8) * 8, across), np.uint8)
    whole[:rows] = bits
    return whole.reshape(-1, 8, across).transpose(0, 2, 1).copy().reshape(-1).view(np.uint64)


def unpack(tiles: np.ndarray, spins: np.ndarray) -> None:
    rows, columns = spins.shape
    across = -(-columns // 8)
    bits = tiles.view(np.uint8).reshape(-1, across, 8).transpose(0, 2, 1).reshape(-1, across)
    spins[...] = np.unpackbits(bits[:rows], axis=1, count=columns, bitorder="little")
