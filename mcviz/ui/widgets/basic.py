"""Small widgets that several parts of the window share."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QVBoxLayout,
    QWidget,
)

from mcviz.plots.captions import unbroken
from mcviz.ui.keys import is_command, spelled

_MOST_DIGITS = 13  # To which a box widens for a long number.
_HINT = "  –  "  # Between an option and its hint.

_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)


def tip(widget: QWidget, name: str, text: str = "") -> None:
    """Give a widget its accessible name and a tooltip that wraps."""
    text = spelled(text)
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(text)
    widget.setToolTip(rich(text or name))


def rich(text: str) -> str:
    """Plain text for places where Qt would read it as markup."""
    return f"<qt>{escape(text)}</qt>" if text else ""


def unsplit(text: str) -> str:
    """Text that Qt will not wrap after the slash of a fraction."""
    return text.replace("/", "/\N{WORD JOINER}")


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)


def label(parent: QWidget, text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text, parent, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def button(parent: QWidget, text: str, help: str, press: Callable[[], object], plain: bool = False) -> QPushButton:
    made = QPushButton(text.replace("&", "&&"), parent, autoDefault=False)
    tip(made, text, help)
    made.setProperty("plain", plain)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click must leave Space to play and pause.
    made.clicked.connect(lambda: press())
    return made


def stack(
    parent: QWidget, *parts: QWidget, across: bool = False, grow: QWidget | None = None, gap: int = 0,
    margins: tuple[int, int] = (0, 0),
) -> QBoxLayout:  # fmt: skip
    """Lay `parts` out down the parent, or across it. `margins` are at the sides, and at the top and bottom."""
    layout = QHBoxLayout(parent) if across else QVBoxLayout(parent)
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins, *margins)
    for part in parts:
        layout.addWidget(part, stretch=part is grow)
    return layout


def clear(widget: QWidget) -> None:
    """Delete what is in a widget's layout."""
    layout = widget.layout()
    while layout and (item := layout.takeAt(0)):
        if child := item.widget():
            child.hide()
            child.deleteLater()


class Line(QWidget):
    """Text that may change in every frame: unlike a QLabel, it never asks for a new layout."""

    def __init__(self, parent: QWidget, lines: int = 1, right: bool = False) -> None:
        super().__init__(parent)
        self.text = ""
        self._lines = lines
        self._flags = Qt.AlignmentFlag.AlignVCenter | (Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag(0))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(100, self._lines * self.fontMetrics().lineSpacing() + 2)

    def set_text(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.update()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip(rich(self.text))
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, flags = self.fontMetrics(), self._flags | Qt.TextFlag.TextWordWrap
        for used in (0.9, 0.6, 0.3, 0):  # How much of each line but the last the words may fill.
            room = int(self.width() * (1 + used * (self._lines - 1)))
            text = metrics.elidedText(unsplit(unbroken(self.text)), Qt.TextElideMode.ElideRight, room)
            if self._lines == 1 or metrics.boundingRect(self.rect(), flags, text).height() <= self.height():
                break
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(QPalette.ColorRole.WindowText))
            painter.drawText(self.rect(), flags, text)


class TextBox(QLineEdit):
    def event(self, event: QEvent) -> bool:
        return not is_command(event) and super().event(event)


class TextArea(QPlainTextEdit):
    """With nothing of its own to undo or redo, it leaves those keys to the window."""

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            keys, document = QKeySequence.StandardKey, self.document()
            if event.matches(keys.Undo) and not document.isUndoAvailable():
                return False
            if event.matches(keys.Redo) and not document.isRedoAvailable():
                return False
        return not is_command(event) and super().event(event)


