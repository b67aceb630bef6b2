"""A table of results as text cells: shown in the window, printed by commands, and copied."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    title: str
    help: str = ""  # One sentence, for the tooltip.
    numeric: bool = True
    width: int = 9  # Characters to reserve, so that live columns hold still.


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    key: str = ""  # The quantity that clicking the row selects.
    help: str = ""
    warning: bool = False  # Its last cell says why not to trust it.


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Row]
