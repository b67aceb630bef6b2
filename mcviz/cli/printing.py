"""What a command prints: a readable report, or one JSON object."""

import json
import math
from collections.abc import Mapping, Sequence
from heapq import nsmallest
from typing import Any

import numpy as np

from mcviz.core.dataset import Dataset
from mcviz.core.reading import Reading
from mcviz.plots import tables
from mcviz.plots.captions import caption
from mcviz.plots.page import View, page_for
from mcviz.plots.pins import Pin, names
from mcviz.stats import report, summarise_draws
from mcviz.stats.listing import Listed, badness

PRINTED, _WORST = 100, 10  # Quantities in the readable table, and of the rest.


def _strict(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, Dataset):
        return value.path or value.name
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _readings(p: Mapping[str, Any]) -> dict[str, Reading]:
    return {name: value.reading for name, value in p.items() if isinstance(value, Dataset) and value.reading}


def as_json(view: View) -> str:
    snapshot, p = view.snapshot, view.params
    fields = {"model": snapshot.spec.name, "params": p, "seed": snapshot.seed, "steps": p.get("steps", snapshot.step)}
    if draws := snapshot.draws:
        fields |= {"chains": draws.trace.chains, "thin": draws.trace.thin}
    if draws and draws.stationary:
        summary = {name: vars(found) for name, found in summarise_draws(draws, view.burn_in).items()}
        fields |= {"burn_in": draws.burn_in(view.burn_in), "summary": summary}
        if any(map(report.curable, summarise_draws(draws, view.burn_in).values())):
            fields["remedies"] = [vars(remedy) for remedy in draws.remedies()]
    if readings := _readings(p):
        fields["reading"] = {name: reading.contents() for name, reading in readings.items()}
    if warning := page_for(snapshot.spec.name).warning(p):
        fields["warning"] = warning
    return json.dumps(_strict(fields | snapshot.as_json(view.burn_in)), indent=2, allow_nan=False)


def _rest(view: View, pins: Sequence[Pin], rows: Sequence[Listed]) -> list[str]:
    """What a long table leaves out. A quantity that has gone wrong must not hide there."""
    summary = summarise_draws(view.draws, view.burn_in)
    worst = nsmallest(_WORST, (row for row in rows if row.name in summary), key=lambda row: badness(summary[row.name]))
    table = tables.table_of(view, pins, worst)
    told = f"{len(rows):,} more quantities are in --json and --table; see also --search, --group and --worst-first."
    return [f"{told} The worst of them:", report.as_text(table)] if table and worst else [told]


def as_text(view: View, pins: Sequence[Pin], listed: Sequence[Listed]) -> str:
    snapshot, page = view.snapshot, page_for(view.snapshot.spec.name)
    heading = [f"{snapshot.spec.title}: {caption(snapshot, view.burn_in)}"]
    heading += [page.warning(view.params), page.headline(view), *map(str, _readings(view.params).values())]
    parts = ["\n".join(filter(None, heading))]
    if table := tables.table_of(view, pins, listed[:PRINTED]):
        parts.append(report.as_text(table).rstrip("\n"))
    parts.append("\n".join(advice.text for advice in page.advice(view)))
    if rest := listed[PRINTED:]:
        parts += _rest(view, pins, rest)
    results = [snapshot.result(view.burn_in).values(), *(pin.conclusions(view) for pin in pins)]
    for name, result in zip(names(snapshot, pins), results, strict=True):
        parts.append("\n".join(f"[{name}] " * bool(pins) + report.finding_text(one) for one in result))
    return "\n\n".join(filter(None, parts))
