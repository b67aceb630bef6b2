"""The findings and the table under the plots."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QTableWidget, QTableWidgetItem, QVBoxLayout, QWidget

from mcviz.plots.compose import SUMMARISED, count_quantities
from mcviz.table import Column, Row, Table
from mcviz.ui.messages import Analysis, Frame
from mcviz.ui.style import Style
from mcviz.ui.widgets import button, label, rich

_LONGEST = 44  # Characters. A longer cell is cut short, and whole in its tooltip.


def _alignment(column: Column) -> Qt.AlignmentFlag:
    return Qt.AlignmentFlag.AlignVCenter | (
        Qt.AlignmentFlag.AlignRight if column.numeric else Qt.AlignmentFlag.AlignLeft
    )


class Results(QWidget):
    selected = Signal(str)
    paged = Signal(int)
    grown = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table: Table | None = None
        self._analysis = Analysis()
        self._style = Style()
        self._widths: list[int] = []
        self._first_row = self._findings_height = 0
        self.findings = label(self, wrap=True)
        self.findings.setAccessibleName("Findings")
        self.findings.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.findings.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.findings.setContentsMargins(6, 4, 6, 4)
        self.grid = QTableWidget(self, showGrid=False, wordWrap=False, tabKeyNavigation=False)
        self.grid.setAccessibleName("Statistics")
        self.grid.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.grid.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.grid.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.grid.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.grid.setAutoScroll(False)
        self.grid.setMinimumHeight(44)
        self.grid.verticalHeader().hide()
        self.grid.verticalHeader().setMinimumSectionSize(10)
        header = self.grid.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        self.grid.currentCellChanged.connect(self._choose)
        self.pager = QWidget(self)
        self._range = label(self.pager, role="muted")
        row = QHBoxLayout(self.pager)
        row.setContentsMargins(6, 0, 6, 0)
        row.addWidget(self._range)
        for text, pages in (("◂◂", -30), ("◂ Previous", -1), ("Next ▸", 1), ("▸▸", 30)):
            row.addWidget(button(self.pager, text, "Show other quantities.", lambda n=pages: self._turn(n), True))  # type: ignore[misc]
        row.addStretch()
        column = QVBoxLayout(self, spacing=0)
        column.setContentsMargins(0, 0, 0, 0)
        for part in (self.findings, self.grid, self.pager):
            column.addWidget(part, stretch=part is self.grid)
            part.hide()
        self._quantities = 0

    def wanted_height(self) -> int:
        rows = 0 if self.table is None else len(self.table.rows) + 1.3
        height = rows * self.grid.verticalHeader().defaultSectionSize() + self._findings_height
        return round(height) + (self.pager.sizeHint().height() if self._quantities > SUMMARISED else 0)

    def set_style(self, style: Style) -> None:
        self._style = style
        self.grid.setStyleSheet("* { font-size: 12px; }")
        self._metrics = QFontMetrics(Style().font(12 / 13))
        self.grid.verticalHeader().setDefaultSectionSize(self._metrics.height() + 4)
        table, self.table = self.table, None
        self._show_table(table)

    def _choose(self, row: int) -> None:
        if self.table and 0 <= row < len(self.table.rows) and self.table.rows[row].key:
            self.grid.scrollTo(self.grid.model().index(row, 0))
            self.selected.emit(self.table.rows[row].key)

    def _turn(self, pages: int) -> None:
        last = (self._quantities - 1) // SUMMARISED * SUMMARISED
        self.paged.emit(min(max(self._first_row + pages * SUMMARISED, 0), last))

    def show_frame(self, frame: Frame, first_row: int) -> None:
        if self.grid.property("stale") == frame.fresh or self.grid.property("stale") is None:
            # Numbers from before a change are greyed until their successors arrive.
            self.grid.setProperty("stale", not frame.fresh)
            self.findings.setEnabled(frame.fresh)
            self._dim(not frame.fresh)
        if frame.analysis is self._analysis:
            return
        before = self.wanted_height()
        self._analysis, self._first_row = frame.analysis, first_row
        self._quantities = count_quantities(frame.view.snapshot)
        if first_row and first_row >= self._quantities:
            self.paged.emit(0)
        self.pager.setVisible(self._quantities > SUMMARISED)
        last = min(first_row + SUMMARISED, self._quantities)
        self._range.setText(f"Quantities {first_row + 1:,} to {last:,} of {self._quantities:,}")
        self._show_findings(frame.analysis.findings)
        self._show_table(frame.analysis.table)
        self._highlight(frame.view.quantity)
        if self.wanted_height() != before:
            self.grown.emit()

    def _dim(self, stale: bool) -> None:
        palette = self.grid.palette()
        palette.setColor(palette.ColorRole.Text, self._style.colour("muted" if stale else "ink"))
        self.grid.setPalette(palette)

    def _show_findings(self, findings: Sequence[str]) -> None:
        lines_before = self.findings.text().count("\n")
        self.findings.setText("\n".join(findings))
        self.findings.setVisible(bool(findings))
        height = self.findings.heightForWidth(self.width()) if findings else 0
        # The room for them does not shrink with every digit, or the plots would jump about.
        steady = findings and lines_before == len(findings) - 1
        self._findings_height = max(height, self._findings_height if steady else 0)

    def _show_table(self, table: Table | None) -> None:
        old, self.table = self.table, table
        self.grid.setVisible(table is not None)
        if table is None:
            return
        self.grid.blockSignals(True)
        if old is None or old.columns != table.columns:
            self._show_columns(table.columns)
            old = None
        self.grid.setRowCount(len(table.rows))
        for i, row in enumerate(table.rows):
            if old is None or i >= len(old.rows) or old.rows[i] != row:
                self._show_row(i, row, table.columns)
        self.grid.blockSignals(False)

    def _show_columns(self, columns: Sequence[Column]) -> None:
        self.grid.setRowCount(0)
        self.grid.setColumnCount(len(columns))
        self._widths = [0] * len(columns)
        for j, column in enumerate(columns):
            item = QTableWidgetItem(column.title if column.numeric else f" {column.title}")
            item.setToolTip(rich(column.help))
            item.setTextAlignment(_alignment(column))
            self.grid.setHorizontalHeaderItem(j, item)
            self._fit(j, ("0" if column.numeric else "x") * min(column.width, 14))
            self._fit(j, column.title)

    def _fit(self, column: int, text: str) -> None:
        """Columns only ever widen, so they hold still."""
        width = self._metrics.horizontalAdvance(text[:_LONGEST]) + 9
        if width > self._widths[column]:
            self._widths[column] = width
            self.grid.setColumnWidth(column, width)

    def _show_row(self, i: int, row: Row, columns: Sequence[Column]) -> None:
        for j, (text, column) in enumerate(zip(row.cells, columns, strict=False)):
            item = self.grid.item(i, j)
            if item is None:
                item = QTableWidgetItem()
                item.setTextAlignment(_alignment(column))
                self.grid.setItem(i, j, item)
            if not column.numeric:
                text = f" {text}"
                item.setToolTip(rich(f"{text.strip()}: {row.help}" if row.help else text))
            if text != item.text():
                item.setText(text)
                self._fit(j, text)
        if item is not None:
            item.setData(Qt.ItemDataRole.ForegroundRole, self._style.colour("bad") if row.warning else None)

    def _highlight(self, quantity: str | None) -> None:
        keys = [row.key for row in self.table.rows] if self.table else []
        current = self.grid.currentRow()
        chosen = quantity or (keys[0] if keys and not self._first_row else None)
        if chosen and not (0 <= current < len(keys) and keys[current] == chosen):
            self.grid.blockSignals(True)
            self.grid.setCurrentCell(keys.index(chosen) if chosen in keys else -1, 0)
            self.grid.blockSignals(False)
