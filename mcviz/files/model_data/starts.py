"""Several sets of starting values in one Dataset. A lone set has plain names; the second of several has "2/name"."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mcviz.files.model_data.arrays import Arrays

_KEY = re.compile(r"([0-9]{1,9})/(.*)")


def packed(sets: Sequence[Arrays]) -> Arrays:
    if len(sets) == 1 or not any(sets):
        return sets[0] if sets else {}
    nothing = {"": np.empty(0)}  # An empty set still takes its turn.
    return {f"{k}/{name}": array for k, each in enumerate(sets, 1) for name, array in (each or nothing).items()}


def sets_of(arrays: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The sets in order. There is always one."""
    keys = [key for name in arrays if isinstance(name, str) and (key := _KEY.fullmatch(name))]
    if not keys or len(keys) < len(arrays):
        return [dict(arrays)]
    sets: dict[int, dict[str, Any]] = {number: {} for number in sorted({int(key[1]) for key in keys})}
    for key in keys:
        if key[2]:
            sets[int(key[1])][key[2]] = arrays[key[0]]
    return list(sets.values())