class Box(TextBox):
    """A box to type a value in. Qt's spin boxes misread decimal commas and overflow on seeds."""

    entered = Signal(str)

    def __init__(self, parent: QWidget, digits: int = 0) -> None:
        super().__init__(parent)
        self._digits = digits
        self._shown, self._select_on_click = "", False
        self.editingFinished.connect(self._finish)
        if digits:
            self.setAlignment(Qt.AlignmentFlag.AlignRight)
            self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        size = super().sizeHint()
        if self._digits:
            digits = min(max(self._digits, len(self._shown)), _MOST_DIGITS)
            size.setWidth(self.fontMetrics().horizontalAdvance("0" * digits) + 12)
        return size

    def show_text(self, text: str, force: bool = False) -> None:
        """Show the value in force, unless the user is typing or correcting another."""
        if len(text) != len(self._shown) and max(len(text), len(self._shown)) > self._digits > 0:
            self.updateGeometry()
        changed, self._shown = text != self._shown, text
        if force or not (self.isModified() or (self.property("refused") and not changed)):
            restyle(self, "refused", False)
            if text != self.text():
                self.setText(text)
                self.setCursorPosition(0)
            self.setModified(False)

    def refuse(self, position: int | None) -> None:
        restyle(self, "refused", True)
        if position is not None:
            self.setFocus()
            self.setSelection(max(0, min(position, len(self.text()) - 1)), 1)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            restyle(self, "refused", False)
            self.entered.emit(self.text())

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._select_on_click = bool(self._digits) and event.reason() == Qt.FocusReason.MouseFocusReason

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self._select_on_click:
            self._select_on_click = False
            self.selectAll()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            stepping = event.key() == Qt.Key.Key_Right and event.modifiers() == Qt.KeyboardModifier.ControlModifier
            if (stepping or event.key() == Qt.Key.Key_Space) and self._digits and not self.isModified():
                return False
            if event.key() in _ARROWS and not self.isModified():  # While presenting, they are a clicker's.
                return False
            if self._reverts(event):
                event.accept()
                return True
            if event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo):
                return False  # They are the window's.
        return super().event(event)

    def _reverts(self, event: QKeyEvent) -> bool:
        """Escape and Undo put back the value in force, which Qt's own undo may skip. A dialog keeps both keys."""
        typed = self.text() != self._shown and not isinstance(self.window(), QDialog)
        return typed and (event.key() == Qt.Key.Key_Escape or event.matches(QKeySequence.StandardKey.Undo))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._reverts(event):
            self.show_text(self._shown, force=True)
            self.textEdited.emit(self._shown)
            self.entered.emit(self._shown)
        else:
            super().keyPressEvent(event)


class Slider(QSlider):
    """It jumps to a click, and leaves the wheel to scroll the column that it is in."""

    def __init__(self, parent: QWidget, notches: int) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self.marks: list[int] = []
        self.setRange(0, notches)
        self.setSingleStep(max(1, notches // 100))
        self.setPageStep(max(1, notches // 10))

    def show_value(self, notch: int) -> None:
        if not self.isSliderDown():
            self.blockSignals(True)
            self.setValue(notch)
            self.blockSignals(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        handle = self.height() * 3 // 4
        with QPainter(self) as painter:
            for notch in self.marks:
                x = QStyle.sliderPositionFromValue(0, self.maximum(), notch, self.width() - handle) + handle // 2
                painter.fillRect(x - 1, 0, 2, self.height(), self.palette().placeholderText())
        super().paintEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        handle = self.height() * 3 // 4
        span, x = self.width() - handle, round(event.position().x()) - handle // 2
        if abs(QStyle.sliderPositionFromValue(0, self.maximum(), self.value(), span) - x) > handle // 2:
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), x, span))
        super().mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Combo(QComboBox):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, maxVisibleItems=20)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def add_option(self, text: str, value: object, hint: str = "") -> None:
        self.addItem(_HINT.join(filter(None, (text, hint))), value)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Only the open list has room for the hints."""
        self.initStyleOption(option := QStyleOptionComboBox())
        option.currentText = self.currentText().partition(_HINT)[0]
        with (painter := QStylePainter(self)):
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Segments(QWidget):
    """A row of buttons, one of which is down. Where they do not fit, a list takes their place."""

    chosen = Signal(str)

    def __init__(self, parent: QWidget, help: str) -> None:
        super().__init__(parent)
        self._help = help
        self._group = QButtonGroup(self)
        self.buttons: dict[str, QPushButton] = {}
        self._strip, self.combo = QWidget(self), Combo(self)
        self.combo.setMinimumContentsLength(10)
        self.combo.activated.connect(lambda index: self.chosen.emit(self.combo.itemData(index)))
        self.combo.hide()
        tip(self.combo, help)
        self._row = stack(self._strip, across=True, gap=3)
        stack(self, self._strip, self.combo, across=True)

    def fit(self, room: int, piled: bool = False) -> None:
        """`piled` buttons that do not fit go one under another, so that all stay in sight."""
        crowded = sum(one.sizeHint().width() + 3 for one in self.buttons.values()) > max(room, 0)
        down, across = QBoxLayout.Direction.TopToBottom, QBoxLayout.Direction.LeftToRight
        self._row.setDirection(down if crowded and piled else across)
        self._strip.setVisible(piled or not crowded)
        self.combo.setVisible(crowded and not piled)

    def show_options(self, options: Sequence[tuple[str, str]], current: str) -> None:
        if [key for key, _ in options] != list(self.buttons):
            clear(self._strip)
            self.combo.clear()
            self.buttons = {}
            for key, text in options:
                made = self.buttons[key] = button(self._strip, text, self._help, partial(self.chosen.emit, key))
                made.setCheckable(True)
                self._group.addButton(made)
                self._row.addWidget(made)
                self.combo.addItem(text, key)
        if current in self.buttons:
            self.buttons[current].setChecked(True)
            self.combo.setCurrentIndex(self.combo.findData(current))
