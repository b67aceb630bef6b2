"""Tables that arrive a piece at a time, from a long file or a growing one.

A piece that holds only plain numbers becomes floats at once, and its text is not kept. All the rest, and always the
first and the last piece, goes to the reader in tables.py, so the result is the same as if that had read everything.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from mcviz.core.errors import InputError
from mcviz.files import sniff, tables, workbooks
from mcviz.files.grid import Grid
from mcviz.files.numerals import Numbers
from mcviz.files.text_files import check_size, opened

_PIECE = 1 << 20  # Characters.
_LEAST = 1 << 18  # Characters. A shorter piece waits for more, as a followed file grows by a few rows at a time.
_NARROW = 64  # Columns.
_SLAB = 5 << 20  # Values.
_BLANK, _BREAK = b" \n"


def _single_blanks(data: bytes) -> bytes:
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    spare = codes == _BLANK
    spare[1:] &= codes[:-1] <= _BLANK
    return (codes[~spare] if spare.any() else codes).tobytes().replace(b" \n", b"\n")


def _plain(text: str, like: Grid) -> np.ndarray | None:
    """Whole lines as (rows, columns), if each has a plain number in every column."""
    data, separator = text.encode(), like.separator.encode()
    if like.parsed.decimal == "comma":
        if b"." in data or separator == b",":
            return None
        data = data.replace(b",", b".")
    if like.separator == sniff.SPACES:
        data = _single_blanks(data)
    if len(separator) > 1 or not data.endswith(b"\n"):
        return None
    if like.width > _NARROW:  # polars is slow to set up each column, so they are read as one.
        marks = data.translate(None, bytes(set(range(256)) - {separator[0], _BREAK}))
        if marks != (separator * (like.width - 1) + b"\n") * (len(marks) // like.width):
            return None
        data = data.translate(bytes.maketrans(separator, b"\n"))
    schema = dict.fromkeys(map(str, range(like.width if like.width <= _NARROW else 1)), pl.Float64)
    try:
        frame = pl.read_csv(data, has_header=False, schema=schema, quote_char=None, separator=separator.decode())
    except pl.exceptions.PolarsError:
        return None
    whole = len(frame) == np.count_nonzero(np.frombuffer(data, np.uint8) == _BREAK)
    return frame.to_numpy().reshape(-1, like.width) if whole and not any(frame.null_count().row(0)) else None


@dataclass
class TableText:
    """`add` takes whole lines, except at the very end."""

    source: str
    most_bytes: int
    most_values: int
    layout: tables.Layout
    _written: list[pl.Series] = field(default_factory=list)  # The lines that are kept as text,
    _numbers: list[np.ndarray] = field(default_factory=list)  # and their numbers.
    _blocks: list[tuple[int, np.ndarray]] = field(default_factory=list)  # Each with the number of its first line.
    _spare: np.ndarray = field(default_factory=lambda: np.empty(0))  # Where the next blocks go.
    _last: str = ""
    _size: int = 0
    _lines: int = 0
    _like: Grid | None = None  # The table's first rows, if those are all numbers.
    _next_try: int = 0  # The size at which those are next looked for.

    def add(self, text: str) -> None:
        self._size += len(text)
        check_size(self.source, self._size, self.most_bytes)
        if len(self._last) >= _LEAST:
            self._store(self._last)
            self._last = ""
        self._last += text

    def _store(self, text: str) -> None:
        if self._like and (block := _plain(text, self._like)) is not None:
            self._blocks.append((self._lines + 1, self._kept(block)))
            self._lines += len(block)
        else:
            self._written.append(lines := tables.lines_of(text, self.source).head(-1))
            self._numbers.append(np.arange(self._lines, self._lines + len(lines)) + 1)
            self._lines += len(lines)
        if self._lines * (self._like.width if self._like else 1) > self.most_values:
            raise InputError(f"{self.source} has more than the limit of {self.most_values:,} values: thin the chains")
        if not self._like and self._next_try <= self._size < 16 * _PIECE:
            self._next_try = 4 * self._size
            self._like = self._head()

    def _kept(self, block: np.ndarray) -> np.ndarray:
        """A copy within a large array. Small ones, once freed, would stay with the process."""
        if len(self._spare) < block.size:
            self._spare = np.empty(max(block.size, _SLAB))
        kept, self._spare = self._spare[: block.size].reshape(block.shape), self._spare[block.size :]
        kept[:] = block
        return kept

    def _head(self) -> Grid | None:
        try:
            head = tables.parse_lines(list(self._written), np.concatenate(self._numbers), self.source, self.layout)
        except InputError:  # Reading the whole will tell whether there is a fault.
            return None
        doubtful = head.parsed.text.any() or head.parsed.ambiguous.any() or head.parsed.regrouped or head.uneven
        return None if doubtful or head.rows < 2 else head

    def grid(self, last_time: bool = False) -> Grid:
        """The table so far. The `last_time`, memory is given back as it is made."""
        end = tables.lines_of(self._last, self.source)
        pieces, numbers = [*self._written, end], [*self._numbers, np.arange(len(end)) + self._lines + 1]
        blocks = self._blocks if last_time else list(self._blocks)
        if last_time:
            self._written, self._spare = [], np.empty(0)
        grid = tables.parse_lines(pieces, np.concatenate(numbers), self.source, self.layout)
        return _merged(grid, blocks) if blocks else grid


def _merged(grid: Grid, blocks: list[tuple[int, np.ndarray]]) -> Grid:
    width = blocks[0][1].shape[1]
    if width > grid.width:
        raise InputError(f"{grid.source}: the number of columns changes after line {blocks[0][0]:,}")
    lines = np.sort(np.concatenate([grid.lines, *(np.arange(len(block)) + first for first, block in blocks)]))
    written, shape = np.searchsorted(lines, grid.lines), (len(lines), grid.width)
    whole = np.empty(shape), np.zeros(shape, bool), np.zeros(shape, bool)
    whole[0][:, width:] = np.nan
    for array, part in zip(whole, grid.parsed, strict=False):
        array[written] = part
    while blocks:
        first, block = blocks.pop()
        whole[0][(row := np.searchsorted(lines, first)) : row + len(block), :width] = block
    places = np.full(len(lines), grid.rows)
    places[written] = np.arange(grid.rows)
    joined = grid.joined.extend_constant(None, 1).gather(places)
    return replace(grid, lines=lines, joined=joined, parsed=Numbers(*whole, *grid.parsed[3:]))


def _pieces(path: str | os.PathLike[str], most_bytes: int) -> Iterator[str]:
    if workbooks.is_workbook(path):
        yield workbooks.as_csv(path, most_bytes)
        return
    with opened(path, most_bytes) as file:
        while text := file.read(_PIECE):
            yield text if text.endswith("\n") else text + file.readline(most_bytes)


def read_table(
    path: str | os.PathLike[str], most_bytes: int = 1 << 30, most_values: int = 1 << 30,
    layout: tables.Layout = tables.Layout(),
) -> Grid:  # fmt: skip
    """Delimited text, gzipped or not, or a workbook."""
    layout = layout._replace(several_columns=True, decimal=None) if workbooks.is_workbook(path) else layout
    table = TableText(Path(path).name, most_bytes, most_values, layout)
    for text in _pieces(path, most_bytes):
        table.add(text)
    return table.grid(last_time=True)
