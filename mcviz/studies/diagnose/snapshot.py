"""Chains from a file, dressed as a run, so that the same statistics and plots apply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from statistics import median_low
from typing import TYPE_CHECKING, Any

import numpy as np

from mcviz.core.experiment import ExperimentSpec, Finding
from mcviz.core.model import Derived, Exact, Quantity
from mcviz.core.params import Values, unknown
from mcviz.core.trace import Trace
from mcviz.engine.snapshot import RunSnapshot, Segment
from mcviz.files.chains import Chains
from mcviz.files.chains.chains import listed
from mcviz.studies.diagnose.verdict import Verdict, judge

if TYPE_CHECKING:
    from mcviz.stats import Summary

_DRAWABLE = 1e150
_REMEMBERED = 4  # Burn-ins whose statistics are kept.


class _GappyTrace(Trace):
    """Plots carry the last value across a gap, where one NaN would blank all of the running mean after it."""

    def __init__(self, columns: Mapping[str, int], array: np.ndarray, thin: int) -> None:
        super().__init__(columns, array, thin)
        self._bridged: dict[str, Trace] = {}

    def _drawn(self, name: str) -> Trace:
        if name not in self._bridged:
            good = abs(self[name]) < _DRAWABLE
            source = np.maximum.accumulate(np.where(good, np.arange(self.rows), good.argmax(axis=1)[:, None]), axis=1)
            values = np.take_along_axis(np.where(good, self[name], np.nan), source, axis=1)
            self._bridged[name] = Trace({name: 0}, values[:, :, None], self.thin)
        return self._bridged[name]

    def envelope(self, name: str, first: int, last: int, bins: int = 400) -> tuple[np.ndarray, ...]:
        return self._drawn(name).envelope(name, first, last, bins)

    def sums(self, name: str, ends: np.ndarray) -> np.ndarray:
        return self._drawn(name).sums(name, ends)


@dataclass(frozen=True)
class ChainsSnapshot(RunSnapshot):
    notes: Sequence[str] = ()  # Whatever was left out, or is odd about the data.
    gappy: frozenset[str] = frozenset()  # Quantities with missing values.
    _summaries: dict[int, "Mapping[str, Summary]"] = field(default_factory=dict, compare=False, repr=False)

    @property
    def stationary(self) -> bool:
        return bool(self.quantities)

    @property
    def derived(self) -> Sequence[Derived]:
        return ()

    def exact(self) -> Mapping[str, Exact]:
        return {}

    def burn_in(self, steps: int | None = None) -> int:
        """Nothing is left out unless asked."""
        return super().burn_in(0 if steps is None else steps)

    def draws(self, name: str, burn_in: int | None = None) -> np.ndarray:
        """Missing values are skipped, and then each chain that has any left is cut to the shortest."""
        draws = super().draws(name, burn_in)
        if name not in self.gappy:
            return draws
        present = [kept for chain in draws if (kept := chain[~np.isnan(chain)]).size]
        return np.array([chain[: min(map(len, present))] for chain in present]) if present else draws[:, :0]

    def summary(self, burn_in: int | None = None, names: Sequence[str] | None = None) -> "Mapping[str, Summary]":
        # The draws never change, so the table, the verdict and the plots share one set of statistics.
        key = self.burn_in(burn_in)
        if (summaries := self._summaries.get(key)) is None:
            if len(self._summaries) >= _REMEMBERED:
                self._summaries.clear()
            summaries = self._summaries[key] = super().summary(key)
        for name in names or ():
            if name not in summaries:
                raise unknown("quantity", name, summaries)
        return summaries if names is None else {name: summaries[name] for name in names}

    def verdict(self, burn_in: int | None = None) -> Verdict:
        return judge(self, self.burn_in(burn_in))

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        if not self.quantities:
            return {}
        found = {"verdict": Finding("Verdict", None, note=self.verdict(burn_in).text)}
        return found | {f"note{i}": Finding("Note", None, note=note) for i, note in enumerate(self.notes, 1)}

    def as_json(self, burn_in: int | None = None) -> dict[str, Any]:
        if not self.quantities:
            return {}
        verdict = self.verdict(burn_in)
        return {
            "summary": {name: vars(summary) for name, summary in self.summary(burn_in).items()},
            "long_enough": verdict.enough,
            "verdict": verdict.text,
            "suggested_burn_in": verdict.burn_in,
            "notes": list(self.notes),
        }


def _spacing(column: np.ndarray) -> float | None:
    """The distance between levels, if the values lie on evenly spaced ones."""
    sample = column[:, :: max(1, column.size // 2000)]
    levels = np.unique(sample[abs(sample) < _DRAWABLE])
    if not 1 < len(levels) <= sample.size / 2:
        return None
    gap = np.diff(levels).min()
    if gap < 1e-4 * (levels[-1] - levels[0]):
        return None
    rungs = (levels - levels[0]) / gap
    on_rungs = (abs(rungs - np.rint(rungs)) < 1e-6).all() and (len(levels) > 3 or (levels == np.rint(levels)).all())
    return float(gap) if on_rungs else None


def _oddities(names: Sequence[str], draws: np.ndarray) -> list[str]:
    if not draws.size:
        return []
    missing, infinite = (test(draws).sum(axis=(0, 1)) for test in (np.isnan, np.isinf))
    constant = np.fmin.reduce(draws, axis=(0, 1)) == np.fmax.reduce(draws, axis=(0, 1))
    notes = []
    for words, counts in (("Missing values are skipped", missing), ("Infinite values", infinite)):
        if counts.any():
            notes.append(f"{words}: {listed(f'{n:,} in {name}' for name, n in zip(names, counts, strict=True) if n)}.")
    if constant.any() and draws.shape[1] > 1:
        notes.append(f"Constant: {listed(compress(names, constant))}.")
    return notes


def _comparable(lengths: Sequence[int]) -> tuple[Any, list[str]]:
    """Which chains to use, and a note. All are cut to the shortest, so one that died early would waste the rest."""
    usual = median_low(lengths)
    if not (short := [chain for chain, length in enumerate(lengths) if length < usual / 2]):
        return slice(None), []
    which = listed(f"chain {chain + 1} ({lengths[chain]:,} draws)" for chain in short)
    note = f"Left out, for having under half of the others' {usual:,} draws: {which}."
    return [chain for chain in range(len(lengths)) if chain not in short], [note]


def look_at(spec: ExperimentSpec, p: Values, seed: int, data: Chains | None) -> ChainsSnapshot:
    """The chosen chains, up to the end of the chosen segment."""
    if data is None:
        return ChainsSnapshot(spec, p, seed, 0, (), Trace({}, np.empty((1, 0, 0))), (Segment(0, p),), 0.0, None)
    chosen, notes = (slice(p.chain - 1, p.chain), []) if p.files and p.chain else _comparable(data.lengths)
    number = p.segment if p.files and p.segment else max(data.segments)
    lengths = np.array(data.lengths)[chosen].tolist()
    end = min((row for other, row in data.segments.items() if other > number), default=max(lengths))
    draws = data.draws[chosen, : min(end, *lengths)]
    rows = draws.shape[1]
    starts = [min(row, rows) for other, row in data.segments.items() if other <= number]

    notes = [*data.notes, *notes]
    if rows < min(end, max(lengths)):
        notes.append(f"The chains have {rows:,} to {max(lengths):,} draws: only the first {rows:,} of each are used.")
    if len(data.segments) > 1:
        steps = f"steps {starts[-1] * data.thin + 1:,} to {rows * data.thin:,}"
        notes.append(f"The statistics are of segment {number} of {max(data.segments)} alone: {steps}.")
    if data.thin > 1:
        notes.append(f"One step in {data.thin:,} was recorded; τ and the burn-in count all steps.")
    notes += _oddities(data.names, draws[:, starts[-1] :])

    columns = {name: i for i, name in enumerate(data.names)}
    quantities = [
        Quantity(name, name, spacing=_spacing(draws[:, starts[-1] :, i]), monitor=name.lower().startswith("accept"))
        for name, i in columns.items()
    ]
    gappy = frozenset(compress(data.names, np.isnan(draws).any(axis=(0, 1))))
    smooth = draws.min() > -_DRAWABLE and draws.max() < _DRAWABLE
    trace = (Trace if smooth else _GappyTrace)(columns, draws, data.thin)
    segments = [Segment(row * data.thin, p) for row in starts]
    return ChainsSnapshot(spec, p, seed, rows * data.thin, quantities, trace, segments, 0.0, None, notes, gappy)
