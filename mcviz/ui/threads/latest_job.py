"""A thread for jobs of which only the newest matters."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from time import perf_counter, thread_time
from typing import Any

_URGENT_GAP = 0.15  # Seconds between urgent jobs of low priority, which a drag would make continuous.
_GAP = 0.3  # Seconds between other jobs.
_DUTY = 0.15  # The share of one core that those may take.


def lower_priority() -> None:
    """Let others go before this thread and those that it starts. Only Linux gives threads their own niceness."""
    if sys.platform == "linux":
        os.nice(4)  # Any more, and a busy machine would starve it.


class LatestJobThread(threading.Thread):
    """Runs jobs one at a time, skipping all but the newest of those that wait."""

    def __init__(self, low_priority: bool = False) -> None:
        super().__init__(name="mcviz-latest-job", daemon=True)
        self._low_priority = low_priority
        self._changed = threading.Condition()
        self._waiting: tuple[Callable[[], Any], Future] | None = None
        self._began = self._cost = 0.0
        self._urgent = self._closed = False
        self.start()

    def submit(self, job: Callable[[], Any], urgent: bool = True) -> Future:
        future: Future = Future()
        with self._changed:
            self._skip()
            self._waiting = job, future
            self._urgent |= urgent
            self._changed.notify()
        return future

    def _skip(self) -> None:
        if self._waiting:
            self._waiting[1].set_result(None)
        self._waiting = None

    def close(self) -> None:
        with self._changed:
            self._skip()
            self._closed = True
            self._changed.notify()

    def run(self) -> None:
        if self._low_priority:
            lower_priority()
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            gap = max(_GAP, self._cost / _DUTY)
            self._changed.wait_for(lambda: self._urgent or self._closed, self._began + gap - perf_counter())
            if self._low_priority:
                self._changed.wait_for(lambda: self._closed, self._began + _URGENT_GAP - perf_counter())
            if not self._waiting:
                return False
            (job, future), self._waiting, self._urgent = self._waiting, None, False
        self._began, worked = perf_counter(), thread_time()
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
        # One that costs far more than the last was probably importing or compiling.
        self._cost = min(thread_time() - worked, 4 * self._cost + _GAP / 3)
        return True
