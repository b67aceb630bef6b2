"""Recomputing a saved experiment, and checking it against what was saved."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mcviz.core.errors import InputError
from mcviz.core.trace import Trace

Advance = Callable[[Any, int], None]  # Takes an experiment so many steps further.

_ROWS = 1 << 16  # Compared at a time.
_DIGITS = 1e-9  # The nine that the manual promises.


class NotReproduced(InputError):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"the replay differs from the saved results {where}: the file was altered, or another release, "
            "version of the model or kind of processor made it"
        )


def replay(stored: Any, advance: Advance = lambda experiment, steps: experiment.finish(steps)) -> Any:
    """A new experiment with the same results; otherwise NotReproduced says where they part."""
    return stored.replay(advance)


def check_trace(old: Trace, new: Trace, flags: Sequence[str] = ()) -> bool:
    """Whether they are the same bit for bit. They need not be: systems round exp and log differently.

    Nor need they agree in these `flags`, which the old trace may have begun to record later, or never.
    """
    bits, identical = f"u{old.array.itemsize}", old.array.shape[2] == new.array.shape[2]
    own = sum(name not in flags for name in list(old)[: old.array.shape[2]])
    for first in range(0, old.rows, _ROWS):
        theirs, ours = (trace.array[:, first : first + _ROWS] for trace in (old, new))
        if identical and (ours.view(bits) == theirs.view(bits)).all():
            continue
        identical, theirs, ours = False, theirs[..., :own], ours[..., :own]
        # Near zero, rounding errors are those of the column's other values.
        floor = _DIGITS * np.nan_to_num(np.median(abs(theirs), axis=(0, 1)), posinf=0)
        if (differs := ~np.isclose(ours, theirs, _DIGITS, floor, equal_nan=True).all(axis=(0, 2))).any():
            raise NotReproduced(f"from step {(first + int(np.argmax(differs)) + 1) * old.thin:,}")
    return identical


def agree(old: Any, new: Any) -> bool:
    """A study's results are statistics, whose last digits depend on the order in which the processor adds."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return old.keys() == new.keys() and all(agree(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(agree, old, new))
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=_DIGITS, abs_tol=1e-14)
    return bool(old == new)
