"""A table's rows of data, as numbers and as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from mcviz.core.errors import InputError, quote
from mcviz.files.numerals import Numbers

CELL = "\x1f"  # Between the cells of a row, whatever the file had.


@dataclass(frozen=True)
class Grid:
    """Columns are counted from 0, and the file's lines from 1."""

    source: str
    header: tuple[str, ...] | None  # One name for each column; a name may be empty or repeated.
    lines: np.ndarray  # The line on which each row starts.
    comments: Sequence[tuple[int, str]]  # Line and text.
    remarks: Sequence[tuple[int, str]]  # Likewise, the titles and notes around the table.
    unfinished: bool  # The file ends in the last row, with no line break.
    joined: pl.Series  # Each row's cells, joined by CELL.
    parsed: Numbers

    @property
    def rows(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return self.parsed.values.shape[1]

    def row(self, row: int) -> list[str]:
        cells = [cell.strip() for cell in self.joined[int(row)].split(CELL)[: self.width]]
        return cells + [""] * (self.width - len(cells))

    @cached_property
    def first(self) -> list[str]:
        return self.row(0)

    @cached_property
    def _cells(self) -> pl.Series:
        return self.joined.str.split(CELL)

    def text(self, column: int) -> list[str]:
        return self._cells.list.get(column, null_on_oob=True).fill_null("").str.strip_chars().to_list()

    def is_numeric(self, column: int) -> bool:
        """Whether it has numbers, and no more text than numbers."""
        numbers = np.count_nonzero(~np.isnan(self.parsed.values[:, column]))
        return bool(numbers and numbers >= np.count_nonzero(self.parsed.text[:, column]))

    def is_empty(self, column: int) -> bool:
        return bool(np.isnan(self.parsed.values[:, column]).all() and not self.parsed.text[:, column].any())

    def numbers(self, column: int) -> np.ndarray:
        """A column's values: NaN where missing, and infinite where it says so. Anything else is an error."""
        for wrong, cause in (
            (self.parsed.text, "is not a number"),
            (self.parsed.ambiguous, "could have decimals or thousands: add a 0 to decimals, or ungroup thousands"),
        ):
            if wrong[:, column].any():
                row = int(wrong[:, column].argmax())
                name = quote(self.header[column]) if self.header and self.header[column] else column + 1
                raise InputError(f"{self.where(row)}: {quote(self.row(row)[column])} in column {name} {cause}")
        return self.parsed.values[:, column]

    def where(self, row: int) -> str:
        """The start of a message about a row."""
        return f"{self.source}, line {self.lines[row]}"
