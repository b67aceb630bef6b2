"""What an exported figure says about itself in its metadata: enough to make it again."""

import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from mcviz.core.dataset import Dataset
from mcviz.core.spec import Snapshot
from mcviz.engine.snapshot import RunSnapshot
from mcviz.plots.page import AS_SEEN, View


def _run(run: Snapshot) -> dict[str, Any]:
    """Data are named and fingerprinted but not included, nor is their folder: a figure is made to be published."""
    made = run if isinstance(run, RunSnapshot) else None
    values = made.initial if made and made.initial else run.params
    views = {d.name: run.params[d.name] for d in run.spec.declared(run.params) if d.effect == "view"}
    given = {name: value for name, value in {**values, **views}.items() if value is not None}
    data = {
        name: {"name": value.name, "sha256": value.digest.hex()}
        for name, value in given.items()
        if isinstance(value, Dataset)
    }
    told = {"model": run.spec.name, "seed": run.seed, "steps": run.step}
    if made:
        told |= {"chains": made.trace.chains, "thin": made.trace.thin, "events": made.events}
    return told | {"params": {name: value for name, value in given.items() if name not in data}, "data": data}


def _plain(value: Any) -> Any:
    if isinstance(value, Dataset):
        return value.name
    return dict(value) if isinstance(value, Mapping) else np.asarray(value).tolist()


def provenance(view: View, pinned: Sequence[View], figure: Mapping[str, Any]) -> str:
    """JSON, all in ASCII. `figure` says how the plots were drawn."""
    told = {
        "written_by": f"mcviz {version('mcviz')}", **_run(view.snapshot),
        "view": {name: vars(view)[name] for name in AS_SEEN}, **figure,
        "pins": [_run(each.snapshot) | {"burn_in": each.burn_in} for each in pinned],
    }  # fmt: skip
    return json.dumps(told, default=_plain)
