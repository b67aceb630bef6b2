"""The one reader of delimited text, as people and programs really write it.

Cells are separated by commas, semicolons, tabs, bars or runs of spaces, and may be quoted. Titles above the
header, notes below the table, blank rows and `#` comments are left out. Every message names the file's own line.
"""

import csv
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from mcviz.errors import InputError
from mcviz.files import sniff
from mcviz.files.numerals import Numbers, is_number, is_text, read_numbers
from mcviz.params import quote

MOST_BYTES = 1 << 30
COMMENT = r"^\s*#"
_BLANK = r'^[\s,;|"]*$|^[\s|:+]*[-=_]{3,}[-=_\s|:+]*$|^```'  # Also rules and fences, as in Markdown.
_SAMPLE = 200  # Lines that decide the layout.
_CELL = sniff.NONE


@dataclass(frozen=True)
class Grid:
    """The rows of data in a file. Columns are counted from 0."""

    source: str
    header: tuple[str, ...] | None  # One name for each column; a name may be empty or repeated.
    lines: np.ndarray  # The line of the file on which each row starts, from 1.
    comments: Sequence[tuple[int, str]]  # Line and text.
    cells: pl.Series  # Row after row.
    parsed: Numbers

    @property
    def rows(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return self.parsed.values.shape[1]

    def cell(self, row: int, column: int) -> str:
        return self.cells[int(row) * self.width + column]

    def text(self, column: int) -> list[str]:
        return self.cells.gather_every(self.width, column).to_list()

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
                raise InputError(f"{self.where(row)}: {quote(self.cell(row, column))} in column {name} {cause}")
        return self.parsed.values[:, column]

    def where(self, row: int) -> str:
        """The start of a message about a row."""
        return f"{self.source}, line {self.lines[row]}"


def read_text(path: str | os.PathLike[str], most_bytes: int = MOST_BYTES) -> str:
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(most_bytes + 1) if os.fstat(file.fileno()).st_size <= most_bytes else None
    except UnicodeDecodeError:
        raise InputError(f"{Path(path).name} is not UTF-8 text: save it as CSV UTF-8") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if text is None or len(text) > most_bytes:
        raise InputError(f"{Path(path).name} is larger than the limit of {most_bytes >> 20:,} MiB")
    return text


def read_table(path: str | os.PathLike[str], most_bytes: int = MOST_BYTES) -> Grid:
    return parse_table(read_text(path, most_bytes), Path(path).name)


def parse_table(
    text: str,
    source: str,
    *,
    is_header: Callable[[sniff.Row], bool] = lambda row: False,
    several_columns: bool = False,
    comment: str = COMMENT,
) -> Grid:
    """Read a table. `source` names it in messages.

    A caller who knows what to expect can settle doubts: `is_header` recognises the header by its names,
    `several_columns` rules out reading 5,94 as one number, and `comment` is the pattern of a comment line.
    """
    if "\0" in text:
        raise InputError(f"{source} has NUL characters, so it is not plain text: save it as CSV UTF-8")
    text = re.sub(r"\r\n?", "\n", text) if "\r" in text else text
    lines = pl.Series([text.removeprefix("\ufeff")]).str.split("\n")[0]
    remark = lines.str.contains(comment) & ~lines.str.contains(r"^\s*#(N/A|[A-Z/0]+[!?])")  # A spreadsheet's error.
    comments = list(zip((remark.arg_true() + 1).to_list(), lines.filter(remark).to_list(), strict=True))
    kept = ~remark & ~lines.str.contains(_BLANK)
    lines, numbers = lines.filter(kept), kept.arg_true().to_numpy().astype(np.int64) + 1
    if lines.is_empty():
        raise InputError(f"{source} has no data")
    try:
        sample = lines.head(_SAMPLE).to_list()
        separator = sniff.find_separator(sample, is_header)
        if separator == "," and not several_columns and _one_column(sample, source):
            separator = sniff.NONE
        rows, numbers = _split(lines, numbers, separator, source)
        top = [[cell.strip() for cell in row] for row in rows.head(_SAMPLE).to_list()]
        at, first = sniff.find_header(top, is_header)
        first += at is not None and first < len(top) and sniff.is_units(top[first])
        last = _end_of_data(rows, numbers, first)
        if first >= last:
            raise InputError(f"{source} has no rows of numbers")
        header = None if at is None else top[at]
        if above := [line for number, line in comments if at is None and number < numbers[first]]:
            names = sniff.split(above[-1].strip().lstrip("#"), separator)  # As numpy.savetxt writes a header.
            if is_header(names) or (len(names) == len(top[first]) and all(map(is_text, names))):
                header = names
    except csv.Error:
        raise InputError(f"{source} has a quote that is never closed, or a cell of more than 128 KiB") from None
    return _grid(source, header, rows[first:last], numbers[first:last], comments, separator)


def _one_column(lines: Sequence[str], source: str) -> bool:
    """Whether lines such as 3,25 are single numbers with decimal commas."""
    first = next((i for i, line in enumerate(lines) if is_number(line.strip())), len(lines))
    data = [line.strip() for line in lines[first:] if is_text(line.strip()) <= ("," in line)]
    if not data or not all(is_number(line) and "." not in line for line in data if is_text(line) or "," in line):
        return False
    if first:
        return len(sniff.split(lines[first - 1], ",")) == 1
    if any(re.search(r",0\d|^-0,|^[^,]*$|\d[eE]", line) for line in data):
        return True
    if all(line.startswith(f"{i},") for i, line in enumerate(data, int(data[0].startswith("1,")))):
        return False
    raise InputError(f"{source}: {quote(data[0])} could be one number or two: add a header row that names the columns")


def _split(lines: pl.Series, numbers: np.ndarray, separator: str, source: str) -> tuple[pl.Series, np.ndarray]:
    """Each row as a list of cells, and the line on which it starts."""
    if separator in (sniff.SPACES, sniff.GAPS):
        lines = lines.str.strip_chars()
    quoted = lines.str.contains('"', literal=True).arg_true()
    # Only the stretch that has quotes, often the header alone, goes through the slower reader.
    start, end = (0, 0) if quoted.is_empty() else (quoted[0], quoted[-1] + 1)
    joined, starts, at = [], [], start
    if end:
        rows = sniff.reader((f"{line}\n" for line in [*lines[start:end].to_list(), ""]), separator)
        for row in rows:
            if row:
                joined.append(_CELL.join(row).replace("\n", " "))
                starts.append(at)
            at = start + rows.line_num  # type: ignore[attr-defined]
        if starts and row:
            raise InputError(f"{source}, line {numbers[starts[-1]]}: a quote is never closed")
    if separator in (sniff.SPACES, sniff.GAPS):
        lines, separator = lines.str.replace_all(sniff.pattern(separator), _CELL), _CELL
    middle = pl.Series(joined, dtype=pl.String).str.split(_CELL)
    rows_ = pl.concat([lines[:start].str.split(separator), middle, lines[end:].str.split(separator)])
    return rows_, np.r_[numbers[:start], numbers[np.array(starts, int)], numbers[end:]]


def _end_of_data(rows: pl.Series, numbers: np.ndarray, first: int) -> int:
    """Where notes begin: rows of words alone at the end, after a gap or without the table's separators."""
    start = max(first + 1, len(rows) - 20)
    end = len(rows)
    for i in reversed(range(start, len(rows))):
        row = [cell.strip() for cell in rows[i]]
        if any(map(is_number, row)) or not any(map(is_text, row)):
            break
        if numbers[i] > numbers[i - 1] + 1 or (len(row) == 1 < len(rows[first]) and " " in row[0]):
            end = i
    return end


def _grid(
    source: str,
    header: sniff.Row | None,
    rows: pl.Series,
    lines: np.ndarray,
    comments: Sequence[tuple[int, str]],
    separator: str,
) -> Grid:
    """Lay the rows out evenly. A short row ends in missing values, and a long one is an error."""
    lengths = rows.list.len().to_numpy().astype(np.int64)
    starts = np.cumsum(lengths) - lengths
    cells = rows.explode().str.strip_chars()
    filled = (cells != "").to_numpy()
    extents = lengths
    if not filled.all():
        extents = np.maximum.reduceat(np.where(filled, np.arange(1, len(cells) + 1), 0), starts) - starts
    width = int(extents.max())
    expected = int(np.bincount(lengths).argmax()) if header is None else len(header)
    if header is not None and (lengths == len(header) + 1).all() and width > len(header):
        names = cells.gather(starts)
        if (names == pl.int_range(1, len(names) + 1, eager=True).cast(pl.String)).all() or is_text(names[0]):
            header, expected = ["", *header], expected + 1  # R's row names.
    # Between runs of spaces an empty cell leaves no trace, so there is no telling which one is missing.
    wrong = extents != expected if separator in (sniff.SPACES, sniff.GAPS) else extents > expected
    if wrong.any():
        row = int(wrong.argmax())
        others = "the other rows have" if header is None else "the header has"
        hint = " (with decimal commas, separate cells by semicolons)" if separator == "," else ""
        raise InputError(f"{source}, line {lines[row]} has {extents[row]} cells, but {others} {expected}{hint}")
    width = max(width, sniff.extent(header or ()), 1)
    if len(rows) * width > 50 * len(cells) + 10**6:
        raise InputError(f"{source} is not a table: most rows are far shorter than its {width:,} columns")
    if (lengths != width).any():
        columns = np.arange(width)
        picks = np.where(columns < lengths[:, None], starts[:, None] + columns, len(cells))
        cells = pl.concat([cells, pl.Series([""])]).gather(picks.ravel())
    parsed = read_numbers(cells, width, separator)
    return Grid(source, None if header is None else tuple(header[:width]), lines, comments, cells, parsed)
