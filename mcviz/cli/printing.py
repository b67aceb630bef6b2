"""What a command prints: a readable report, or one JSON object."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from mcviz.core.dataset import Dataset
from mcviz.engine.snapshot import RunSnapshot
from mcviz.plots import compose
from mcviz.plots.page import View
from mcviz.stats import report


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


def as_json(view: View) -> str:
    snapshot, p = view.snapshot, view.params
    fields = {
        "model": snapshot.spec.name,
        "params": p,
        "seed": snapshot.seed,
        "steps": p.get("steps", snapshot.step),
    }
    if isinstance(snapshot, RunSnapshot):
        fields |= {"chains": snapshot.trace.chains, "thin": snapshot.trace.thin}
        fields |= {"burn_in": snapshot.burn_in(view.burn_in)} if snapshot.stationary else {}
    if warning := compose.page_of(snapshot).warning(p):
        fields["warning"] = warning
    return json.dumps(_strict(fields | snapshot.as_json(view.burn_in)), indent=2, allow_nan=False)


def as_text(view: View) -> str:
    snapshot, page = view.snapshot, compose.page_of(view.snapshot)
    heading = [f"{snapshot.spec.title}: {compose.caption(snapshot, view.burn_in)}"]
    heading += [page.warning(view.params), page.headline(view)]
    parts = ["\n".join(filter(None, heading))]
    if table := compose.table_of(view):
        parts.append(report.as_text(table).rstrip("\n"))
    statuses = {summary.status for summary in view.summary.values()}
    parts.append("\n".join(f"{status}: {advice}" for status, advice in report.ADVICE.items() if status in statuses))
    if view.summary and (hidden := len(compose.quantity_names(snapshot)) - len(view.summary)):
        parts.append(f"{hidden:,} more quantities are in --json and --table.")
    parts.append("\n".join(map(report.finding_text, snapshot.result(view.burn_in).values())))
    return "\n\n".join(filter(None, parts))
