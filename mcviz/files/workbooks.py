"""A spreadsheet's workbook as CSV, so that the one reader of tables serves for it too."""

import csv
import io
import os
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcviz.core.errors import InputError
from mcviz.core.reading import Choices
from mcviz.core.subprocesses import run_in_subprocess
from mcviz.files.text_files import check_size, read_text, reporting


def is_workbook(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def as_csv(path: str | os.PathLike[str], most_bytes: int) -> str:
    """The first visible sheet with rows of numbers, so not a cover. Its rows keep their numbers, as lines."""
    # calamine sets memory aside up to the furthest cell, and ends its process if there is not enough.
    return run_in_subprocess(f"{__name__}:_as_csv", os.fspath(path), most_bytes)


def table_text(path: str | os.PathLike[str], most_bytes: int, choices: Choices) -> tuple[str, Choices]:
    """A workbook or a file of text, and the choices that apply to it: a workbook's numbers have no decimal mark."""
    if is_workbook(path):
        return as_csv(path, most_bytes), replace(choices, decimal=None)
    return read_text(path, most_bytes), choices


def _as_csv(path: str, most_bytes: int) -> str:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    name, text = Path(path).name, io.StringIO()
    try:
        with reporting(path), Path(path).open("rb") as file:
            check_size(name, os.fstat(file.fileno()).st_size, most_bytes)
            if zipfile.is_zipfile(file):
                check_size(name, sum(member.file_size for member in zipfile.ZipFile(file).infolist()), most_bytes)
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
            shown = (sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible)
            rows: list[Any] = []
            for sheet in map(book.get_sheet_by_name, shown):
                last_row, last_column = sheet.end or (0, 0)
                check_size(name, 8 * (last_row + 1) * (last_column + 1), most_bytes)
                found = sheet.to_python(skip_empty_area=False) if sheet.end else []
                for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():  # As pandas writes an index.
                    for row in found[top + 1 : bottom + 1] if left <= last_column else ():
                        row[left] = found[top][left]
                if sum(any(isinstance(cell, int | float) for cell in row) for row in found) > 1:
                    rows = found
                    break
                rows = rows or found
    except (CalamineError, zipfile.BadZipFile):
        raise InputError(f"{name} is not a workbook, or is damaged or has a password: save it as CSV UTF-8") from None
    cells = ([" ".join(cell.split()) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()
