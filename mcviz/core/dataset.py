"""Users' data as a parameter's value."""

import hashlib
from collections.abc import Mapping
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike


class Dataset:
    """Named read-only arrays of numbers or text. Equal contents make equal datasets, whatever the source."""

    def __init__(self, name: str, arrays: Mapping[str, ArrayLike], path: str | None = None) -> None:
        self.name, self.path = name, path
        self.arrays = MappingProxyType({key: np.array(array, order="C") for key, array in arrays.items()})
        digest = hashlib.sha256()
        for key, array in sorted(self.arrays.items()):
            array.flags.writeable = False
            digest.update(f"{key}{array.dtype}{array.shape}".encode())
            digest.update(array.data)
        self._digest = digest.digest()

    def __getitem__(self, key: str) -> np.ndarray:
        return self.arrays[key]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Dataset, (self.name, dict(self.arrays), self.path)

    def __repr__(self) -> str:
        return f"Dataset({self.name!r})"
