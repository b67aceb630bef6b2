"""A panel's canvas, answering the mouse and the keyboard."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QToolButton, QWidget

from mcviz.plots.marks import Plot, Rules, Zoom
from mcviz.plots.page import Panel, Point, Request, View
from mcviz.plots.scales import fixed_scale
from mcviz.ui.render.canvas import Canvas
from mcviz.ui.render.hover import Hover
from mcviz.ui.style import Style
from mcviz.ui.widgets.basic import stack

_REACH = 7  # Pixels within which a handle is grabbed, and a press and release make a click.
_PANS: dict[int, Point] = {
    Qt.Key.Key_Left: (-0.1, 0), Qt.Key.Key_Right: (0.1, 0), Qt.Key.Key_Up: (0, 0.1), Qt.Key.Key_Down: (0, -0.1),
}  # fmt: skip
_ZOOMS: dict[int, float] = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}


class PanelView(Canvas):
    requested = Signal(object)
    zoomed = Signal(str, object)
    menu_wanted = Signal(str, object)
    enlarged = Signal(str)
    clicked = Signal(str)
    rescaled = Signal(str, str, bool)

    def __init__(self, parent: QWidget, style: Style, panel: Panel) -> None:
        super().__init__(parent, style)
        self.panel = panel
        self.view: View | None = None
        self.setAccessibleName(panel.title)
        self.setAccessibleDescription("Plus and minus zoom, the arrows pan, 0 shows all, and Enter enlarges.")
        self.hover = Hover(self)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._handle: Rules | None = None
        self._held: Callable[[Point], Request] | None = None
        self._pressed: QPointF | None = None
        self._last: Point | None = None  # Where the stroke in progress has reached.
        self._tools = QWidget(self)
        self.unzoom = self._tool("Show all", "Undo zooming and panning (double-click, or 0)", self.show_all)
        self.enlarge = self._tool("", "Give this plot all the room, or bring the others back (Enter)", self._enlarge)
        stack(self._tools, self.unzoom, self.enlarge, across=True, gap=4)
        self._offered = False, False
        self.view_box.sigRangeChangedManually.connect(self._moved)
        self.forget()

    def _tool(self, text: str, help: str, press: Callable[[], None]) -> QToolButton:
        made = QToolButton(self._tools)
        made.setText(text)
        made.setToolTip(help)
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        made.clicked.connect(press)
        made.hide()
        return made

    def _enlarge(self) -> None:
        if any(self._offered):
            self.enlarged.emit(self.panel.key)

    def forget(self) -> None:
        """Let go of the run, which may be large and about to be discarded."""
        self.view = None
        self.hover.hide()
        self.show_plot(Plot(self.panel.title, message="Working it out…"))

    def offer(self, alone: bool, among_others: bool) -> None:
        if (alone, among_others) != self._offered:
            self._offered = alone, among_others
            self._place_tools()

    def _place_tools(self) -> None:
        alone, among_others = self._offered
        self.unzoom.setVisible(any(self.zoom))
        self.enlarge.setText("Back to all plots" if alone else "Enlarge")
        self.enlarge.setVisible(alone or (among_others and self.underMouse()))
        self._tools.adjustSize()
        self._tools.move(self.width() - self._tools.width() - 4, self.height() - self._tools.height() + 2)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Leave, QEvent.Type.Resize) and self.view:
            self._place_tools()
        if event.type() in (QEvent.Type.Leave, QEvent.Type.Hide) and self.view:
            self.hover.hide()
        return handled

    def _moved(self, *unused: object) -> None:
        if self.plot is None:
            return
        ranges = [tuple(self._unscaled(end, which) for end in self.ends(which)) for which in "xy"]
        axes = zip(ranges, self.zoom, self.view_box.state["mouseEnabled"], strict=True)
        self.zoomed.emit(self.panel.key, tuple(ends if held or moved else None for ends, held, moved in axes))

    def toggle_log(self, which: str) -> None:
        if self.plot and not fixed_scale(self.plot, which):
            self.rescaled.emit(self.panel.key, which, not self.plot.axis(which).log)

    def show_all(self) -> None:
        self.zoomed.emit(self.panel.key, (None, None))

    def show_zoom(self, zoom: Zoom) -> None:
        if zoom != self.zoom:
            self.zoom = zoom
            self._place_tools()
            self.show_plot(self.plot)

    def _choose_axes(self, modifiers: Qt.KeyboardModifier) -> None:
        """Pictures zoom evenly. Other plots zoom along x, leaving y to fit the data, or along y with Ctrl."""
        even = bool(self.plot and self.plot.equal)
        upright = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        self.view_box.setMouseEnabled(even or not upright, even or upright)

    def _handle_at(self, position: QPointF) -> Rules | None:
        inside = self.box.adjusted(-_REACH, 0, _REACH, 0).contains(position)
        for mark in self.plot.marks if self.plot and inside else ():
            if isinstance(mark, Rules) and mark.drag in self.panel.drags and len(mark.at):
                at = self.position(mark.at[0], mark.at[0])
                x = min(max(at.x(), self.box.left()), self.box.right())  # One that is off the plot waits at its edge.
                if abs(x - position.x() if mark.axis == "x" else at.y() - position.y()) <= _REACH:
                    return mark
        return None

    def _grab_at(self, position: QPointF) -> Callable[[Point], Request] | None:
        return self.panel.grab(self.view, self.point(position)) if self.panel.grab and self.view else None

    def _stroke(self, position: QPointF) -> None:
        here = self.point(position)
        if self.panel.stroke and self.view:
            self.requested.emit(self.panel.stroke(self.view, self._last or here, here))
        self._last = here

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit(self.panel.key)
        self.hover.hide()
        self._choose_axes(event.modifiers())
        plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers() and self.view and self.plot
        if plain and (handle := self._handle_at(event.position())):
            self._handle = handle
        elif plain and (held := self._grab_at(event.position())):
            self._held = held
        elif plain and self.panel.stroke:
            self._stroke(event.position())
        elif event.button() != Qt.MouseButton.RightButton:
            self._pressed = event.position() if plain else None
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._handle and self.view:
            at = self.point(event.position())["xy".index(self._handle.axis)]
            self.requested.emit(self.panel.drags[self._handle.drag](self.view, at))
        elif self._held:
            self.requested.emit(self._held(self.point(event.position())))
        elif self._last:
            self._stroke(event.position())
        elif event.buttons():
            super().mouseMoveEvent(event)
        else:
            shape = Qt.CursorShape.CrossCursor if self.panel.stroke or self.panel.click else Qt.CursorShape.ArrowCursor
            if handle := self._handle_at(event.position()):
                shape = Qt.CursorShape.SplitHCursor if handle.axis == "x" else Qt.CursorShape.SplitVCursor
            elif self._grab_at(event.position()):
                shape = Qt.CursorShape.OpenHandCursor
            self.viewport().setCursor(shape)
            self.hover.move(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not (self._handle or self._held or self._last or event.button() == Qt.MouseButton.RightButton):
            super().mouseReleaseEvent(event)
        still = self._pressed is not None and (event.position() - self._pressed).manhattanLength() < _REACH
        if still and self.panel.click and self.view and self.box.contains(event.position()):
            self.requested.emit(self.panel.click(self.view, self.point(event.position())))
        self._handle = self._held = self._last = self._pressed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.panel.stroke and not event.modifiers():
            self.mousePressEvent(event)
        else:
            self.show_all()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._choose_axes(event.modifiers())
        self._zoom(0.998 ** event.angleDelta().y(), self.view_box.mapSceneToView(event.position()))

    def _zoom(self, factor: float, centre: QPointF | None = None) -> None:
        spans = [(abs(high - low), max(abs(low), abs(high))) for low, high in self.view_box.viewRange()]
        if all(1e-9 * size < span * factor < 1e17 for span, size in spans):
            self.view_box.scaleBy([factor if on else 1 for on in self.view_box.state["mouseEnabled"]], centre)
            self._moved()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._choose_axes(event.modifiers())
        if event.key() in _ZOOMS:
            self._zoom(_ZOOMS[event.key()])
        elif event.key() in _PANS:
            across, up = _PANS[event.key()]
            (left, right), (bottom, top) = self.ends("x"), self.ends("y")
            self.view_box.setMouseEnabled(*(bool(move or (self.plot and self.plot.equal)) for move in (across, up)))
            self.view_box.translateBy(x=across * (right - left), y=up * (top - bottom))
            self._moved()
        elif event.key() in (Qt.Key.Key_X, Qt.Key.Key_Y):
            self.toggle_log("x" if event.key() == Qt.Key.Key_X else "y")
        elif event.key() == Qt.Key.Key_0:
            self.show_all()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._enlarge()
        else:
            event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_wanted.emit(self.panel.key, event.globalPos())
