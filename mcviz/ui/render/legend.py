"""Legends on screen: the strip above a sheet, and the entries beside a plot's title."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mcviz.plots.legends import look
from mcviz.plots.marks import Mark, Plot
from mcviz.ui.render.mark_painter import MarkPainter, Scales
from mcviz.ui.style import Style

Placed = list[tuple[Mark, QPointF]]
SMALL = 0.88  # The size of type in legends and on axes.
_SWATCH = 2.6  # Its length, in digits.


def place_entries(entries: Sequence[Mark], metrics: QFontMetrics, width: int, x: float = 8) -> tuple[Placed, float]:
    """From `x` if they all fit there, or else on lines of their own. Also gives the bottom of the last line."""
    line, gap = metrics.height(), metrics.horizontalAdvance("0")
    widths, y, placed = [metrics.horizontalAdvance(mark.label) + (_SWATCH + 2) * gap for mark in entries], 5.0, []
    if x > 8 and x + sum(widths) - gap > width:
        x = width
    for mark, own in zip(entries, widths, strict=True):
        if x + own - gap > width and x > 8:
            x, y = 8, y + line
        placed.append((mark, QPointF(x, y)))
        x += own
    return placed, y + line


def paint_entries(painter: QPainter, style: Style, placed: Placed, width: int) -> None:
    painter.setFont(style.font(SMALL))
    metrics, marks = painter.fontMetrics(), MarkPainter(painter, style, Scales(Plot(""), QRectF()))
    line, gap = metrics.height(), metrics.horizontalAdvance("0")
    for mark, at in placed:
        marks.swatch(mark, QRectF(at.x(), at.y() + 0.2 * line, _SWATCH * gap, 0.6 * line))
        left = at.x() + (_SWATCH + 0.5) * gap
        painter.setPen(style.colour("ink"))
        text = metrics.elidedText(mark.label, Qt.TextElideMode.ElideRight, int(width - left))
        painter.drawText(QPointF(left, at.y() + metrics.ascent()), text)


class LegendStrip(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.entries: Sequence[Mark] = ()
        self._placed: Placed = []
        self._style, self._wanted = Style(), 0
        self._shown: object = None

    def show_entries(self, entries: Sequence[Mark], style: Style, width: int) -> int:
        """Returns the height that they need."""
        if (shown := ([(mark.label, look(mark)) for mark in entries], style, width)) != self._shown:
            self._shown, self.entries, self._style = shown, entries, style
            self._placed, bottom = place_entries(entries, QFontMetrics(style.font(SMALL)), width)
            self._wanted = round(bottom + 3) * bool(entries)
            self.setAccessibleName("Legend: " + "; ".join(mark.label for mark in entries))
            self.update()
        return self._wanted

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._style.colour("paper"))
            paint_entries(painter, self._style, self._placed, self.width())
