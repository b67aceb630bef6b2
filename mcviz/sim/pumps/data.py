"""Failure counts and operating times: the paper's, or the user's from a file, a paste or arrays."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mcviz.core.dataset import Dataset
from mcviz.core.errors import InputError, quote

if TYPE_CHECKING:
    from mcviz.files.grid import Grid

COLUMNS = ("name", "failures", "time")
MOST_UNITS = 10_000  # Each is a column of the trace.
MOST_FAILURES = 10**9  # For one unit.
TIMES = (1e-12, 1e12)  # The least and the greatest, in any unit.
LONGEST_NAME = 200  # Characters.
_MOST_BYTES = 16 << 20  # Of a file: ample for that many units.
_COMMENT = r"^\s*#([^\d\t,;][^\t]*)?$"  # "#3" is a unit's name, as is any cell pasted from a spreadsheet.
# The words by which a header is known, best first.
_WORDS = {
    "failures": ("failures", "failure", "faults", "events", "count", "counts", "y"),
    "time": ("time", "times", "exposure", "duration", "period", "hours", "t"),
    "name": ("name", "names", "pump", "unit", "label", "id"),
}


def check(data: Dataset, where: Callable[[int], str] = lambda row: f"row {row + 1}") -> Dataset:
    """The data in canonical form: int64 `failures`, float64 `time` and text `name`."""
    arrays = {str(key).lower(): array for key, array in data.arrays.items()}
    try:
        failures, time = (arrays[key].astype(float, casting="same_kind") for key in ("failures", "time"))
    except (KeyError, TypeError):
        raise InputError(f"{data.name} needs two arrays of numbers, failures and time") from None
    given = arrays.get("name", np.full(failures.shape, ""))
    if failures.ndim != 1 or not failures.shape == time.shape == given.shape:
        raise InputError(f"{data.name}: failures, time and name must be lists of one length")
    if not 2 <= len(time) <= MOST_UNITS:
        raise InputError(f"{data.name} must have 2 to {MOST_UNITS:,} units, not {len(time):,}")
    names = [" ".join(str(name).split()) for name in given.tolist()]
    faults = (
        (np.isnan(failures), "failures is missing"),
        (np.isnan(time), "time is missing"),
        (failures < 0, "failures cannot be negative, but is {failures:g}"),
        (failures != np.floor(failures), "failures must be a whole number, not {failures!r}"),
        (failures > MOST_FAILURES, f"failures must be at most {MOST_FAILURES:,}, not {{failures:.10g}}"),
        (time <= 0, "time must be above zero, not {time:g}"),
        ((time < TIMES[0]) | (time > TIMES[1]), f"time must be from {TIMES[0]:g} to {TIMES[1]:g}, not {{time:g}}"),
        (np.array([len(name) > LONGEST_NAME for name in names]), f"the name is over {LONGEST_NAME} characters long"),
    )
    if found := [(int(wrong.argmax()), i) for i, (wrong, _) in enumerate(faults) if wrong.any()]:
        row, kind = min(found)
        unit = f" ({quote(names[row])})" if names[row] not in ("", str(row + 1)) else ""
        cause = faults[kind][1].format(failures=failures.item(row), time=time.item(row))
        raise InputError(f"{where(row)}{unit}: {cause}")
    names = [name or str(row + 1) for row, name in enumerate(names)]
    return Dataset(data.name, {"name": names, "failures": failures.astype(np.int64), "time": time}, data.path)


_FAILURES = [5, 1, 5, 14, 3, 19, 1, 1, 4, 22]
_TIMES = [94.32, 15.72, 62.88, 125.76, 5.24, 31.44, 1.05, 1.05, 2.10, 10.48]  # In thousands of hours.
PAPER = check(Dataset("the paper's pumps", {"failures": _FAILURES, "time": _TIMES}))


def is_papers(data: Dataset) -> bool:
    """Whether these are the paper's ten pumps, in any order and under any names."""

    def pairs(one: Dataset) -> list[tuple[int, float]]:
        return sorted(zip(one["failures"].tolist(), one["time"].tolist(), strict=True))

    return len(data["time"]) == len(PAPER["time"]) and pairs(data) == pairs(PAPER)


