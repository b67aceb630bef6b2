"""A table of the user's data that can be edited, and pasted into from a spreadsheet."""

import csv
import io
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QHeaderView, QTableView, QWidget

from mcviz.core.dataset import Dataset
from mcviz.core.errors import InputError
from mcviz.core.reading import Choices, Pasted, Question, ReadAs
from mcviz.core.table_data import TableData
from mcviz.ui.widgets import dialogs
from mcviz.ui.widgets.basic import button, label, stack
from mcviz.ui.widgets.notice import NoticeBar
from mcviz.ui.widgets.reading_panel import ReadingPanel, ask

Index = QModelIndex | QPersistentModelIndex
_TOP = QModelIndex()
_PASTING = -1  # The role of cells that are set together, and so undone together.


def _cells(dataset: Dataset | None, columns: Sequence[str]) -> list[list[str]]:
    if dataset is None:
        return []
    rows = zip(*(dataset[column].tolist() for column in columns), strict=True)
    return [[cell if isinstance(cell, str) else repr(cell).removesuffix(".0") for cell in row] for row in rows]


class _Cells(QAbstractTableModel):
    """Rows of text, with one empty row at the end to type in."""

    def __init__(self, parent: QWidget, columns: Sequence[str]) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: list[list[str]] = []
        self.earlier: list[list[list[str]]] = []  # For undoing. Rows are replaced, not changed, so they can be shared.

    def undo(self) -> None:
        if self.earlier:
            self.fill(self.earlier.pop())
            self.earlier.pop()

    def fill(self, rows: list[list[str]]) -> None:
        self.earlier.append(self.rows)
        self.beginResetModel()
        self.rows = [list(row) for row in rows]
        self.endResetModel()

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.rows) + 1

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.columns[section] if orientation == Qt.Orientation.Horizontal else section + 1
        return None

    def data(self, index: Index, role: int = 0) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole):
            return self.rows[index.row()][index.column()] if index.row() < len(self.rows) else ""
        return None

    def setData(self, index: Index, value: Any, role: int = 2) -> bool:
        if role != _PASTING:
            self.earlier.append(list(self.rows))
        if index.row() == len(self.rows):
            self.beginInsertRows(_TOP, index.row() + 1, index.row() + 1)
            self.rows.append([""] * len(self.columns))
            self.endInsertRows()
        self.rows[index.row()] = [
            str(value) if j == index.column() else old for j, old in enumerate(self.rows[index.row()])
        ]
        self.dataChanged.emit(index, index)
        return True


class DataEditor(QDialog):
    """Once accepted, `dataset` holds the checked data. Bad data keeps the dialog open and says what is wrong."""

    def __init__(self, parent: QWidget, param: TableData, dataset: Dataset | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(param.label)
        self.resize(520, 560)
        self._param, self.dataset = param, dataset
        self._cells = _Cells(self, param.columns)
        self._cells.fill(_cells(dataset, param.columns))
        self._cells.earlier.clear()
        self.table = QTableView(self)
        self.table.setAccessibleName(param.label)
        self.table.setModel(self._cells)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.complaint = label(self, role="bad", wrap=True)
        self._pasted: Dataset | None = None
        self.question, self.reading = NoticeBar(self), ReadingPanel(self, param, across=2)
        self.reading.chosen.connect(lambda new: self._read(new.source, new.choices, self._show_pasted))
        self.answers = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self.answers.accepted.connect(self.accept)
        self.answers.rejected.connect(self.reject)
        row = QWidget(self)
        paste = button(row, "Paste table", "Replace the table with the clipboard's.", self.paste_table)
        delete = button(row, "Delete rows", "Remove the selected rows (Delete).", self._delete)
        stack(row, paste, delete, self.answers, across=True, gap=6)
        hint = "Type in a cell, or copy a table in your spreadsheet and paste it here, with or without its header."
        stack(
            self,
            label(self, hint, "muted", wrap=True),
            self.reading,
            self.table,
            self.question,
            self.complaint,
            row,
            gap=6,
            margins=(11, 11),
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            self._paste()
        elif event.matches(QKeySequence.StandardKey.Delete):
            self._delete()
        elif event.matches(QKeySequence.StandardKey.Undo):
            self._cells.undo()
        else:
            super().keyPressEvent(event)

    def _read(
        self, text: str, choices: Choices = Choices(), then: Callable[[Dataset], None] | None = None
    ) -> Dataset | None:
        """With `then`, a doubt is put to the user, and that is given the data once there is none."""
        self.complaint.clear()
        self.question.hide()
        try:
            dataset = self._param.parse(ReadAs(Pasted(text), choices))
        except InputError as error:
            if isinstance(error, Question) and then:
                ask(self.question, error, lambda new: self._read(*new[self._param.name], then))
            else:
                self.complaint.setText(str(error))
            return None
        if dataset and then:
            then(dataset)
        return dataset

    def _show_pasted(self, dataset: Dataset) -> None:
        self._pasted = dataset
        self._cells.fill(_cells(dataset, self._param.columns))
        self.reading.show_reading(dataset.reading)

    def paste_table(self) -> None:
        self._read(QApplication.clipboard().text(), then=self._show_pasted)

    def _paste(self) -> None:
        """A table replaces the whole; one column, or any cells pasted below the first row, go where the cursor is."""
        text, at = QApplication.clipboard().text(), self.table.currentIndex()
        block = list(csv.reader(io.StringIO(text.strip("\r\n")), delimiter="\t"))
        lone_cells = all(len(row) <= 1 for row in block) and (len(block) < 2 or self._read(text) is None)
        if not at.isValid() or (at.row() == 0 and not lone_cells):
            self.paste_table()
        elif at.column() + max(map(len, block), default=0) > len(self._param.columns):
            self.complaint.setText("Those cells do not fit here. To replace the whole table, press Paste table.")
        else:
            self.complaint.clear()
            self._cells.earlier.append(list(self._cells.rows))
            for i, row in enumerate(block):
                for j, cell in enumerate(row or [""]):
                    self._cells.setData(self._cells.index(at.row() + i, at.column() + j), cell, _PASTING)

    def _delete(self) -> None:
        doomed = {index.row() for index in self.table.selectedIndexes()}
        self._cells.fill([row for i, row in enumerate(self._cells.rows) if i not in doomed])

    @property
    def _edited(self) -> bool:
        return self._cells.rows != _cells(self.dataset, self._param.columns)

    def accept(self) -> None:
        self.answers.setFocus()  # Commits the cell that is being edited.
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows([self._param.columns, *self._cells.rows])
        if not self._edited:
            super().reject()
        elif self._pasted and self._cells.rows == _cells(self._pasted, self._param.columns):
            self._finish(self._pasted)
        else:
            self._read(text.getvalue(), then=self._finish)

    def _finish(self, dataset: Dataset) -> None:
        self.dataset = dataset
        super().accept()

    def reject(self) -> None:
        if not self._edited or dialogs.may_discard(self, "Discard your changes to the table?"):
            super().reject()
