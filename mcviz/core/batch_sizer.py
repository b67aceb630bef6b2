"""Choosing how many steps fit in a short time."""


class BatchSizer:
    """Learns what a step costs from the batches it is told about."""

    def __init__(self) -> None:
        self._steps = 0
        self._seconds = 1.0
        self._least = 0.0  # Seconds a step.

    def record(self, steps: int, seconds: float) -> None:
        self._least = min(2 * self._least or seconds, seconds / max(steps, 1))
        # A tiny batch is mostly overhead, so it may only correct the estimate upwards or if it ran long.
        if steps >= self._steps or seconds > self._seconds or steps * self._seconds > self._steps * seconds:
            self._steps, self._seconds = steps, max(seconds, 1e-9)  # A coarse clock may read zero.

    def batch(self, seconds: float) -> int:
        """Steps that should take about `seconds`. It grows in stages, as costs can change along a run."""
        return max(1, min(int(self._steps * seconds / self._seconds), 16 * self._steps))

    def cost(self, steps: int) -> float:
        """Seconds for `steps`, by the best of the latest batches: a wait for another thread can make any look dear."""
        return steps * self._least
