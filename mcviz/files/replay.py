"""Recomputing a saved experiment, and checking it against what was saved."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mcviz.core.errors import InputError
from mcviz.core.trace import Trace

Advance = Callable[[Any, int], None]  # Takes an experiment so many steps further.

_ROWS = 1 << 16  # Compared at a time.


class NotReproduced(InputError):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"the replay differs from the saved results {where}: the file was altered, or another release, "
            "version of the model or kind of processor made it"
        )


def replay(stored: Any, advance: Advance = lambda experiment, steps: experiment.finish(steps)) -> Any:
    """A new experiment with the same results, a run's bit for bit; otherwise NotReproduced says where they part."""
    return stored.replay(advance)


def check_trace(old: Trace, new: Trace) -> None:
    bits = f"u{old.array.itemsize}"  # As bits, NaN equals itself and −0 is not 0.
    ours, theirs = new.array.view(bits), old.array.view(bits)
    for first in range(0, old.rows, _ROWS):
        differs = (ours[:, first : first + _ROWS] != theirs[:, first : first + _ROWS]).any(axis=(0, 2))
        if differs.any():
            raise NotReproduced(f"from step {(first + int(np.argmax(differs)) + 1) * old.thin:,}")


def agree(old: Any, new: Any) -> bool:
    """A study's results are statistics, whose last digits depend on the order in which the processor adds."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return old.keys() == new.keys() and all(agree(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(agree, old, new))
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-14)  # The nine digits that the manual promises.
    return bool(old == new)
