"""Cells of text as numbers, with decimal points or commas and with or without grouped thousands."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

MISSING = ("", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "missing", ".", "-", "–", "—", "?")

_SPACE = "[ '’\u00a0\u2009\u202f]"
_PLAIN = r"(\d+[.,]?\d*|[.,]\d+)([eEdD][-+−]?\d+)?"
_WITH_POINT = rf"[1-9]\d{{0,2}}((,\d{{3}})+|({_SPACE}\d{{3}})+)(\.\d*)?"
_WITH_COMMA = rf"[1-9]\d{{0,2}}((\.\d{{3}})+|({_SPACE}\d{{3}})+)(,\d*)?"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # One and a bit, or over a thousand.
# A comma that ends a cell is a separator left over from splitting at something else.
_NUMBER = re.compile(rf"[-+−]?({_PLAIN}|{_WITH_POINT}|{_WITH_COMMA}|(?i:inf(inity)?))(?<!,)", re.ASCII)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in MISSING


class Numbers(NamedTuple):
    """Arrays with an entry for each cell."""

    values: np.ndarray  # NaN where there is no number.
    text: np.ndarray  # Neither a number nor a missing value.
    ambiguous: np.ndarray  # Such as 1,234 where nothing else shows what the comma means.


def _floats(cells: pl.Series) -> np.ndarray:
    return cells.cast(pl.Float64, strict=False).to_numpy(writable=True)


def _has(cells: pl.Series, pattern: str, literal: bool = False) -> np.ndarray:
    return cells.str.contains(pattern, literal=literal).to_numpy(writable=True)


def read_numbers(cells: pl.Series, width: int, separator: str) -> Numbers:
    """Read a table's cells, given row after row. The `separator` between them hints at where they come from."""
    comma = _has(cells, ",", literal=True)
    values = _floats(cells.str.replace(",", ".", literal=True) if comma.any() else cells)
    point = _has(cells, ".", literal=True)
    text, has_groups = np.zeros((2, len(cells)), bool)
    if (rest := np.flatnonzero(np.isnan(values))).size:
        odd = cells.gather(rest).str.replace_all("−", "-", literal=True)
        uses_point, uses_comma = (_has(odd, f"^[-+]?{form}$") for form in (_WITH_POINT, _WITH_COMMA))
        read = _floats(odd.str.replace(",", ".", literal=True).str.replace("[dD]", "e"))  # Fortran writes 1D-3.
        for grouped, groups in ((uses_point & np.isnan(read), ","), (uses_comma & np.isnan(read), r"\.")):
            digits = odd.filter(grouped).str.replace_all(f"{groups}|{_SPACE}", "")
            read[grouped] = _floats(digits.str.replace(",", ".", literal=True))
        # Grouping by one mark shows that the other marks the decimals.
        marked = (point | comma)[rest]
        for mark, uses, other in ((point, uses_point, uses_comma), (comma, uses_comma, uses_point)):
            mark[rest] = np.where(uses != other, uses & marked, mark[rest]) & ~np.isnan(read)
        values[rest], has_groups[rest] = read, uses_point | uses_comma
        text[rest] = np.isnan(read) & ~odd.str.to_lowercase().is_in(MISSING).to_numpy()
    ambiguous = np.zeros(len(cells), bool)
    if separator == ";" or comma.any():
        short = np.flatnonzero((cells.str.len_bytes() <= 8).to_numpy())
        ambiguous[short] = _has(cells.gather(short), _EITHER)
    numbers = Numbers(*(array.reshape(-1, width) for array in (values, text, ambiguous)))
    if ambiguous.any():
        _settle(numbers, np.reshape([point, comma, has_groups], (3, -1, width)), separator)
    return numbers


def _settle(numbers: Numbers, clues: np.ndarray, separator: str) -> None:
    """Read 1,234 and 1.234 as the other numbers in their column, or failing that in the table, are written."""
    (values, _, either), (point, comma, has_groups) = numbers, clues
    points, commas = ((mark & ~either).any(axis=0) for mark in (point, comma))
    silent = ~points & ~commas
    points, commas = np.where(silent, points.any(), points), np.where(silent, commas.any(), commas)
    thousands = either & np.where(comma, points & ~commas, commas & ~points)
    # A spreadsheet formats a whole column alike: 1.234 under 94,32 in pasted text was typed, and may mean either.
    typed = thousands & ~silent & ~has_groups.any(axis=0) & (separator == "\t")
    values[thousands] = np.round(values[thousands] * 1000)
    # With no clue, a column that has decimals on every row is not one of counts above and below a thousand.
    uniform = (either | np.isnan(values)).all(axis=0)
    usual = np.where(comma, uniform & (separator == ";"), uniform | (separator != ";"))
    either &= typed | (points & commas) | (~points & ~commas & ~usual)
