"""Keeping a page's run, its pins and its history within one memory budget.

Nothing is dropped while thinning will do. A thinned run keeps its seed, events and state, so it goes on exactly as it
would have, and a replay gives every step again.
"""

from mcviz.core.params import MEMORY, THIN
from mcviz.engine.experiment import Experiment
from mcviz.workspace.history import History

THIN_BY = 9  # Odd, so that a chain which alternates is seen to; large, so that it is seldom needed.
PIN_SHARE = 1 / 8  # Of the budget, to which a pinned run is thinned.
MOST_PINNED = 3 / 4  # For all pins together, since a study cannot be thinned.
_AHEAD = 0.7  # Past this share of the budget, a thinned copy is made a little at a time.
_PIECE = 3 << 20  # Bytes of it, between two batches.


def budget(experiment: Experiment) -> float:
    """In bytes."""
    return (experiment.recorder.budget if experiment.recorder else MEMORY.default) * 2**20


def make_room(live: Experiment, pinned: int, history: History) -> bool:
    """Shrink the largest holder of memory, if need be. Returns whether that was the live run."""
    total = budget(live)
    pinned = min(pinned, round(MOST_PINNED * total))  # Those from a file open whole, and must not starve the run.
    while (used := live.nbytes + pinned + history.nbytes) > _AHEAD * total or not live.room:
        largest, rows = history.largest_run(), live.recorder
        if rows and (not live.room or rows.nbytes >= max(history.nbytes, (total - pinned) / 4)):
            largest = live
        elif not largest or largest.nbytes * THIN_BY < history.nbytes:  # Many small things, or studies.
            if used > total and history.forget_oldest():
                continue
            return False
        if not (rows := largest.recorder) or rows.rows < THIN_BY or rows.thin * THIN_BY > THIN.high:
            return False
        if used <= total and live.room:
            rows.thinned(THIN_BY, most=1 + _PIECE // rows.row_bytes)
            return False
        rows.thin_by(THIN_BY)
        history.recount()
        if largest is live:
            return True
    return False