def _named(header: Sequence[str], role: str) -> list[int]:
    """The columns that have the role's best word: alone, as in "Time (h)", or else as in "Operating time"."""
    titles = [re.findall(r"[^\W\d_]+", re.sub(r"[(\[].*", "", title.lower())) for title in header]
    for alone in (True, False):
        for word in _WORDS[role]:
            if found := [c for c, words in enumerate(titles) if words == [word] or (not alone and _says(words, word))]:
                return found
    return []


def _says(words: Sequence[str], word: str) -> bool:
    # "Failure rate" and "time to failure" are neither counts nor operating times.
    return len(word) > 1 and word in words and not {"rate", "per", "to", "between", "mean"} & set(words)


def _is_header(row: Sequence[str]) -> bool:
    failures, time = _named(row, "failures"), _named(row, "time")
    return bool(failures and time and failures != time)


def _columns(grid: "Grid") -> tuple[int | None, int, int]:
    """Which columns hold the names, the failures and the times."""
    used = [c for c in range(grid.width) if not grid.is_empty(c)]
    if grid.header is None:
        numeric = [c for c in used if grid.is_numeric(c)]
        if len(numeric) == 3 == len(used) and len(set(grid.text(numeric[0]))) == grid.rows:
            numeric = numeric[1:] if (np.diff(grid.numbers(numeric[0])) == 1).all() else numeric  # Numbered units.
        if len(numeric) != 2:
            raise InputError(f"{grid.source} needs a header row that names the columns failures and time")
        return next((c for c in used if c not in numeric), None), numeric[0], numeric[1]
    found = []
    for role in ("failures", "time"):
        columns = [c for c in _named(grid.header, role) if c not in found]
        if len(columns) != 1:
            titles = [grid.header[c] for c in columns] or [title for title in grid.header if title]
            cause = "more than one column that could be" if columns else "no column named"
            raise InputError(f"{grid.source} has {cause} {role}; it has {', '.join(map(quote, titles[:8]))}")
        found += columns
    labels = [*_named(grid.header, "name"), *(c for c in used if not grid.is_numeric(c))]
    return next((c for c in labels if c not in found), None), found[0], found[1]


def read_text(text: str, source: str = "your table", path: str | None = None) -> Dataset:
    """Without a header, the columns are an optional name, the failures and the time."""
    from mcviz.files.tables import parse_table

    # A file must have two columns, but a paste may be a single one with decimal commas.
    grid = parse_table(text, source, is_header=_is_header, several_columns=bool(path), comment=_COMMENT)
    name, *counts = _columns(grid)
    failures, time = map(grid.numbers, counts)
    names = [""] * grid.rows if name is None else grid.text(name)
    rows = grid.rows - _ends_in_totals(names, failures, time)
    labels = np.array(names[:rows], object).astype(f"U{LONGEST_NAME + 1}")
    data = Dataset(source, {"name": labels, "failures": failures[:rows], "time": time[:rows]}, path)
    return check(data, grid.where if path else lambda row: f"row {row + 1}")


def _ends_in_totals(names: Sequence[str], failures: np.ndarray, time: np.ndarray) -> bool:
    """A spreadsheet's row of sums is not one more unit."""
    if re.fullmatch(r"(grand )?(totals?|totale|sum|summe|gesamt):?", names[-1].lower()):
        return True
    with np.errstate(all="ignore"):
        sums = failures[-1] == failures[:-1].sum() and abs(time[-1] / time[:-1].sum() - 1) < 1e-9
    return bool(sums and not names[-1] and all(names[:-1]))


def read(path: str) -> Dataset:
    from mcviz.files import text_files

    return read_text(text_files.read_text(path, _MOST_BYTES), Path(path).name, str(Path(path).resolve()))
