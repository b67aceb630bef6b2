"""The chains of Cobaya, GetDist, CosmoMC and MontePython: a weight, −log posterior, and then the parameters.

Cobaya names them in a comment. The others do so in ROOT.paramnames, beside ROOT.txt or ROOT_1.txt and so on.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from glob import escape
from pathlib import Path

import numpy as np

from mcviz.core.errors import InputError
from mcviz.files.grid import Grid
from mcviz.files.text_files import read_text

_FIRST = ("weight", "minuslogpost")
_CHAIN = r"(?:[_.]\d+)?\.txt(?:\.gz)?"
_SIDE_FILES = (".paramnames", ".ranges", ".covmat", ".progress", ".checkpoint", ".yaml", ".ini", ".dill_pickle")
_NAMES_BYTES = 4 << 20


def locate(given: Sequence[Path]) -> list[Path]:
    """The chains among the files of a run. Its names or its settings alone stand for all of them."""
    chains = [path for path in given if path.suffix.lower() not in _SIDE_FILES]
    if chains:
        return chains
    root = re.sub(r"\.(input|updated|properties)$", "", given[0].stem)
    near = given[0].parent.glob(f"{escape(root)}*")
    if not (chains := [path for path in near if re.fullmatch(re.escape(root) + _CHAIN, path.name)]):
        raise InputError(f"{given[0].name} holds no draws, and no chain such as {root}_1.txt is beside it")
    return sorted(chains, key=lambda path: (len(path.name), path.name))


def named(grid: Grid, path: Path | None) -> Grid | None:
    """The table with its names, if it is such a chain."""
    if tuple(name.lower() for name in grid.names[:2]) == _FIRST:
        return grid
    roots = (re.sub(f"{_CHAIN}$", "", path.name), path.name.partition(".txt")[0]) if path else ()
    sides = (path.with_name(f"{root}.paramnames") for root in roots if path and root != path.name)
    if not (side := next((side for side in sides if side.is_file()), None)):
        return None
    # After a name comes its LaTeX, and a star marks one that is derived.
    names = [line.split()[0].rstrip("*") for line in read_text(side, _NAMES_BYTES).splitlines() if line.strip()]
    if len(names) + len(_FIRST) != grid.width:
        counts = f"{grid.width - len(_FIRST):,} columns of parameters, but {side.name} names {len(names):,}"
        raise InputError(f"{grid.source} has {counts}")
    return replace(grid, header=(*_FIRST, *names))


def warm_up(grid: Grid) -> int:
    """Rows before MontePython last changed its proposal, which its own analysis leaves out too."""
    updates = [line for line, text in grid.comments if "update proposal" in text]
    return int(np.searchsorted(grid.lines, updates[-1])) if updates else 0
