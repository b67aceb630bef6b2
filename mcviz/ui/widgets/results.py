"""The findings and the table under the plots."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from mcviz.core.derivation import array_of
from mcviz.plots.compose import SUMMARISED
from mcviz.stats.listing import Listing
from mcviz.stats.report import Column, Row, Table
from mcviz.ui.style import Style
from mcviz.ui.widgets.advice import AdviceBar
from mcviz.ui.widgets.asking_bar import AskingBar
from mcviz.ui.widgets.basic import label, rich, stack, unsplit
from mcviz.ui.widgets.pager import Pager
from mcviz.workspace.messages import Analysis, Frame

_PADDING = 8, 30  # Pixels, at least and at most.
_LONGEST = 44  # Characters. A longer cell is cut short, and whole in its tooltip.
_PAIRING = Qt.KeyboardModifier.ControlModifier


def _alignment(column: Column) -> Qt.AlignmentFlag:
    flags = Qt.AlignmentFlag
    return flags.AlignVCenter | (flags.AlignRight if column.numeric else flags.AlignLeft)


class Results(QWidget):
    selected = Signal(str)
    paired = Signal(str)
    searched = Signal(str)
    grown = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table: Table | None = None
        self._analysis = Analysis()
        self._style = Style()
        self._widths: list[int] = []
        self._findings_height = 0
        self.findings = label(self, wrap=True)
        self.findings.setAccessibleName("Findings")
        self.findings.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.findings.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.findings.setContentsMargins(6, 4, 6, 4)
        self.grid = QTableWidget(self)
        self.grid.setShowGrid(False)
        self.grid.setWordWrap(False)
        self.grid.setTabKeyNavigation(False)
        self.grid.setAccessibleName("Statistics")
        self.grid.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        # Qt's own selection would hide the colour of a warning, and cannot take in a pinned run's rows.
        self.grid.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.grid.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.grid.setAutoScroll(False)
        self.grid.setMinimumHeight(44)
        self.grid.verticalHeader().hide()
        self.grid.verticalHeader().setMinimumSectionSize(10)
        header = self.grid.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setHighlightSections(False)
        self.grid.currentCellChanged.connect(self._choose)
        self.grid.cellPressed.connect(self._pair)
        self.grid.cellDoubleClicked.connect(self._unfold)
        self.advice, self.pager, self.asking = AdviceBar(self), Pager(self), AskingBar(self)
        stack(self, self.advice, self.findings, self.grid, self.pager, self.asking, grow=self.grid)
        for part in (self.findings, self.grid):
            part.hide()
        self._chosen, self._seeking = "", False
        self._stretch: object = None
        self._fresh, self._overflows = True, False

    def wanted_height(self) -> int:
        rows = 0 if self.table is None else len(self.table.rows) + 1.3 + self._overflows
        height = rows * self.grid.verticalHeader().defaultSectionSize() + self._findings_height
        height += self.advice.sizeHint().height() if self.advice.advice else 0
        return round(height) + self.bars_height()

    def bars_height(self) -> int:
        return sum(bar.sizeHint().height() for bar in (self.pager, self.asking) if not bar.isHidden())

    def set_style(self, style: Style) -> None:
        self._style = style
        for part in (self.findings, self.grid):
            part.setStyleSheet("* { font-size: 12px; }")
        self._metrics = QFontMetrics(Style().font(12 / 13))
        self.grid.verticalHeader().setDefaultSectionSize(self._metrics.height() + 4)
        table, self.table = self.table, None
        self._show_table(table)

    def _choose(self, row: int) -> None:
        if self.table and 0 <= row < len(self.table.rows) and self.table.rows[row].key:
            self.grid.scrollTo(self.grid.model().index(row, 0))
            if not QApplication.keyboardModifiers() & _PAIRING:
                self.selected.emit(self.table.rows[row].key)

    def _pair(self, row: int) -> None:
        if self.table and self.table.rows[row].key and QApplication.keyboardModifiers() & _PAIRING:
            self.paired.emit(self.table.rows[row].key)

    def _unfold(self, row: int) -> None:
        if self.table and not self.pager.isHidden() and (array := array_of(name := self.table.rows[row].key)):
            self.searched.emit(name[: len(array) + 1])

    def show_frame(self, frame: Frame, listing: Listing) -> None:
        fresh = frame.fresh and not frame.behind
        if fresh != self._fresh:  # Numbers from before a change, or from long ago, are greyed.
            self._fresh = fresh
            self.findings.setEnabled(fresh)
            self._dim(not fresh)
        self.advice.setEnabled(frame.fresh)
        self.advice.more.setEnabled(fresh)
        self.pager.waiting.setVisible(listing.ranks and listing != frame.analysis.listing)
        if frame.analysis is self._analysis:
            return
        before = self.wanted_height()
        self._analysis, draws = frame.analysis, frame.snapshot.draws
        stationary = bool(draws and draws.stationary)
        self.asking.setVisible(stationary)
        self.pager.setVisible(stationary and (frame.analysis.quantities > SUMMARISED or listing != Listing()))
        self.pager.show_range(*frame.analysis.listed)
        self._show_findings(frame.analysis.findings)
        self.advice.show_advice(frame.analysis.advice)
        table = frame.analysis.table
        chosen = frame.view.quantity or (draws.quantities[0].name if draws and stationary else "")
        moved = chosen != self._chosen
        if moved or frame.analysis.stretch != self._stretch:
            self._chosen, self._stretch, self.table = chosen, frame.analysis.stretch, None
        self._show_table(table)
        self._seeking |= moved
        if table and self._seeking and chosen in (keys := [row.key for row in table.rows]):
            self._seeking = False  # It may have been chosen in a plot, or typed.
            self._reveal(keys.index(chosen))
        if self.wanted_height() != before:
            self.grown.emit()

    def _reveal(self, row: int) -> None:
        index = self.grid.model().index(row, max(self.grid.columnAt(0), 0))
        place = self.grid.visualRect(index)
        if place.top() < 0 or place.bottom() > self.grid.viewport().height():
            self.grid.scrollTo(index, QTableWidget.ScrollHint.PositionAtCenter)

    def _dim(self, stale: bool) -> None:
        palette = self.grid.palette()
        palette.setColor(palette.ColorRole.Text, self._style.colour("muted" if stale else "ink"))
        self.grid.setPalette(palette)

    def _show_findings(self, findings: Sequence[str]) -> None:
        lines_before = self.findings.text().count("\n")
        self.findings.setText(unsplit("\n".join(findings)))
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
        self._spread()
        self.grid.blockSignals(False)

    def _show_columns(self, columns: Sequence[Column]) -> None:
        header = self.grid.horizontalHeader()
        header.moveSection(header.visualIndex(header.count() - 1), header.count() - 1)
        self.grid.setColumnCount(len(columns))
        self._widths = [0] * len(columns)
        for j, column in enumerate(columns):
            item = QTableWidgetItem(column.title if column.numeric else f" {column.title}")
            item.setToolTip(rich(column.help))
            item.setTextAlignment(_alignment(column))
            self.grid.setHorizontalHeaderItem(j, item)
            self._fit(j, "0" * (column.width * 3 // 4))
            self._fit(j, column.title)

    def _fit(self, column: int, text: str) -> None:
        """Within a segment columns only widen, so they hold still."""
        self._widths[column] = max(self._widths[column], self._metrics.horizontalAdvance(text[:_LONGEST]))

    def _spread(self) -> None:
        """Share the spare width out between the columns."""
        spare = self.width() - self.grid.verticalScrollBar().sizeHint().width() - sum(self._widths)
        padding = min(max(spare // max(len(self._widths), 1), _PADDING[0]), _PADDING[1])
        self._overflows = padding * len(self._widths) > spare
        for column, width in enumerate(self._widths):
            self.grid.setColumnWidth(column, width + padding)
        if self.table:
            self._place_status(self.table.columns)

    def _place_status(self, columns: Sequence[Column]) -> None:
        """A warning must never be out of sight: in a table too wide to fit, it goes before the numbers."""
        header, last = self.grid.horizontalHeader(), len(columns) - 1
        early = self._overflows and not columns[last].numeric
        place = next((j for j, column in enumerate(columns) if j and column.numeric), last) if early else last
        header.moveSection(header.visualIndex(last), place)
        header.setStretchLastSection(not early and not columns[last].numeric)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._spread()
            self._findings_height = 0
            self._show_findings(self._analysis.findings)
            QTimer.singleShot(0, self, self.grown.emit)

    def _show_row(self, i: int, row: Row, columns: Sequence[Column]) -> None:
        tint = self._style.colour("c0", 0.13) if row.key and row.key == self._chosen else None
        for j, (text, column) in enumerate(zip(row.cells, columns, strict=False)):
            item = self.grid.item(i, j)
            if item is None:
                item = QTableWidgetItem()
                self.grid.setItem(i, j, item)
            item.setTextAlignment(_alignment(column))
            if not column.numeric:
                text = f" {text}"
                item.setToolTip(rich(f"{text.strip()}: {row.help}" if row.help else text))
            item.setText(text)
            self._fit(j, text)
            warned = row.warning and j == len(columns) - 1
            item.setData(Qt.ItemDataRole.ForegroundRole, self._style.colour("bad") if warned else None)
            item.setData(Qt.ItemDataRole.BackgroundRole, tint)
