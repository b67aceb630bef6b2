"""The current segment of recorded draws in CODA, the format of BUGS and JAGS, which R's coda reads with `read.coda`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mcviz.core.draws import Draws
from mcviz.core.errors import InputError
from mcviz.files.atomic import replacing_all
from mcviz.files.csv import CELLS, lines


def _lines(rows: np.ndarray, first: int, thin: int) -> Iterator[bytes]:
    """A step and a value on each line: all of one quantity, and then all of the next."""
    together = max(1, CELLS // len(rows))
    for column in range(0, rows.shape[1], together):
        for start in range(0, len(rows), CELLS):
            block = rows[start : start + CELLS, column : column + together].T
            steps = np.tile(first + thin * np.arange(start, start + block.shape[1]), len(block))
            values = block.astype(float if block.dtype.kind == "f" else block.dtype, order="C").ravel()
            yield lines([steps, values], " ")


def coda_paths(stem: str | os.PathLike[str], chains: int) -> list[Path]:
    """The index, then the chains."""
    return [Path(f"{os.fspath(stem)}{name}.txt") for name in ("index", *(f"chain{i + 1}" for i in range(chains)))]


def write_coda(draws: Draws, stem: str | os.PathLike[str]) -> list[Path]:
    """Write STEMindex.txt, STEMchain1.txt, …, all of them or none, and return their paths.

    CODA cannot mark a change of settings, so earlier segments are left out, as are warm-up and flags. Burn-in is kept.
    """
    trace, first = draws.trace, draws.first_row(0)
    rows = trace.rows - first
    index, *chains, spare = coda_paths(stem, trace.chains + 1)
    if rows < 1:
        raise InputError(f"cannot write {index}: no step has been recorded with the current settings")
    if os.path.lexists(spare):
        raise InputError(f"{spare} is from a run with more chains and would be read with these: remove it first")
    # R splits the index at blanks, and gives quotes and # their own meanings.
    written = set(trace.written())
    quantities = [quantity for quantity in draws.quantities if quantity.name in written]
    names = (re.sub(r"[\s\"'#]", "_", quantity.name) for quantity in quantities)
    listing = "".join(f"{name} {i * rows + 1} {(i + 1) * rows}\n" for i, name in enumerate(names))
    derived = [trace[quantity.name] for quantity in quantities if quantity.formula or quantity.indicates]
    recorded = trace.array[:, :, : len(quantities) - len(derived)]

    def lines_of(chain: int) -> Iterator[bytes]:
        for part in (recorded, *(column[:, :, None] for column in derived)):
            yield from _lines(part[chain, first:], (first + 1) * trace.thin, trace.thin)

    kept = map(lines_of, range(trace.chains))
    with replacing_all([index, *chains]) as files:
        for file, blocks in zip(files, ([listing.encode()], *kept), strict=True):
            file.writelines(blocks)
    return [index, *chains]
