"""Recomputing a saved run from its seed and events, and checking it against what was saved."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from mcviz.core.errors import InputError
from mcviz.engine.run import Run
from mcviz.studies.batch import Batch

E = TypeVar("E", bound=Run | Batch)
_ROWS = 1 << 16  # Compared at a time.


class NotReproduced(InputError):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"the replay differs from the saved results {where}: the file was altered, or another release or "
            "kind of processor made it"
        )


def _advance(experiment: Run | Batch, steps: int) -> None:
    if isinstance(experiment, Batch):
        experiment.finish()
    else:
        experiment.advance(steps)


def replay(stored: E, advance: Callable[[Any, int], None] = _advance) -> E:
    """A new experiment with the same results, a run's bit for bit; otherwise NotReproduced says where they part."""
    again: Any = _replay_run(stored, advance) if isinstance(stored, Run) else _replay_batch(stored, advance)
    return again


def _replay_run(stored: Run, advance: Callable[[Any, int], None]) -> Run:
    setup = {name: getattr(stored, name) for name in ("seed", "chains", "thin", "memory")}
    run = Run(stored.spec, **setup, **stored.initial)
    for event in stored.events:
        advance(run, event.step - run.step)
        if event.action == "set":
            run.set(**{**run.params, **event.arguments})  # Naming every value leaves none to be implied.
        else:
            run.act(event.action, **event.arguments)
    advance(run, stored.step - run.step)
    run.set(**stored.params)  # Changes of view are not events.
    bits = f"u{run.trace.array.itemsize}"  # As bits, NaN equals itself and −0 is not 0.
    ours, theirs = run.trace.array.view(bits), stored.trace.array.view(bits)
    for first in range(0, run.trace.rows, _ROWS):
        differs = (ours[:, first : first + _ROWS] != theirs[:, first : first + _ROWS]).any(axis=(0, 2))
        if differs.any():
            raise NotReproduced(f"from step {(first + int(np.argmax(differs)) + 1) * run.thin:,}")
    return run


def _replay_batch(stored: Any, advance: Callable[[Any, int], None]) -> Batch:
    batch = stored.restarted()
    # The jobs that the saved study had not finished are not replayed: a placeholder marks them as done.
    batch.results = [{} if result is None else None for result in stored.results]
    batch.step = batch.total - stored.step
    advance(batch, stored.step)
    for number, (old, new) in enumerate(zip(stored.results, batch.results, strict=True), 1):
        if old is not None and not _agree(old, new):
            raise NotReproduced(f"in job {number:,}")
    batch.restore(stored.results)  # With the saved rounding, so that its CSV is the same byte for byte.
    return batch


def _agree(old: Any, new: Any) -> bool:
    """A study's results are statistics, whose last digits depend on the order in which the processor adds."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_agree(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_agree, old, new))
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-14)
    return bool(old == new)
