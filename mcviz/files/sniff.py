"""Finding the separator and the header of a table from its first lines."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import mode

from mcviz.files.numerals import is_number, is_text

SPACES = " "  # Any run of blanks.
GAPS = "  "  # Runs of two or more, as between aligned columns whose names have spaces.
NONE = "\x1f"  # A table of one column.
_PATTERNS = {SPACES: r"[ \t]+", GAPS: r"[ \t]{2,}|\t"}

Row = Sequence[str]


def pattern(separator: str) -> str:
    return _PATTERNS.get(separator) or re.escape(separator)


def reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Rows of cells, with quotes read as spreadsheets write them."""
    if separator == SPACES:
        lines = (line.replace("\t", " ") for line in lines)
    elif separator == GAPS:
        lines, separator = (re.sub(pattern(GAPS), "\t", line) for line in lines), "\t"
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator in _PATTERNS else line
    return [cell.strip() for cell in next(reader([line], separator), [])]


def _numbers(row: Row, separator: str) -> int:
    """How many numbers a row has, if it is well split: into several cells, none of which is a run of numbers."""
    for cell in row:
        whole = is_number(cell) and not (separator in (",", GAPS) and " " in cell)
        if cell and not whole and all(is_number(part) for part in re.split(r"[,\s]+", cell) if part):
            return 0
    return sum(map(is_number, row)) if sum(map(bool, row)) > 1 else 0


def find_separator(lines: Sequence[str], is_header: Callable[[Row], bool]) -> str:
    for separator in "\t;|":
        if any(separator in line and is_header(split(line[:2000], separator)) for line in lines[:20]):
            return separator
    lines = [line[:2000] for line in lines if re.search(r"\d", line)]
    rows = {s: [split(line, s) for line in lines] for s in ("\t", ";", "|", ",", SPACES, GAPS)}
    counts = {separator: [_numbers(row, separator) for row in rows[separator]] for separator in rows}
    good = {separator: sum(map(bool, counts[separator])) for separator in rows}
    most = max(good.values())
    if 5 * most < len(lines) or not most:  # One column, though its rows may end in empty cells.
        ends = [s for s in "\t;," if lines and (lines[-1].endswith(s) or lines[-1].startswith(s))]
        return ends[0] if ends else NONE
    for separator in "\t;|":  # These hardly occur by chance, but commas and spaces do, within cells.
        if 2 * good[separator] > most:
            return separator
    if sum(counts[","]) >= sum(counts[SPACES]):
        return ","
    data = [row for row, count in zip(rows[GAPS], counts[SPACES], strict=True) if count][-20:]
    spaced = any(" " in cell and is_text(cell) for row in data for cell in row)
    return GAPS if spaced and all(_numbers(row, GAPS) for row in data) and len(set(map(len, data))) == 1 else SPACES


def extent(row: Row) -> int:
    """A row's length without its empty cells at the end."""
    return max((i + 1 for i, cell in enumerate(row) if cell), default=0)


def is_units(row: Row) -> bool:
    """Whether a row only gives the units of the header above it, such as (h) or [s]."""
    units = [cell for cell in row if cell not in ("", "-")]
    return bool(units) and all(re.fullmatch(r"\(\D*\)|\[\D*\]", cell) for cell in units)


def find_header(rows: Sequence[Row], is_header: Callable[[Row], bool]) -> tuple[int | None, int]:
    """Which row is the header, if any, and which is the first row of data. Rows above those are titles."""
    if known := [i for i, row in enumerate(rows) if not any(map(is_number, row)) and is_header(row)]:
        at = max(i for i in known if not any(sum(map(is_number, row)) > 1 for row in rows[known[0] : i]))
        return at, at + 1
    numbered = [row for row in rows if any(map(is_number, row))]
    if not numbered:
        return len(rows) - 1, len(rows)
    usual = numbered[len(numbered) // 2 :]
    width = mode(map(extent, usual))
    columns = [c for c in range(width) if 2 * sum(c < len(r) and is_number(r[c]) for r in usual) >= len(usual)]

    def count(test: Callable[[str], bool], row: Row) -> int:
        return sum(test(row[c]) for c in columns if c < len(row))

    full = next((i for i, row in enumerate(rows) if count(is_number, row) == len(columns)), len(rows) - 1)
    if _are_positions(rows[full]) and not all(cell.isdigit() for row in rows[full + 1 :] for cell in row):
        return full, full + 1

    def may_be_header(row: Row) -> bool:
        # R leaves out the name of its column of row names, so a header may be one cell short.
        wide = extent(row) >= max(width - 1, min(width, 2))
        return wide and count(is_text, row) > 0 and not count(is_number, row) and not is_units(row)

    def may_be_data(row: Row) -> bool:
        return len(row) >= width and (count(is_number, row) > 0 or (extent(row) >= width and not count(is_text, row)))

    if headers := [i for i in range(full) if may_be_header(rows[i])]:
        at = max(headers, key=lambda i: (extent(rows[i]) >= width, count(is_text, rows[i]), i))
        return at, at + 1
    while full and may_be_data(rows[full - 1]):
        full -= 1
    return None, full


def _are_positions(row: Row) -> bool:
    """Whether a row is 0, 1, 2, …, as pandas heads the columns that have no names."""
    names = list(row[1:] if row[0] == "" else row)
    return (len(row) > 2 or row[0] == "") and names == [str(i) for i in range(len(names))]
