"""The size of a window's batches, where other threads keep taking the GIL."""

from mcviz.core.batch_sizer import BatchSizer

_SURE = 0.001  # Seconds of work, at the best rate seen, that a batch always has.
_LONG = 0.025  # Seconds. Two such batches in a row are real work.


class SteadySizer(BatchSizer):
    """While a model compiles, any batch waits some milliseconds for the GIL. Shrinking it would only stop the run."""

    def __init__(self) -> None:
        super().__init__()
        self._fewest, self._was_long = 0, False

    def record(self, steps: int, seconds: float) -> None:
        super().record(steps, seconds)
        if seconds > _LONG and self._was_long:
            self._fewest = min(self._fewest, steps) // 4
        self._fewest = max(self._fewest, min(int(steps * _SURE / max(seconds, 1e-9)), 16 * steps))
        self._was_long = seconds > _LONG

    def batch(self, seconds: float) -> int:
        return max(super().batch(seconds), self._fewest)
