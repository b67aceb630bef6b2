"""Delimited text whose header names the columns."""

import re

from mcviz.core.errors import InputError
from mcviz.files.model_data.arrays import NAME, Arrays, about, collect, factor
from mcviz.files.model_data.limits import check_count
from mcviz.files.tables import parse_table

_UNQUOTED = re.compile(rf"""(?<![\w."]){NAME}\[[\d, ]*,[\d, ]*\](?!")""")  # The comma in Y[,1] separates nothing.
_HEAD = 1 << 18  # Characters, within which the header ends.


def _read(text: str, source: str) -> Arrays:
    grid = parse_table(_UNQUOTED.sub(r'"\g<0>"', text[:_HEAD]) + text[_HEAD:], source)
    if grid.header is None:
        raise InputError(f"{grid.where(0)}: the table needs a first row that names its columns")
    named = []
    for column, name in enumerate(grid.header):
        if name and (grid.is_numeric(column) or grid.is_empty(column)):
            named.append((name, grid.numbers(column)))
        elif name:
            with about(f"{source}, column {name}"):
                named.append((name, factor(grid.text(column))))
        elif column and not grid.is_empty(column):  # A first column without a name numbers the rows.
            raise InputError(f"{source}: column {column + 1} has no name")
    with about(source):
        check_count(grid.rows * len(named))
        return collect(named)


def read_columns(text: str, source: str) -> Arrays:
    try:
        return _read(text, source)
    except InputError as error:
        if line := re.match(rf"{re.escape(source)}, line (\d+)", str(error)):
            error.position = sum(len(each) + 1 for each in text.split("\n", int(line[1]))[: int(line[1]) - 1])
        raise
