"""Chains from files as recorded draws, with notes on whatever is odd about them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from statistics import median_low
from typing import Any

import numpy as np

from mcviz.core.draws import Draws, Quantity, Segment
from mcviz.core.errors import listed
from mcviz.core.params import Values
from mcviz.core.trace import DRAWABLE, GappyTrace, Trace
from mcviz.files.chains.chains import Chains, is_flag

NO_DRAWS = Draws((), Trace({}, np.empty((1, 0, 0))), 0, [Segment(0, Values({}))], stationary=False)


def _spacing(column: np.ndarray) -> float | None:
    """The distance between levels, if the values lie on evenly spaced ones."""
    sample = column[:, :: max(1, column.size // 2000)]  # About 2,000 draws.
    levels = np.unique(sample[abs(sample) < DRAWABLE])
    if not 1 < len(levels) <= sample.size / 2:
        return None
    gap = np.diff(levels).min()
    if gap < 1e-4 * (levels[-1] - levels[0]):  # Over ten thousand levels look continuous.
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


def as_draws(data: Chains, segment: int = 0, chain: int = 0) -> Draws:
    """One chain, or with 0 all of them, up to the end of one segment, or with 0 the last."""
    chosen, notes = (slice(chain - 1, chain), []) if chain else _comparable(data.lengths)
    number = segment or max(data.segments)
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
    names = [name for name in data.names if not is_flag(name)]
    notes += _oddities(names, draws[:, starts[-1] :, : len(names)])
    quantities = [
        Quantity(name, name, spacing=_spacing(draws[:, starts[-1] :, i]), monitor=name.lower().startswith("accept"))
        for i, name in enumerate(names)
    ]
    gappy = frozenset(compress(data.names, np.isnan(draws).any(axis=(0, 1))))
    smooth = draws.min() > -DRAWABLE and draws.max() < DRAWABLE
    trace = (Trace if smooth else GappyTrace)({name: i for i, name in enumerate(data.names)}, draws, data.thin)
    segments = [Segment(row * data.thin, Values({})) for row in starts]
    found = Draws(quantities, trace, rows * data.thin, segments, gappy=gappy, stationary=bool(quantities))
    if count := found.divergences():
        notes.insert(0, f"Divergent transitions: {count:,}. The sampler may have missed part of the law.")
    return replace(found, notes=notes)
