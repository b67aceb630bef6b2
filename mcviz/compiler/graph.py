"""Numbers at addresses, and the formulas that define some of them by others."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mcviz.compiler.expression import Expr, candidates, evaluate, load, reads, rebuilt, table, take, walk
from mcviz.compiler.loops import BANK, RESERVED, SINK
from mcviz.core.errors import InputError

MOST_VALUES = 20_000_000  # In all, and in one statement.
NEUTRAL = {"+": 0.0, "*": 1.0, "max": -np.inf, "min": np.inf}
_COMBINE: dict[str, Any] = {"+": np.add, "*": np.multiply, "max": np.maximum, "min": np.minimum}
_LARGEST, _CHEAP = 160, 6  # Parts of a formula that is pasted into its readers, and of one pasted however often.
_REPEATS = 2.5  # How often any other may then be worked out.
_MOST_WORK = 2 * 10**8  # Instances looked at while constants follow from each other.


@dataclass(frozen=True, eq=False)
class Family:
    """Like formulas, one for each target. Unless `how` is "=", those with one target are combined so."""

    targets: np.ndarray
    value: Expr
    how: str = "="
    origin: Any = None  # For messages.
    once: bool = False  # Its random numbers are drawn now, and are then constants.

    def take(self, instances: np.ndarray) -> "Family":
        if len(instances) == len(self.targets) and (np.diff(instances) > 0).all():
            return self
        return replace(self, targets=self.targets[instances], value=take(self.value, instances))


def check_count(count: float) -> None:
    if count > MOST_VALUES:
        raise InputError(f"this needs {count:,.0f} values, and the limit is {MOST_VALUES:,}")


def sources(read: Expr) -> np.ndarray:
    """The `candidates` of a load or a pick. A twin, of which no graph knows anything, counts as SINK."""
    found = candidates(read)
    return found if found.flat[0] < BANK else np.full_like(found, SINK)


class Graph:
    """A value that is `known` is in `image`. One that is also `steady` never changes, and is built into its readers."""

    _BLANK = {"image": np.nan, "known": False, "steady": False, "writer": np.int32(-1), "instance": np.int32(0)}
    image: np.ndarray
    known: np.ndarray
    steady: np.ndarray
    writer: np.ndarray  # The number of the family that defines it.
    instance: np.ndarray  # And its place in that family.

    def __init__(self) -> None:
        vars(self).update({name: np.full(1024, blank) for name, blank in self._BLANK.items()})
        self.size = RESERVED
        self.families: list[Family] = []
        self.origin: Any = None  # These two are passed on to new families.
        self.once = False
        self.shared: dict[Any, Any] = {}  # Results that need not be defined twice.
        self.relied_on: list[Expr] = []  # Values that were taken as they are now, though not steady.
        self._rng = np.random.default_rng(0)

    def copy(self) -> "Graph":
        """It shares no results with this one, so that what it defines can be worked out apart."""
        other = copy(self)
        vars(other).update({name: copy(vars(self)[name]) for name in (*self._BLANK, "families")}, shared={})
        return other

    def allocate(self, count: int, value: float | None = None) -> np.ndarray:
        """New addresses, which may start with a value."""
        check_count(self.size + count)
        if (more := self.size + count - len(self.image)) > 0:
            for name, blank in self._BLANK.items():
                vars(self)[name] = np.append(vars(self)[name], np.full(max(more, self.size // 2), blank))
        self.size += count
        addresses = np.arange(self.size - count, self.size)
        if value is not None:
            self.image[addresses] = value
        return addresses

    def settle(self, addresses: np.ndarray, values: Any, steady: Any = True) -> None:
        self.image[addresses], self.known[addresses], self.steady[addresses] = values, True, steady

    def define(self, targets: np.ndarray, value: Expr, how: str = "=") -> None:
        if targets.size:
            family = Family(targets.ravel(), value, how, self.origin, self.once)
            self._fold(family)
            if not self.steady[family.targets].all():
                self.writer[family.targets], self.instance[family.targets] = len(self.families), np.arange(targets.size)
                self.families.append(family)

    def store(self, value: Expr, count: int) -> np.ndarray:
        """New addresses that hold these values."""
        if value.random or (key := (value, count)) not in self.shared:
            self.define(addresses := self.allocate(count), value)
            return addresses if value.random else self.shared.setdefault(key, addresses)
        return self.shared[key]

    def read(self, addresses: np.ndarray) -> Expr:
        """Constants, or the formula that defines them where that saves work, or else a load."""
        addresses = addresses.ravel()
        if addresses.size and addresses[0] >= BANK:
            return load(addresses)
        if self.steady[addresses].all():
            return table(self.image[addresses])
        leaf = load(addresses)
        writers, instances = self.writer[leaf.data], self.instance[leaf.data]
        if writers[0] < 0 or (writers != writers[0]).any():
            return leaf
        family = self.families[writers[0]]
        if family.how != "=" or family.value.random or len(parts := walk(family.value)) > _LARGEST:
            return leaf
        cheap = len(parts) <= _CHEAP and all(part.op in "+-*" for part in parts if part.args)
        seldom = len(instances) <= _REPEATS * np.count_nonzero(np.bincount(instances))
        return take(family.value, instances) if cheap or seldom else leaf

    def reread(self, value: Expr) -> Expr:
        """After instances were chosen or formulas added, a load may have become something better."""
        return rebuilt([value], lambda leaf: self.read(leaf.data) if leaf.op == "load" else leaf)[0]

    def all_inputs(self, flags: np.ndarray, value: Expr, count: int) -> np.ndarray:
        """For each instance, whether all that it may read has the flag."""
        found = np.ones(count, bool)
        for read in reads(value):
            found &= flags[sources(read)].all(axis=1)
        return found

    def is_known(self, value: Expr) -> bool:
        return all(self.known[sources(read)].all() for read in reads(value))

    def present(self, value: Expr, count: int) -> Any:
        """Its values, if they are known. They may then never change."""
        if not value.constant:
            if value.random or not self.all_inputs(self.known, value, count).all():
                return None
            self.relied_on.append(value)
        return evaluate(value, self.image, count)

    def _fold(self, family: Family) -> bool:
        """Work out what can be, and say whether anything could."""
        targets, count = family.targets, len(family.targets)
        if family.value.random and not family.once:
            return False
        ready = self.all_inputs(self.known, family.value, count) & ~self.known[targets]
        if family.how != "=" and ready.any():
            ready &= ~np.isin(targets, targets[~ready])
        if not ready.any():
            return False
        part = family.take(np.flatnonzero(ready))
        try:
            values = evaluate(part.value, self.image, len(part.targets), self._rng)
        except ValueError:
            raise InputError("its parameters are out of range") from None
        steady = self.all_inputs(self.steady, part.value, len(part.targets))
        self.settle(part.targets, values if family.how == "=" else NEUTRAL[family.how])
        self.steady[part.targets[~steady]] = False
        if family.how != "=":
            with np.errstate(all="ignore"):
                _COMBINE[family.how].at(self.image, part.targets, values)
        if family.once:
            self.steady[part.targets] = True
            self.relied_on.append(part.value)
        return True

    def fold(self, families: Sequence[Family]) -> None:
        """For families that define each other. What is left over is worked out as the model runs."""
        for _ in range(_MOST_WORK // (3000 * len(families) + sum(len(family.targets) for family in families) + 1)):
            if not sum(map(self._fold, families)):
                return

    def formulas_for(self, values: Iterable[Expr], first: int = 0) -> list[Family]:
        """The families, from the `first` on, on which these may depend."""
        waiting, seen = list(values), set[int]()
        while waiting:
            for read in reads(waiting.pop()):
                writers = np.flatnonzero(np.bincount(self.writer[sources(read)].ravel() + 1)) - 1
                new = set(writers[writers >= first].tolist()) - seen
                seen |= new
                waiting += [self.families[i].value for i in new]
        return [self.families[i] for i in sorted(seen)]
