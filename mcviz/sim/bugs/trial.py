"""A brief run of a scheme, from starts and random numbers that are always the same, to see how good it is."""

from typing import NamedTuple

import numpy as np

from mcviz.sim.bugs.posterior import Posterior
from mcviz.sim.bugs.scheme import Scheme, Way

BUDGET = 2e8  # Nanoseconds, by count.
_BATCH, _ADAPTING, _BATCHES, _FEWEST = 30, 12, 32, 8  # Steps; then batches of warm-up, and at most and least after.
_CHEAP, _LONGEST_BATCH = 3e5, 900  # A batch is made longer while it costs so little, as funnels show only in time.
_WATCHED = 40  # Nodes.
SHORTEST = _BATCH * (_ADAPTING + _FEWEST)


class Outcome(NamedTuple):
    step: float  # What one costs, in rough nanoseconds.
    time: float | None  # The longest autocorrelation time, unless the budget ran out too soon to tell.


def _longest_time(batches: np.ndarray) -> float:
    """From the share of the variance of their rough ranks that lies between batches (batches, steps, nodes)."""
    columns = batches.reshape(-1, batches.shape[2]).T
    ranks = np.column_stack([np.searchsorted(np.sort(column[:: 1 + len(column) // 64]), column) for column in columns])
    moving = ranks[:, np.ptp(ranks, axis=0) > 0]
    between = moving.reshape(*batches.shape[:2], -1).mean(axis=1).var(axis=0)
    share = (between / moving.var(axis=0)).max(initial=0)
    return max(
        1.0, batches.shape[1] * share / max(1 - share, 0.01) ** 2
    )  # A slow chain shows only part of its slowness.


def tried(posterior: Posterior, way: Way, first: np.ndarray) -> Outcome:
    sets = sorted(map(posterior.free_of, posterior.unknowns), key=len)
    watched = np.concatenate([each[:: 1 + len(each) // 8] for each in sets])[:_WATCHED]
    scheme = Scheme(posterior, *way, False, [], watched)
    if (least := scheme.machine.costs["step"]) * SHORTEST > BUDGET:
        return Outcome(least, None)
    steps = _BATCH if way.together else int(np.clip(_CHEAP / max(least, 1), _BATCH, _LONGEST_BATCH))
    memory, rows = scheme.memory(np.random.default_rng(0)), np.empty((_ADAPTING + _BATCHES, steps, scheme.width))
    scheme.begin(memory, first, {}, _ADAPTING * steps)
    spent = [0.0]
    for batch in rows:
        scheme.advance(memory, batch)
        spent.append(scheme.work(memory))
        if spent[-1] > BUDGET:
            break
    if (count := len(spent) - 1 - _ADAPTING) < _FEWEST:
        return Outcome((spent[-1] - spent[-2]) / steps, None)
    return Outcome(
        (spent[-1] - spent[_ADAPTING]) / count / steps, _longest_time(rows[_ADAPTING:][:count, :, : len(watched)])
    )
