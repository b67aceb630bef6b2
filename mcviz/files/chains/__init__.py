"""Chains written by any program: mcviz's own CSV, CmdStan CSV, CODA and plain tables."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from mcviz.core.errors import InputError
from mcviz.files.chains.chains import MOST_BYTES, MOST_CHAINS, Chains, combine, from_arrays

__all__ = ["Chains", "from_arrays", "from_text", "read_chains"]


def read_chains(paths: Sequence[str | os.PathLike[str]], settings: Callable[[], Iterable[str]] = tuple) -> Chains:
    """Read files that hold chains of the same quantities. One CODA file alone stands for its whole set.

    `settings` gives the names of parameters, whose columns in mcviz's own CSV are not quantities.
    """
    from mcviz.files.chains import coda, table  # They import polars.
    from mcviz.files.tables import read_table

    given = list(dict.fromkeys(map(Path, paths)))
    if not 1 <= len(given) <= MOST_CHAINS + 1:
        raise InputError(f"give 1 to {MOST_CHAINS} files of chains, not {len(given):,}")
    index, files = coda.locate(given)
    if sum(os.path.getsize(path) for path in files if os.path.isfile(path)) > MOST_BYTES:  # noqa: PTH113, PTH202
        what = f"{files[0].name} is" if len(files) == 1 else f"these {len(files)} files are together"
        raise InputError(f"{what} larger than the limit of {MOST_BYTES >> 20} MiB: thin the chains")
    parts = [coda.read(index, path) if index else table.read(read_table(path, MOST_BYTES), settings) for path in files]
    return combine(parts, given)


def from_text(text: str, settings: Callable[[], Iterable[str]] = tuple) -> Chains:
    from mcviz.files.chains import table
    from mcviz.files.tables import parse_table

    return combine([table.read(parse_table(text, "your data", several_columns=True), settings)])
