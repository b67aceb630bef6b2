"""Chains in a table with a row for each draw: which columns are quantities, and which rows are warm-up."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from mcviz.core.errors import InputError, listed, quote
from mcviz.files.chains import non_draw_rows, order, stan
from mcviz.files.chains.chains import Part, check_size, distinct, thinning
from mcviz.files.grid import Grid

Names = Callable[[], Iterable[str]]  # Asked only when needed, as it imports every model.

_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "": np.nan, "na": np.nan}  # Words read as numbers.
_WARM_UP = re.compile(r"(is)?(warmup|burnin|tune|tuning|adaptation)")
_MOST_SEGMENT = 10**9  # As the parameter that chooses one.


def _key(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _numbers(grid: Grid, column: int) -> np.ndarray | None:
    """A column's values, with true as 1 and false as 0. None if it holds words, or nothing."""
    if grid.is_numeric(column) or np.mean(~np.isnan(grid.parsed.values[:, column])) > 0.1:  # Then words are mistakes.
        return grid.numbers(column)
    if grid.first[column].lower() in _TRUTH and not grid.is_empty(column):
        words = [text.lower() for text in grid.text(column)]
        if set(words) <= _TRUTH.keys():
            return np.array([_TRUTH[word] for word in words])
    return None


def _marked_warm_up(grid: Grid, keys: Mapping[int, str], numbers: Mapping[int, np.ndarray]) -> dict[int, np.ndarray]:
    """The columns that mark warm-up, each with the rows that it marks."""
    marked = {}
    for column, key in keys.items():
        if column in numbers:
            if _WARM_UP.fullmatch(key) and np.isin(numbers[column], (0, 1)).all():
                marked[column] = numbers[column] == 1
        elif _WARM_UP.fullmatch(_key(word := grid.first[column])):
            marked[column] = np.array(grid.text(column), object) == word
    return marked


def _segments(grid: Grid, labels: np.ndarray, chains: Sequence[np.ndarray]) -> dict[int, int]:
    """Each segment's number and first row, which all chains must share."""
    longest = labels[max(chains, key=len)]
    for chain in chains:
        own = labels[chain]
        wrong = (own != longest[: len(own)]) | (own != np.rint(own)) | ~((own >= 0) & (own <= _MOST_SEGMENT))
        wrong[1:] |= own[1:] < own[:-1]
        if wrong.any():
            where = grid.where(chain[wrong.argmax()])
            raise InputError(f"{where}: segments must be whole numbers that rise, at the same step in every chain")
    numbers, starts = np.unique(longest, return_index=True)
    return dict(zip(numbers.astype(int).tolist(), starts.tolist(), strict=True))


def _is_setting(name: str, values: np.ndarray | None, labels: np.ndarray, settings: Names) -> bool:
    """Whether a column of mcviz's own CSV is a parameter: named as one, and changing only with the segment."""
    if values is None:
        return True
    if ((values[1:] != values[:-1]) & (labels[1:] == labels[:-1]) & ~np.isnan(values[1:])).any():
        return False
    return _key(name).removesuffix("setting") in map(_key, settings())


def _sideways(grid: Grid) -> Part:
    """Draws written along a line."""
    if grid.rows > 1:
        shape = f"{grid.rows:,} rows of {grid.width:,} numbers"
        raise InputError(f"{grid.source} has {shape}: write a row for each draw or, if it has that, add a header row")
    return Part(grid.source, ["value"], [np.array([grid.numbers(column) for column in range(grid.width)])])


def _is_wrapped(table: np.ndarray) -> bool:
    """Whether the values follow on along the rows and round their ends, as R's write() and Fortran fold a vector."""
    if table.shape[1] < 3 or len(top := table[:2000]) < 20:
        return False
    with np.errstate(all="ignore"):
        along = abs(np.diff(top.ravel()))[: top.size - top.shape[1]].reshape(-1, top.shape[1]).mean(axis=0)
        return bool(along.max() < 0.8 * abs(np.diff(top, axis=0)).mean() and along.max() < 2 * along.min())


def read(grid: Grid, settings: Names) -> Part:
    check_size(grid.source, 1, grid.rows, grid.width)
    if grid.header is None and grid.width > 10 * grid.rows:
        return _sideways(grid)
    header = [name.strip() for name in grid.header or [""] * grid.width]
    names = distinct(name or f"column {column + 1}" for column, name in enumerate(header))
    keys = {column: _key(name) for column, name in enumerate(header) if name or not grid.is_empty(column)}
    numbers = {column: values for column in keys if (values := _numbers(grid, column)) is not None}

    marked = _marked_warm_up(grid, keys, numbers)
    warm = np.any([np.zeros(grid.rows, bool), *marked.values()], axis=0)
    first, thin = stan.warm_up(grid) if stan.wrote(grid) else (0, 1)
    warm[:first] = True
    if warm.all():
        raise InputError(f"{grid.source} has only warm-up rows")
    notes = [f"The {np.count_nonzero(warm):,} rows marked as warm-up are left out."] if warm.any() else []
    left_out = non_draw_rows.rows(grid)
    notes += non_draw_rows.notes(grid, left_out)
    warm[list(left_out)] = True
    if warm.all():
        raise InputError(f"{grid.source} has no whole row of draws")

    with np.errstate(all="ignore"):
        found = order.find(grid, keys, numbers, np.flatnonzero(~warm))
    notes += found.notes
    if found.counter is not None:
        thin = thinning(found.counter[max(found.chains, key=len)])
    columns = [column for column in keys if column not in marked and column not in found.used]

    segments = {1: 0}
    marker = next((column for column in columns if keys[column] == "segment" and column in numbers), None)
    if marker is not None and found.counter is not None:
        segments = _segments(grid, numbers[marker], found.chains)
        rows = found.chains[0]
        labels = numbers[marker][rows]
        own = {column: numbers[column][rows] for column in columns if column in numbers}
        columns = [c for c in columns if c != marker and not _is_setting(names[c], own.get(c), labels, settings)]

    columns.sort(key=lambda column: names[column].lower() == "lp__")  # Stan writes it first.
    if words := [names[column] for column in columns if column not in numbers]:
        notes.append(f"Left out, for holding words or nothing: {listed(words)}.")
    columns = [column for column in columns if column in numbers]
    if not columns:
        example = quote(" ".join(grid.first))
        raise InputError(f"{grid.source} has no column of draws as plain numbers: its rows are like {example}")
    kept = [names[column] for column in columns]
    chains = [np.stack([numbers[column][rows] for column in columns]).T for rows in found.chains]
    if grid.header is None and _is_wrapped(chains[0]):
        raise InputError(
            f"{grid.source} seems to be one chain written {len(kept)} draws to a line: write one to a line or, "
            "if these are different quantities, add a header row"
        )
    if len(chains) == 1 < len(kept) and all(re.fullmatch(r"(chain|walker)\d+", keys[column]) for column in columns):
        notes.append("Each column is taken to be one chain of the same quantity.")
        kept = ["value"]
        chains = [chain[: np.flatnonzero(~np.isnan(chain)).max(initial=0) + 1, None] for chain in chains[0].T]
    return Part(grid.source, kept, chains, thin, segments, notes)
