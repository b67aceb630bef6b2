"""Weighted rows as the chain that they stand for."""

from collections.abc import Sequence

import numpy as np

from mcviz.core.errors import InputError, quote
from mcviz.files.chains.chains import check_size
from mcviz.files.grid import Grid


def repeated(grid: Grid, column: int, chains: Sequence[np.ndarray], logs: bool) -> tuple[list[np.ndarray], str]:
    """Each chain's rows as often as their weights say, and a note."""
    name, rows, weights = grid.names[column], np.concatenate(chains), grid.numbers(column)
    with np.errstate(all="ignore"):
        weights = np.exp(weights - np.fmax.reduce(weights[rows])) if logs else weights
    if (wrong := ~((weights[rows] >= 0) & (weights[rows] < 1e300))).any():
        row = rows[wrong.argmax()]
        raise InputError(f"{grid.where(row)}: {quote(grid.row(row)[column])} cannot be a weight")
    if not all(totals := [weights[chain].sum() for chain in chains]):
        raise InputError(f"{grid.source}: the weights of a chain are all zero")
    if not logs and (weights[rows] == np.rint(weights[rows])).all():
        check_size(grid.source, len(chains), int(max(totals)), grid.width - 1)
        note = f"Each row is repeated as often as its {name} says."
        return [np.repeat(chain, weights[chain].astype(np.int64)) for chain in chains], note
    # Systematic resampling keeps the order, so a heavy row's copies lie together and lower the ESS as they should.
    points = ((np.arange(len(chain)) + 0.5) * (total / len(chain)) for chain, total in zip(chains, totals, strict=True))
    picks = [chain[np.searchsorted(weights[chain].cumsum(), at)] for chain, at in zip(chains, points, strict=True)]
    return picks, f"The rows are resampled in proportion to {name}, to as many as there were."
