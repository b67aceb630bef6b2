"""The grid of a tab's plots, with their legend and the dividers between them."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRect, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from mcviz.plots.layout import GRID, Cell, Divider, Dividers, arrange, dividers, drag
from mcviz.plots.legends import legends, look
from mcviz.plots.marks import Plot
from mcviz.plots.page import Panel
from mcviz.ui.render.account_strip import AccountStrip
from mcviz.ui.render.divider import WIDTH, DividerHandle
from mcviz.ui.render.legend import LegendStrip
from mcviz.ui.render.panel_view import PanelView
from mcviz.ui.style import Style
from mcviz.workspace.messages import Frame
from mcviz.workspace.view_state import ViewState

_LOW_STRIP = 74  # Pixels.


class Board(QWidget):
    requested = Signal(object)
    zoomed = Signal(str, object)
    menu_wanted = Signal(str, object)
    enlarged = Signal(str)
    clicked = Signal(str)
    rescaled = Signal(str, str, bool)
    divided = Signal(object)

    def __init__(self, parent: QWidget, style: Style) -> None:
        super().__init__(parent)
        self._style = style
        self.views: dict[str, PanelView] = {}  # Those of other sheets are kept, hidden.
        self._shown: list[PanelView] = []
        self.legend = LegendStrip(self)
        self.handles: list[DividerHandle] = []
        self._dragged: Dividers = {}
        self._top = 0  # The legend's height. It only grows while the same plots and pins are shown, so they hold still.
        self._high = 1  # What is left for the plots.
        self._pins = 0
        self._square = False  # Whether one plot is shown, which has no use for more width than height.
        self.strip = AccountStrip(self, style)
        self.setMinimumSize(420, 240)

    def set_style(self, style: Style) -> None:
        self._style = style
        for view in (*self.views.values(), self.strip):
            view.set_style(style)
        self._top = 0
        self._place()

    def show_frame(self, frame: Frame, state: ViewState) -> None:
        shown = [self._view(panel) for panel in frame.panels]
        rearranged = shown != self._shown or len(state.pins) != self._pins
        if rearranged:
            for view in self._shown:
                if view not in shown:
                    view.hide()
                    view.forget()
            self._shown, self._pins, self._top = shown, len(state.pins), 0
        plots = [frame.plots.get(view.panel.key) or view.plot or Plot("") for view in shown]
        for view in shown:
            view.view = frame.view
            view.offer(view.panel.key == state.enlarged, len(shown) > 1)
            view.show_zoom(state.zoom(view.panel.key))
        grown = self._share_legend(plots)
        square, self._square = self._square, len(plots) == 1 and plots[0].equal and not plots[0].bare
        if self.strip.explain(plots) or grown or rearranged or square != self._square:
            self._place()

    def _share_legend(self, plots: list[Plot]) -> bool:
        """Show the plots, each with its own entries. Returns whether the sheet's legend has grown."""
        shared, own = legends(plots)
        for view, plot, entries in zip(self._shown, plots, own, strict=True):
            before, view.entries = view.entries or (), entries
            if plot is not view.plot or [*map(look, before)] != [*map(look, entries)]:
                view.show_plot(plot)
        return self.legend.show_entries(shared, self._style, self.width()) > self._top

    def show_view(self, state: ViewState) -> None:
        for key, view in self.views.items():
            view.show_zoom(state.zoom(key))
        if state.dividers != self._dragged:
            self._dragged = state.dividers
            self._place()

    def _view(self, panel: Panel) -> PanelView:
        if panel.key not in self.views:
            view = self.views[panel.key] = PanelView(self, self._style, panel)
            view.enlarged.connect(self.enlarged)
            view.clicked.connect(self.clicked)
            view.requested.connect(self.requested)
            view.rescaled.connect(self.rescaled)
            view.zoomed.connect(self.zoomed)
            view.menu_wanted.connect(self.menu_wanted)
        self.views[panel.key].panel = panel
        return self.views[panel.key]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._top *= event.size().width() == event.oldSize().width()
        self._place()

    def _drag(self, divider: Divider, to: QPoint | None) -> None:
        share = None
        if to is not None:
            share = to.x() / self.width() if divider.axis == "x" else (to.y() - self._top) / self._high
        self.divided.emit(drag([view.panel for view in self._shown], self._dragged, divider, share))

    def _area(self, row: float, column: float, rows: float, columns: float) -> QRect:
        left, right = (round(at * self.width() / GRID) for at in (column, column + columns))
        top, bottom = (self._top + round(at * self._high / GRID) for at in (row, row + rows))
        return QRect(left, top, right - left, bottom - top)

    def _place_strip(self, cells: Sequence[Cell]) -> int:
        """Pinned runs need their plots' height, so it then goes under the tall ones alone, or is low. Gives its top."""
        tall = [column + columns for _, column, rows, columns in cells if rows == GRID]
        tight = bool(self._pins) and len(tall) < len(cells)
        beside = tight and bool(tall) and not any(account.inset for account in self.strip.accounts)
        width = self._area(0, 0, GRID, max(tall)).width() - WIDTH // 2 if beside else self.width()
        top = self.strip.place(
            width, self.height(), _LOW_STRIP * self._style.scale if tight and not beside else self.height()
        )
        self._high = max((self.height() if beside else top) - self._top, 1)
        return top

    def _place(self) -> None:
        self._top = max(self._top, self.legend.show_entries(self.legend.entries, self._style, self.width()))
        self.legend.setGeometry(0, 0, self.width(), self._top)
        cells, half = arrange([view.panel for view in self._shown], self._dragged) if self._shown else [], WIDTH // 2
        plain = self.strip.accounts and not any(account.inset for account in self.strip.accounts)
        if self._square and plain and self.width() > 1.7 * self.height():  # The picture keeps the whole height.
            self._high, cells = self.height() - self._top, [(0, 0, GRID, GRID // 2)]
            self.strip.place_aside(self._area(0, GRID // 2, GRID, GRID // 2))
            floor, found = self.height(), []
        else:
            floor, found = self._place_strip(cells), dividers(cells)
        for view, (row, column, rows, columns) in zip(self._shown, cells, strict=True):
            edges = column > 0, row > 0, column + columns < GRID, row + rows < GRID
            left, top, right, bottom = (half * inner for inner in edges)
            area = self._area(row, column, rows, columns).adjusted(left, top, -right, -bottom)
            view.setGeometry(area.adjusted(0, 0, 0, min(floor - area.bottom() - 1, 0) if rows == GRID else 0))
            view.show()
        if [each[:2] for each in found] != [handle.divider[:2] for handle in self.handles]:
            for handle in self.handles:
                handle.hide()
                handle.deleteLater()
            self.handles = [DividerHandle(self, each) for each in found]
            for handle in self.handles:
                handle.moved.connect(self._drag)
        for handle, (axis, _, at, (start, end)) in zip(self.handles, found, strict=True):
            if axis == "x":
                handle.setGeometry(self._area(start, at, end - start, 0).adjusted(-half, 0, half, 0))
            else:
                handle.setGeometry(self._area(at, start, 0, end - start).adjusted(0, -half, 0, half))
            handle.show()
