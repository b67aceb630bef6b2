"""One step of a run, kept so that it can be explained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from mcviz.core.spec import P

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Transition(Generic[P]):
    """Copies of each chain's state on both sides of a step, from which its random numbers can be drawn again.

    The kernels record nothing for it, so they are as fast and give the same trace whether or not it is kept.
    """

    params: P
    step: int  # Counted from 1.
    before: Sequence[Any]
    after: Sequence[Any]
    rows: np.ndarray  # What the step recorded, even if thinning drops it: (chains, columns).
    _replays: dict[object, Any] = field(default_factory=dict)

    def replayed(self, replay: "Callable[[Transition[P]], T]") -> T:
        """What `replay` finds, worked out once for all the frames that show it. It must leave the states alone."""
        if replay not in self._replays:
            self._replays[replay] = replay(self)
        return self._replays[replay]
