"""Advancing an experiment with a progress bar, and stopping between batches on Ctrl-C."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from mcviz.core.batch_sizer import BatchSizer
from mcviz.engine.experiment import Experiment

_BATCH_SECONDS = 0.1  # How long Ctrl-C may wait.
_PATIENCE = 1.0  # Seconds of work before a bar appears.


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised between two batches, where the experiment is whole and can be saved."""


def new_bar(**settings: Any) -> Any:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its watchdog thread would outlive the command.
    return tqdm(**settings)


class Progress:
    """Takes experiments towards step `total`, if that is known. `at_stop(experiment)` is called at each of `stops`."""

    def __init__(
        self, total: int | None, quiet: bool, stops: Sequence[int], at_stop: Callable[[Experiment], None]
    ) -> None:
        self._total, self._quiet, self._at_stop = total, quiet, at_stop
        self._stops = list(stops)
        self._bar: Any = None
        self._worked = 0.0
        self._asked_to_stop = False

    def advance(self, experiment: Experiment, steps: int, **keywords: Any) -> None:
        sizer, end = BatchSizer(), experiment.step + steps
        try:
            with self._catching_signals():
                experiment.advance(0)  # Compiling is not progress.
                self._visit(experiment)
                while experiment.step < end:
                    count = min(sizer.batch(_BATCH_SECONDS), min([end, *self._stops[:1]]) - experiment.step)
                    began = perf_counter()
                    experiment.advance(count, **keywords)
                    sizer.record(count, seconds := perf_counter() - began)
                    self._worked += seconds
                    self._visit(experiment)
        finally:
            experiment.suspend()

    def _visit(self, experiment: Experiment) -> None:
        if self._asked_to_stop:
            raise Interrupted
        if self._stops and self._stops[0] <= experiment.step:
            self._stops = [stop for stop in self._stops if stop > experiment.step]
            self._at_stop(experiment)
        if self._bar is None and self._worked > _PATIENCE and not self._quiet:
            jobs, log = experiment.background, not sys.stderr.isatty()
            self._bar = new_bar(
                desc=experiment.spec.name, total=self._total, initial=experiment.step, leave=log,
                unit=" jobs" if jobs else " steps", unit_scale=not jobs, mininterval=10 if log else 0.1, miniters=0,
            )  # fmt: skip
        if self._bar is not None:
            self._bar.update(experiment.step - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def ask(*_: object) -> None:
            if self._asked_to_stop:  # A second time: do not wait for the batch.
                raise KeyboardInterrupt
            self._asked_to_stop = True

        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        before = {number: signal.signal(number, ask) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
