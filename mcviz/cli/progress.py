"""Advancing an experiment with a progress bar, and stopping between batches on Ctrl-C."""

import signal
import sys
import threading
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

from mcviz.core.batch_sizer import BatchSizer
from mcviz.engine.experiment import Experiment

_BATCH_SECONDS = 0.1  # How long Ctrl-C may wait.
_PATIENCE = 1.0  # Seconds of work before a bar appears.
# Ctrl-C, `kill`, and a terminal that closes: SIGHUP, or on Windows SIGBREAK.
_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised between two batches, where the experiment is whole and can be saved."""


def new_bar(**settings: Any) -> Any:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its watchdog thread would outlive the command.
    return tqdm(**settings)


class Stopper:
    """While it is open, a signal to stop only sets `asked`. A second Ctrl-C does not wait."""

    asked = False

    def __enter__(self) -> "Stopper":
        numbers = _STOPS if threading.current_thread() is threading.main_thread() else ()
        heeded = (number for number in numbers if signal.getsignal(number) != signal.SIG_IGN)  # As under nohup.
        self._before = {number: signal.signal(number, self._ask) for number in heeded}
        return self

    def _ask(self, number: int, _: object) -> None:
        if self.asked and number in (signal.SIGINT, signal.SIGTERM):
            raise KeyboardInterrupt
        self.asked = True

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)


class Progress:
    """Takes experiments towards step `total`, if that is known. `at_stop(experiment)` is called at each of `stops`."""

    def __init__(
        self,
        total: int | None,
        quiet: bool,
        stops: Sequence[int],
        at_stop: Callable[[Experiment], None],
        stopper: Stopper,
        explained: bool = False,
    ) -> None:
        self._explained = explained  # Whether the last step of each batch is kept, to be explained.
        self._total, self._quiet, self._at_stop = total, quiet, at_stop
        self._stops = list(stops)
        self._bar: Any = None
        self._worked = 0.0
        self._stopper = stopper

    def advance(self, experiment: Experiment, steps: int, **keywords: Any) -> None:
        sizer, end = BatchSizer(), experiment.step + steps
        try:
            experiment.advance(0)  # Compiling is not progress.
            self._visit(experiment)
            while experiment.step < end:
                count = min(sizer.batch(_BATCH_SECONDS), min([end, *self._stops[:1]]) - experiment.step)
                began = perf_counter()
                if self._explained and not keywords:
                    experiment.advance_explained(count)
                else:
                    experiment.advance(count, **keywords)
                sizer.record(count, seconds := perf_counter() - began)
                self._worked += seconds
                self._visit(experiment)
        finally:
            experiment.suspend()

    def _visit(self, experiment: Experiment) -> None:
        if self._stopper.asked:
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
