"""The scan's further results as CSV files."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mcviz.core.errors import InputError
from mcviz.files.csv import write_columns
from mcviz.plots.page import Export, View
from mcviz.plots.pages.scan.scaling import rescaled
from mcviz.studies.scan import ScanSnapshot
from mcviz.studies.scan.curves import jackknife

Row = dict[str, Any]


def _exponents(scan: ScanSnapshot) -> Iterator[Row]:
    found = scan.as_json()
    for name, each in {"tc": found["tc"], **found["exponents"]}.items():
        yield {"quantity": name, **{key: each[key] for key in ("mean", "mcse", "exact", "note")}}


def _curves(scan: ScanSnapshot) -> Iterator[Row]:
    for size in scan.analysis.curves:
        grid, smooth = scan.analysis.smooth(size)
        columns = {"temperature": grid}
        for name, values in smooth.items():
            columns |= {(column := scan.analysis.column(name)): values[:, 0], f"{column}_mcse": jackknife(values)}
        for i in np.unique(grid, return_index=True)[1]:
            if not np.isnan(columns["binder"][i]):
                yield {"size": size} | {name: values[i] for name, values in columns.items()}


def _collapse(scan: ScanSnapshot) -> Iterator[Row]:
    trials = {name: value for name, value in scan.params.items() if name.startswith("collapse_")}
    for size, results in scan.analysis.by_size.items():
        for temperature, result in results.items():
            x, factors = rescaled(scan.params, size, temperature)
            row = {"size": size, "temperature": temperature, "scaled_temperature": x}
            for name, factor in factors.items():
                for key in (name, f"{name}_mcse"):
                    row[f"scaled_{scan.analysis.column(key)}"] = result[key] and factor * result[key]
            yield row | trials


def _export(key: str, label: str, rows: Callable[[ScanSnapshot], Iterable[Row]]) -> Export:
    def write(view: View[ScanSnapshot], path: Path) -> None:
        if not (found := list(rows(view.snapshot))):
            raise InputError(f"cannot write {path}: the scan has no such results yet")
        write_columns({name: [row[name] for row in found] for name in found[0]}, path)

    return Export(key, label, (".csv",), write)


EXPORTS = (
    _export("exponents", "Critical temperature and exponents", _exponents),
    _export("peaks", "Peaks of each size", lambda scan: scan.analysis.peak_rows),
    _export("curves", "Reweighted curves", _curves),
    _export("collapse", "Data collapse", _collapse),
)
