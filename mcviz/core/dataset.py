"""Users' data as a parameter's value."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from mcviz.core.reading import Reading


def _own(array: ArrayLike) -> np.ndarray:
    """A copy, unless nothing can change it: chains may take much of the memory."""
    frozen = isinstance(array, np.ndarray) and array.flags.owndata and not array.flags.writeable
    return np.array(array, order="C", copy=None if frozen else True)


class Dataset:
    """Named read-only arrays of numbers or text. Equal contents make equal datasets, whatever the source."""

    def __init__(
        self, name: str, arrays: Mapping[str, ArrayLike], path: str | None = None, reading: Reading | None = None
    ) -> None:
        self.name, self.path, self.reading = name, path, reading
        self.arrays = MappingProxyType({key: _own(array) for key, array in arrays.items()})
        for array in self.arrays.values():
            array.flags.writeable = False

    @cached_property
    def digest(self) -> bytes:
        digest = hashlib.sha256()
        for key, array in sorted(self.arrays.items()):
            digest.update(f"{key}{array.dtype}{array.shape}".encode())
            digest.update(array.data)
        return digest.digest()

    def __getitem__(self, key: str) -> np.ndarray:
        return self.arrays[key]

    def __eq__(self, other: object) -> bool:
        if self is other or not isinstance(other, Dataset):
            return self is other
        return self._shapes() == other._shapes() and self.digest == other.digest

    def _shapes(self) -> frozenset[tuple[str, tuple[int, ...]]]:
        """They tell most datasets apart, such as the states of a growing file, without a pass over the values."""
        return frozenset((key, array.shape) for key, array in self.arrays.items())

    def __hash__(self) -> int:
        return hash(self._shapes())

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Dataset, (self.name, dict(self.arrays), self.path)

    def __repr__(self) -> str:
        return f"Dataset({self.name!r})"
