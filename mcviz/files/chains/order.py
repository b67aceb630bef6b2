"""Which rows of a table form which chain, and in what order: the columns that count rather than measure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from mcviz.core.errors import InputError
from mcviz.files.chains.chains import MOST_CHAINS, check_size
from mcviz.files.grid import Grid

_CHAIN = re.compile(r"(chain|walker)s?(id|no|number|index)?")
_ITERATION = re.compile(r"(iter|iterations?|sweeps?)(id|no|number|index)?")  # Never anything else.
_COUNTER = re.compile(r"(mc|mcmc)?(steps?|draw|sample|cycle|index|idx|row|it)(id|no|number)?|unnamed0|")
_FEWEST = 8  # Rows that rise evenly, before a column is taken for a counter whatever its name.
_FIRST_ROWS = 1000  # Rows that are tested first, which rules most columns out cheaply.

Rows = list[np.ndarray]


@dataclass(frozen=True)
class Order:
    chains: Rows  # The rows of each chain, in time.
    counter: np.ndarray | None  # The iteration number on every row.
    used: Sequence[int]  # The columns that said so.
    notes: Sequence[str]


def _whole(values: np.ndarray) -> bool:
    return all(((part == np.rint(part)) & (abs(part) < 2**53)).all() for part in (values[:16], values))


def _even(values: np.ndarray) -> bool:
    """Rising, and nearly always by the same amount: a few rows may have been deleted."""
    gaps = np.diff(values)
    return len(values) >= _FEWEST and gaps.min() > 0 and np.mean(abs(gaps / np.median(gaps) - 1) < 0.001) > 0.9


def _groups(labels: np.ndarray, rows: np.ndarray, source: str) -> Rows:
    _, codes, counts = np.unique(labels[rows], return_inverse=True, return_counts=True)
    check_size(source, len(counts), 0, 0)
    return np.split(rows[np.argsort(codes, kind="stable")], counts.cumsum()[:-1])


def _labels(grid: Grid, column: int, rows: np.ndarray) -> np.ndarray:
    if not grid.is_numeric(column):
        labels = np.array([text[:40] for text in grid.text(column)])
        missing = labels[rows] == ""
    else:
        labels = grid.numbers(column)
        missing = np.isnan(labels[rows])
    if missing.any():
        raise InputError(f"{grid.where(rows[missing.argmax()])} does not say which chain it belongs to")
    return labels


def _restarts(values: np.ndarray, rows: np.ndarray, named: bool) -> Rows | None:
    """Chains written one after the other, each counting from the same number."""
    cuts = np.flatnonzero(np.diff(values[rows]) <= 0) + 1
    if not 0 < len(cuts) < MOST_CHAINS or (values[rows[cuts]] != values[rows[0]]).any():
        return None
    chains = np.split(rows, cuts)
    return chains if all(_even(values[chain]) or (named and len(chain) > 2) for chain in chains) else None


def _find_chains(
    grid: Grid, keys: Mapping[int, str], whole: Mapping[int, np.ndarray], rows: np.ndarray
) -> tuple[Rows, list[int], list[str]]:
    for column, key in keys.items():
        if _CHAIN.fullmatch(key) and not grid.is_empty(column):
            labels = _labels(grid, column, rows)
            if labels.dtype.kind == "U" or column in whole:  # Otherwise it is the draws that are called "chain".
                chains = _groups(labels, rows, grid.source)
                if len(keys) > 1:
                    return chains, [column], []
    for (column, labels), (_, counter) in permutations(list(whole.items())[:3], 2):
        if column < 3 and 1 < len(np.unique(labels[rows])) <= min(MOST_CHAINS, len(rows) ** 0.5):
            chains = _groups(labels, rows, grid.source)
            if all(_even(counter[chain]) and counter[chain[0]] == counter[chains[0][0]] for chain in chains):
                return chains, [column], [f"Column {column + 1} is taken to number the chains."]
    for column, values in whole.items():
        key = keys[column]
        named = bool(grid.header and (_ITERATION.fullmatch(key) or _COUNTER.fullmatch(key)))
        if found := _restarts(values, rows, named):
            if grid.header is None and grid.width == 2:
                raise InputError(
                    f"{grid.where(found[1][0])}: the count starts again. For CODA, give its index file too; "
                    "for several chains, add a header row such as 'iteration value'"
                )
            return found, [], [f"Column {column + 1} counts from the start {len(found)} times: once for each chain."]
    return [rows], [], []


def find(grid: Grid, keys: Mapping[int, str], numbers: Mapping[int, np.ndarray], rows: np.ndarray) -> Order:
    """Arrange `rows`. `keys` are the columns' names, in lower case without punctuation."""
    whole = {column: values for column, values in numbers.items() if _whole(values[rows])}
    chains, used, notes = _find_chains(grid, keys, whole if len(keys) > 1 else {}, rows)
    counters = []
    for column, values in numbers.items():
        certain = bool(_ITERATION.fullmatch(keys[column]))
        named = certain or bool(grid.header and _COUNTER.fullmatch(keys[column]))
        if column in used or len(numbers) == 1:
            continue
        if column not in whole:
            if certain or all(_even(values[chain[:_FIRST_ROWS]]) and _even(values[chain]) for chain in chains):
                used.append(column)
                notes += [] if certain else [f"Column {column + 1} rises evenly, so it is taken to be the time."]
        elif all(_even(values[chain]) or (named and (np.diff(values[chain]) > 0).all()) for chain in chains):
            counters.append((not certain, not keys[column] or keys[column] == "unnamed0", column))
            notes += [] if named else [f"Column {column + 1} is taken to count the steps."]
        elif named:
            ordered = [chain[np.argsort(values[chain], kind="stable")] for chain in chains]
            twice = np.concatenate([chain[1:][np.diff(values[chain]) == 0] for chain in ordered])
            if twice.size and (certain or (keys[column] == "step" and "segment" in keys.values())):
                raise InputError(
                    f"{grid.where(twice.min())}: step {values[twice.min()]:.0f} occurs twice in one chain: "
                    "give each quantity a column of its own, and number the chains in a column 'chain'"
                )
            if not twice.size and (certain or all(_even(values[chain]) for chain in ordered)):
                chains = ordered
                counters.append((not certain, False, column))
                notes.append(f"The rows are put in the order of column {column + 1}.")
    counter = whole[min(counters)[2]] if counters else None
    return Order(chains, counter, [*used, *(column for *_, column in counters)], notes)
