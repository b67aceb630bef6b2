"""Plans: lists of loops over expressions, and of calls to routines, all working on one array of numbers."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mcviz.compiler.expression import Expr, load, pick, take

# The first addresses of every memory.
SINK = 0  # Takes what the spare lanes of a vector write.
NOTHING = 1  # Holds NaN, which a pick reads when its index is out of range.
STREAM = 2  # Four words of random state.
TOTAL = 6  # A log-density is summed here.
AGE, WARM_UP = 7, 8  # Steps since the segment began, and how many of them adapt.
DIVERGED = 9
CALLBACK = 10  # For a routine to leave word for the density that it calls.
RESERVED = 11

BANK = 1 << 32  # Each address has twins at multiples of this, for its derivatives.


class Write(NamedTuple):
    target: Expr  # A load or a pick, for its address.
    value: Expr
    how: str = "="  # Or how it is combined with what is there: +, *, max or min.


class Loop(NamedTuple):
    """Its instances may be taken in any order, and several at once."""

    count: int  # type: ignore[assignment]
    writes: Sequence[Write]

    def take(self, instances: np.ndarray) -> "Loop":
        return Loop(len(instances), [Write(take(t, instances), take(v, instances), how) for t, v, how in self.writes])


class Turns(NamedTuple):
    """Loops whose instances depend on each other. Each entry of `order` names the loop that takes its next one."""

    loops: Sequence[Loop]
    order: np.ndarray


class Routine(NamedTuple):
    """A `c_function` of the memory and a list of words, one for each field.

    A number stands for itself. An array of addresses or a plan becomes a pointer to a list, which `words` reads.
    """

    function: Any
    fields: Sequence[Any]
    passes: float = 1  # About how often it runs its first plan.
    cost: float = 0  # Of the rest, in nanoseconds.


Plan: TypeAlias = list[Loop | Turns | Routine]


def twin(read: Expr, bank: int = 1) -> Expr:
    """The same load or pick in another bank."""
    if read.op == "load":
        return load(read.data + bank * BANK)
    return pick(read.args[0].data + bank * BANK, read.args[1], read.data)


def assign(addresses: np.ndarray, value: Expr) -> Plan:
    return [Loop(addresses.size, [Write(load(addresses), value)])] if addresses.size else []
