"""All the exact answers that the page shows, worked out together in the background."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, wraps
from typing import NamedTuple

import numpy as np

from mcviz.core.errors import InputError
from mcviz.plots.marks import Axis, Plot
from mcviz.plots.page import RunView
from mcviz.sim.markov import Chain, Params, chain_of
from mcviz.sim.markov.powers import Approach
from mcviz.sim.markov.settings import state_of

QUICK = 64  # States, up to which a matrix's power takes well under a frame.
_NAMED, _ROOM = 12, 56  # States, and characters, that fit along an axis.


class Facts(NamedTuple):
    """The methods of its `chain` have been called, and so answer at once."""

    p: Params
    chain: Chain
    start: int
    limit: np.ndarray  # The long-run share of time in each state, from the start.
    approach: Approach
    law: np.ndarray  # At `law_step`.
    target: int | None  # None for any closed class.
    times: np.ndarray
    flows: tuple[np.ndarray, ...]  # For pairs of states: the first, the second, and the flows there and back.


def _flows(chain: Chain, most: int = 2000) -> tuple[np.ndarray, ...]:
    flows = chain.stationary_laws().mean(axis=0)[:, None] * chain.matrix
    pairs = np.argwhere(np.triu(flows + flows.T > 0, 1))
    first, second = pairs[:: 1 + len(pairs) // most].T
    return first, second, flows[first, second], flows[second, first]


@lru_cache(maxsize=6)
def facts_of(p: Params) -> Facts:
    chain = chain_of(p)
    start, target = state_of(chain, p.start), chain.size - 1 if chain.recurrent().all() else None
    with suppress(InputError):  # A pinned run may lack the current one's target.
        target = state_of(chain, p.target)
    with chain.turn:  # Or the table's thread, of low priority, might take the second and keep this one waiting.
        chain.spectrum()
        chain.mixing_time()
    chain.reversible()
    if len(chain.closed()) == 1:
        chain.spreads()
    limit, law = chain.absorption()[start] @ chain.stationary_laws(), chain.law_at(p.law_step, start)
    return Facts(p, chain, start, limit, chain.approach(start), law, target, chain.hitting_times(target), _flows(chain))


def known(view: RunView[Params]) -> Facts | None:
    """A pin has no thread of its own, so a small one works its answers out when the questions change."""
    at_once = view.thorough or (view.beside and chain_of(view.params).size <= QUICK)
    return facts_of(view.params) if at_once else view.reference


def from_facts(build: Callable[[RunView[Params], Facts], Plot]) -> Callable[[RunView[Params]], Plot]:
    @wraps(build)
    def waiting(view: RunView[Params]) -> Plot:
        return build(view, facts) if (facts := known(view)) else Plot("", message="Working it out…")

    return waiting


def brief(name: str, most: int = 14) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"


def called(chain: Chain, state: int) -> str:
    """Within a sentence."""
    return "state " * chain.names[state].isdigit() + brief(chain.names[state])


def state_axis(chain: Chain, label: str = "state") -> Axis:
    """With the states' names where they fit, and otherwise their numbers."""
    if chain.size > _NAMED:
        return Axis(f"{label} number")
    return Axis(label, ticks={i + 1.0: brief(name, max(6, _ROOM // chain.size)) for i, name in enumerate(chain.names)})
