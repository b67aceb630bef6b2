"""The handle between two plots."""

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QWidget

from mcviz.plots.layout import Divider

WIDTH = 6  # Pixels.
_NUDGES: dict[int, int] = {Qt.Key.Key_Left: -20, Qt.Key.Key_Up: -20, Qt.Key.Key_Right: 20, Qt.Key.Key_Down: 20}


class DividerHandle(QWidget):
    moved = Signal(object, object)  # The divider, and the pixel of the board to put it at, or None to put it back.

    def __init__(self, parent: QWidget, divider: Divider) -> None:
        super().__init__(parent)
        self.divider = divider
        self._upright = divider.axis == "x"
        self.setCursor(Qt.CursorShape.SplitHCursor if self._upright else Qt.CursorShape.SplitVCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Divider between plots")
        self.setToolTip("Drag to share the room out. A double-click puts it back.")

    def _move_to(self, point: QPoint) -> None:
        self.moved.emit(self.divider, self.mapToParent(point))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._move_to(event.position().toPoint())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.moved.emit(self.divider, None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _NUDGES.get(event.key()):
            self._move_to(QPoint(WIDTH // 2 + step, WIDTH // 2 + step))
        elif event.key() == Qt.Key.Key_0:
            self.moved.emit(self.divider, None)
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent | QEvent) -> None:
        colours, lit = self.palette(), self.underMouse() or self.hasFocus()
        thick = 1 + lit
        line = QRect(2, 0, thick, self.height()) if self._upright else QRect(0, 2, self.width(), thick)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.color(QPalette.ColorRole.Base))
            painter.fillRect(line, colours.color(QPalette.ColorRole.Highlight if lit else QPalette.ColorRole.Mid))
