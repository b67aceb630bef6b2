"""A read-only mapping whose keys are known before its values are worked out."""

from collections.abc import Collection, Iterator, Mapping
from typing import TypeVar

V = TypeVar("V")


class Keyed(Mapping[str, V]):
    """A subclass sets `_keys` and defines `__getitem__`."""

    _keys: Collection[str]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
