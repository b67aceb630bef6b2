"""The values under the mouse."""

from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtWidgets import QLabel

from mcviz.plots.readings import Reading, read_off
from mcviz.ui.render.canvas import Canvas

_EVERY = 60  # Milliseconds between readings, however fast the mouse or the run moves.
_RING = 11  # Pixels across.


class Hover:
    """Two small widgets over a canvas, which keeps its picture meanwhile, so that moving them redraws no mark."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self.label, self._ring = QLabel(canvas), QLabel(canvas)
        self.label.setTextFormat(Qt.TextFormat.PlainText)
        self._ring.resize(_RING, _RING)
        for widget in (self.label, self._ring):
            widget.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            widget.hide()
        self._timer = QTimer(canvas, interval=_EVERY)
        self._timer.timeout.connect(self._read)
        self._at = QPointF()
        self._read_from: object = None
        self._colours: object = None

    def move(self, position: QPointF) -> None:
        self._at = position
        if not self._timer.isActive():
            self._canvas.keep_picture(True)
            self._timer.start()

    def hide(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._canvas.keep_picture(False)
        self._read_from = None
        self._show(Reading(""))

    def _read(self) -> None:
        canvas, at, plot = self._canvas, self._at, self._canvas.plot
        if (source := (plot, at, canvas.box, canvas.zoom)) == self._read_from:
            return
        self._read_from, reading = source, Reading("")
        if plot and plot.marks and canvas.box.contains(at):
            scales = canvas.scales()
            reading = read_off(plot, scales.x, scales.y, (at.x(), at.y()), canvas.point(at))
        self._show(reading)

    def _show(self, reading: Reading) -> None:
        canvas, label, style = self._canvas, self.label, self._canvas.look
        if reading.text and self._colours != (style, reading.colour):
            self._colours, theme = (style, reading.colour), style.theme
            label.setStyleSheet(
                f"color: {theme['ink']}; background: {theme['paper']}; border: 1px solid {theme[reading.colour]};"
                f"padding: 2px; font-size: {round(11 * style.scale)}px"
            )
            self._ring.setStyleSheet(f"border: 2px solid {theme['ink']}; border-radius: {_RING // 2}px")
        label.setText(reading.text)
        label.setWordWrap(False)
        label.adjustSize()
        if label.width() > canvas.width():
            label.setWordWrap(True)
            label.resize(canvas.width(), label.heightForWidth(canvas.width()))
        x, y = int(self._at.x()), int(self._at.y())
        left = x + 16 if x + 16 + label.width() < canvas.width() else x - 16 - label.width()
        top = y - 12 - label.height() if y > 12 + label.height() else y + 20
        label.move(max(left, 0), max(min(top, canvas.height() - label.height()), 0))
        label.setVisible(bool(reading.text))
        if reading.at:
            self._ring.move(round(reading.at[0]) - _RING // 2, round(reading.at[1]) - _RING // 2)
        self._ring.setVisible(bool(reading.at))
