"""A dataset as text in R's syntax, which reads back as the same dataset."""

import numpy as np

from mcviz.core.dataset import Dataset
from mcviz.files.model_data.starts import sets_of

_WIDTH = 80  # Characters to a line, about.
_SPELLINGS = {"nan": "NA", "inf": "Inf", "-inf": "-Inf"}


def _vector(array: np.ndarray, to_a_row: int = 0) -> str:
    """The values by rows. Without `to_a_row`, or if so many would not fit a line, each line is filled."""
    words = [_SPELLINGS.get(word, word).removesuffix(".0") for word in map(repr, array.ravel().tolist())]
    if not array.ndim:
        return words[0]
    if not words:
        return "numeric(0)"
    fitting = max(1, _WIDTH * len(words) // (sum(map(len, words)) + 2 * len(words)))
    count = to_a_row if 1 < to_a_row <= 2 * fitting else fitting
    lines = [", ".join(words[start : start + count]) for start in range(0, len(words), count)]
    return f"c({lines[0]})" if len(lines) == 1 else "c(\n  " + ",\n  ".join(lines) + ")"


def _value(array: np.ndarray) -> str:
    if array.ndim < 2:
        return _vector(array)
    if array.ndim == 2:
        rows, columns = array.shape
        return f"matrix({_vector(array, columns)}, nrow = {rows}, ncol = {columns}, byrow = TRUE)"
    return f"array({_vector(array.T, len(array))}, dim = {_vector(np.array(array.shape))})"


def as_text(dataset: Dataset) -> str:
    """One assignment for each array; or, for several sets of starts, one list for each set."""
    sets = sets_of(dataset.arrays)
    if len(sets) == 1:
        return "".join(f"{name} <- {_value(array)}\n" for name, array in sets[0].items())
    lists = (", ".join(f"{name} = {_value(array)}" for name, array in each.items()) for each in sets)
    return "".join(f"list({each})\n" for each in lists)
