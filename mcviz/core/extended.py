"""Recorded draws with the user's derived columns, each of which is worked out once for each row, when first needed."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mcviz.core.derivation import Derivation
from mcviz.core.draws import Draws, Quantity
from mcviz.core.trace import DRAWABLE, Column, GappyTrace, Recorder, Trace, picked

_CELLS = 1 << 18  # Worked out at a time.


class _Column:
    """It grows with the trace that it follows."""

    def __init__(self, derivation: Derivation, like: Trace) -> None:
        self.derivation, self._lock, self._drawable = derivation, threading.Lock(), True
        self._rows = Recorder([derivation.name], float, like.chains, like.thin, 0)

    def upto(self, trace: Trace) -> Trace:
        with self._lock:
            rows, needed = self._rows, {name: trace.column(name) for name in self.derivation.needs}
            if rows.capacity < trace.rows:  # Untouched pages cost no memory, and copying does.
                rows.capacity = 4 * trace.rows
            rows.space(max(0, trace.rows - rows.rows))
            while rows.rows < trace.rows:
                part = slice(rows.rows, rows.rows + 1 + _CELLS // trace.chains)
                values = self.derivation.values(lambda name: needed[name][:, part])  # noqa: B023
                self._drawable &= bool((abs(values) < DRAWABLE).all())
                rows.append(values[:, :, None])
            whole = rows.trace(trace.rows)
        return whole if self._drawable else GappyTrace({self.derivation.name: 0}, whole.array, whole.thin)


class ExtendedTrace(Trace):
    """Its `array` has the recorded columns alone."""

    def __init__(self, recorded: Trace, columns: Mapping[str, _Column]) -> None:
        vars(self).update(vars(recorded))
        self._recorded, self._derived, self._made = recorded, columns, dict[str, Trace]()
        self._keys = dict.fromkeys([*recorded, *columns], 0)

    def _holder(self, name: str) -> Trace:
        if name not in self._derived:
            return self._recorded
        return self._made.get(name) or self._made.setdefault(name, self._derived[name].upto(self))

    def __getitem__(self, name: str) -> np.ndarray:
        return self._holder(name)[name] if name in self else super().__getitem__(name)

    def column(self, name: str) -> Column:
        return self._holder(name).column(name)

    def first(self, rows: int) -> Trace:
        return ExtendedTrace(self._recorded.first(rows), self._derived)

    def _drawn(self, name: str) -> Trace:
        return self._holder(name)._drawn(name)

    def envelope(self, name: str, first: int, last: int, bins: int = 400, width: int = 0) -> tuple[np.ndarray, ...]:
        return self._holder(name).envelope(name, first, last, bins, width)

    def sums(self, name: str, ends: np.ndarray) -> np.ndarray:
        return self._holder(name).sums(name, ends)

    def completed(self, rows: np.ndarray) -> np.ndarray:
        found: dict[str, np.ndarray] = {}
        for name, column in self._derived.items():
            found[name] = column.derivation.values(lambda own: found.get(own, picked(rows, self._columns.get(own, 0))))
        return np.column_stack([self._recorded.completed(rows), *found.values()])


def extended(trace: Trace, derivations: Sequence[Derivation]) -> Trace:
    """The columns are kept with the trace's own indexes, and so last as long as its rows do."""
    if not derivations:
        trace.shared.pop(_Column, None)
        return trace
    kept = trace.shared.get(_Column)
    if not kept or kept[0] is not derivations:
        kept = trace.shared[_Column] = derivations, {each.name: _Column(each, trace) for each in derivations}
    return ExtendedTrace(trace, kept[1])


def with_derived(draws: Draws, derivations: Sequence[Derivation]) -> Draws:
    """Its witnesses get the same columns."""
    if not derivations:
        return draws
    gappy, quantities = set(draws.gappy), list(draws.quantities)
    for each in derivations:
        follows = [name for name in each.needs if name in draws.declared or any(name == d.name for d in derivations)]
        spacing = 1.0 if each.is_test else None
        quantities.append(Quantity(each.name, each.name, f"{each.text}.", spacing, follows=follows, formula=each.text))
        gappy |= {each.name} if gappy.intersection(each.needs) else set()
    trace, witnesses = extended(draws.trace, derivations), partial(_witnesses, draws, derivations)
    return replace(
        draws, quantities=quantities, trace=trace, gappy=frozenset(gappy), witnesses=witnesses, underived=draws
    )


def _witnesses(draws: Draws, derivations: Sequence[Derivation], steps: int, ample: int) -> Draws | None:
    if not (others := draws.witnesses(steps, ample)):
        return None
    kept = others.trace.shared.get(Draws)  # The same object keeps its statistics.
    if not kept or kept[0] is not derivations:
        kept = others.trace.shared[Draws] = derivations, with_derived(others, derivations)
    return kept[1]
